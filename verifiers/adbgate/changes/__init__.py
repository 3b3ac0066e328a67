"""What a run does to a device: the account of it, and putting values back."""
