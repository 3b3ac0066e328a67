"""Specs: a feature's checks in TOML."""
