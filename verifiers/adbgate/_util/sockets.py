"""Explains a sandbox that forbids sockets."""

import socket

from adbgate._util.refusal import Refused

CODEX_SETTING = "set `network_access = true` under `[sandbox_workspace_write]` in ~/.codex/config.toml"


def require_sockets() -> None:
    """Raise Refused if a sandbox forbids this process to open sockets."""
    try:
        for end in (*socket.socketpair(), socket.socket()):
            end.close()
    except PermissionError:
        raise Refused(f"a sandbox forbids the sockets that adb needs; for Codex, {CODEX_SETTING}") from None
