"""Reads logd's buffers.

`follower` copies the stream into a `store`, `losses` works out what it missed, and `stream` joins the two for
a run. A check reads a window of that through `reading`.
"""
