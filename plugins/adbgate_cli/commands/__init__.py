"""A module for each command, with `run(args) -> int`, or a package with `COMMANDS` of its own."""
