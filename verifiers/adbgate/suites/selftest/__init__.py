"""The kinds of table that `selftest.toml` is made of. They judge adbgate, and not the build."""
