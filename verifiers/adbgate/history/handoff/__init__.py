"""One zip with all that someone else needs to take a failure over."""
