"""What a run changes on a device: recording each change, and putting values back."""
