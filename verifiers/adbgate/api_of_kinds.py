"""The public types that stand in the files of the kinds, which load pydantic."""

from adbgate.spec.kinds.activity import Activity
from adbgate.spec.kinds.apex import Apex
from adbgate.spec.kinds.app_function import AppFunction, Execution
from adbgate.spec.kinds.binder_call import BinderReply
from adbgate.spec.kinds.feature import Feature
from adbgate.spec.kinds.hal import Hal
from adbgate.spec.kinds.instrumentation import CaseResult, Instrumentation
from adbgate.spec.kinds.kernel_config import KernelConfig
from adbgate.spec.kinds.kernel_module import KernelModule
from adbgate.spec.kinds.layer import Layer
from adbgate.spec.kinds.memory import Memory
from adbgate.spec.kinds.mount import Mount
from adbgate.spec.kinds.overlay import Overlay
from adbgate.spec.kinds.selinux_access import SELinuxAccess

__all__ = [
    "Activity",
    "Apex",
    "AppFunction",
    "BinderReply",
    "CaseResult",
    "Execution",
    "Feature",
    "Hal",
    "Instrumentation",
    "KernelConfig",
    "KernelModule",
    "Layer",
    "Memory",
    "Mount",
    "Overlay",
    "SELinuxAccess",
]
