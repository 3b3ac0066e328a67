"""The kinds of check that a spec may hold. `[[name]]` is the Kind in this folder's `name.py`."""
