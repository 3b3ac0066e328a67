"""Android's topics. Each has its queries, their parsers, their values, and a function that reads them.

Nothing here judges a check or loads pydantic. The public docstrings and defaults are in `device.py`.
"""
