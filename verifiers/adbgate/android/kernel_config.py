"""Reads the options with which the running kernel was built."""

import gzip
import io
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from adbgate._util.names import name_check
from adbgate._util.text import decode, quote
from adbgate.android.parsing import is_denied
from adbgate.model.errors import Garbled, NeedsRoot, Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

NAME = r"CONFIG_[A-Za-z0-9_]+"
check_option_name = name_check(NAME, "a kernel option, such as CONFIG_ANDROID_BINDERFS")
LARGEST = 4 * 2**20
"""Bytes, once unpacked. A kernel's is about a twentieth of this."""

_SET = re.compile(rf'({NAME})=(?:"(.*)"|([^"\s]*))')
_NOT_SET = re.compile(rf"# ({NAME}) is not set")


@dataclass(frozen=True)
class KernelConfig:
    """An option of the running kernel. It is true when it is set."""

    name: str
    value: str
    """y, m, a number, or a string without its quotes. n when it is not set."""

    def __bool__(self) -> bool:
        return self.value != "n"


def parse_config(answer: Answer) -> Mapping[str, str]:
    if answer.exit_code:
        if is_denied(answer, "cat"):
            raise NeedsRoot("cannot be seen: the shell may not read /proc/config.gz")
        raise Unobservable(
            "cannot be seen: the kernel was built without CONFIG_IKCONFIG_PROC;"
            " turn that on, or check what the option provides with [[file]]"
        )
    try:
        text = gzip.GzipFile(fileobj=io.BytesIO(answer.stdout_bytes)).read(LARGEST + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Garbled(f"/proc/config.gz cannot be unpacked: {error}") from None
    if len(text) > LARGEST:
        raise Garbled(f"/proc/config.gz unpacks to more than {LARGEST >> 20} MiB")
    values = {}
    for line in decode(text).split("\n"):
        option, not_set = _SET.fullmatch(line), _NOT_SET.fullmatch(line)
        if option:
            values[option[1]] = option[3] if option[2] is None else re.sub(r"\\(.)", r"\1", option[2])
        elif not_set:
            values[not_set[1]] = "n"
        elif line and not line.startswith("#"):
            raise Garbled(f"expected a kernel option, got {quote(line)}")
    if not values:
        raise Garbled("/proc/config.gz holds no option")
    return values


def _transcript(values: Mapping[str, str]) -> str:
    return "".join(f"{name}={value}\n" for name, value in values.items())


CONFIG = Query(
    "cat /proc/config.gz", parse_config, (0, 1), transcript=_transcript, to_repeat="zcat /proc/config.gz"
)

UNLISTED = (
    "is not in the kernel's configuration: it is mistyped, or depends on an option that is off;"
    " check that one"
)


def find_option(probe: Probe, name: str) -> KernelConfig | None:
    """Return an option, or None when the configuration does not name it."""
    check_option_name(name)
    values = probe.ask(CONFIG)
    if name in values:
        return KernelConfig(name, values[name])
    probe.suggest(name, values)
    return None


def kernel_config(probe: Probe, name: str) -> KernelConfig:
    """Return an option as `find_option` does, but raise Unobservable in place of None."""
    option = find_option(probe, name)
    if option is None:
        raise probe.cannot_see(UNLISTED)
    return option
