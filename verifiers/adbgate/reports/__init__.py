"""The reports. Each is a pure function of one Record and its verdict."""
