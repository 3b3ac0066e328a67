__version__ = "0.3.0"

FIRST_RELEASE = "0.1.0"
"""Its stored reports are judged by its own rules, where later ones are stricter."""
EARLIER_RELEASES = (FIRST_RELEASE, "0.2.0")
