"""The error for bad input, and for a host on which no run can start."""

import os

FOLDER_IS_GONE = "the working folder has been removed"

CODEX_SETTING = "set `network_access = true` under `[sandbox_workspace_write]` in ~/.codex/config.toml"


class Refused(Exception):
    """An option, target or file is not acceptable, and no device was asked. Exit status 2."""


def has_working_folder() -> bool:
    try:
        os.getcwd()
    except FileNotFoundError:
        return False
    return True


def require_sockets() -> None:
    """Raise Refused if a sandbox forbids this process to open sockets."""
    import socket  # The agent hook imports this module.

    try:
        for end in (*socket.socketpair(), socket.socket()):
            end.close()
    except PermissionError:
        raise Refused(f"a sandbox forbids the sockets that adb needs; for Codex, {CODEX_SETTING}") from None
