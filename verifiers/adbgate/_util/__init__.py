"""Text, files and TOML. Nothing here knows of Android or of verdicts."""
