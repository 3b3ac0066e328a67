"""What is worked out from stored records."""
