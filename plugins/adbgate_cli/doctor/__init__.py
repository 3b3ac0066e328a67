"""What stands between this host and a verdict. Nothing here changes the host or a device."""
