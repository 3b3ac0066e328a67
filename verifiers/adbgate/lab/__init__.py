"""The devices of a run: which they are, and how they are reached."""
