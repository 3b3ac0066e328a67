"""One device's questions, each kept as evidence."""
