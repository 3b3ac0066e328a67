"""What stored reports show across builds. It gives no verdict."""
