"""The two processes of `adbgate verify`."""
