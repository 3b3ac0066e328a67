"""One verdict for a build, worked out again from stored reports."""
