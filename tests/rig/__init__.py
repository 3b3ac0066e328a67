"""A real adb server and adbd in front of stand-in Android devices, with no emulator."""

from rig.host import why_unavailable
from rig.launch import RigError, RigRun, run_on_rig
from rig.state import healthy

__all__ = ["RigError", "RigRun", "healthy", "run_on_rig", "why_unavailable"]
