"""The adbgate command."""
