"""A suite's files and identity, and the closing of a run's record."""
