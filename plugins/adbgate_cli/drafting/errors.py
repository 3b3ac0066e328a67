"""Why a draft or a snapshot was not made."""


class NotDrafted(Exception):
    """The device was asked, and nothing is written. Exit status 1."""
