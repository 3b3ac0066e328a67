from adbgate_fake import bundled_profiles

SIDEBAR_PROFILES = [name for name in bundled_profiles() if "/" not in name]
"""A profile in a sub-folder belongs to another suite, whose own tests run it."""
