from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from adbgate._util.patterns import found, slip_for
from adbgate._util.stored import sha256_of
from adbgate._util.text import quote, shorten, visible
from adbgate.android.files import File, stat_query
from adbgate.android.selinux import spelled_like
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed
from adbgate.session.query import Queries
from adbgate.spec.fields import DevicePath, Label, Name, Natural, Pattern, shaped
from adbgate.spec.kind import HostPath, PresenceKind, differs, first_of, unsure


class FileCheck(PresenceKind):
    """A file is on the device. Symbolic links are followed."""

    naming = ("path",)

    path: DevicePath
    """Taken as it is: * is no wildcard."""
    mode: Annotated[str, shaped(r"0?[0-7]{3,4}", 'an octal mode such as "0644"')] | None = None
    """Its permissions in octal, in quotes, such as "0644"."""
    label: Label | None = None
    """Its SELinux type, such as system_file, or its whole context."""
    sha256: Annotated[str, shaped(r"[0-9a-fA-F]{64}", "a SHA-256 digest: 64 hex digits")] | None = None
    """The digest of its content."""
    same_as: HostPath | None = None
    """A host file with the same content, relative to the spec."""
    matches: Pattern | None = None
    """A regular expression, found anywhere in its text. ^ and $ match at each line."""
    owner: Name | Natural | None = None
    """Its owner's name, such as system, or its uid."""
    group: Name | Natural | None = None
    """Its group's name, or its gid."""

    def _refuse_bad_input(self) -> None:
        if self.sha256 and self.same_as:
            raise ValueError("takes only one of 'sha256' and 'same_as'")

    def subject(self) -> str:
        return f"file {visible(self.path)}"

    def first_queries(self) -> Queries:
        return [stat_query(self.path, "-L")]

    def check(self, device: Device) -> Finding:
        try:
            digest = sha256_of(Path(self.same_as)) if self.same_as else self.sha256
        except OSError as error:
            why = error.strerror or str(error)
            message = f"cannot be compared with the host's {self.same_as}: {why}"
            return failed(message, expected="a readable host file", seen=why, cause=Cause.TEST_ERROR)
        file = device.file(self.path)
        if file.broken_link:
            seen = "a broken symbolic link"
            failure = failed(f"is {seen}", expected="not present" if self.absent else "present", seen=seen)
            return unsure(failure, f"is {seen}, so it is neither present nor absent")
        decided = self.presence(file.present, "present", "not present")
        if decided:
            return decided
        return first_of(device.probe, self._findings(file, digest))

    def _findings(self, file: File, digest: str | None) -> Iterator[Finding | None]:
        yield differs("mode", self.mode and f"{int(self.mode, 8):04o}", file.mode)
        yield from self._wrong_ownership(file)
        # A label that the device shows is judged first, and one that it hides last, so SKIP hides no FAIL.
        yield self._wrong_label(file) if file.labelled else None
        yield from self._wrong_content(file, digest)
        yield None if file.labelled else self._wrong_label(file)
        yield passed(", ".join(["present", *self._asserted()]))

    def _wrong_ownership(self, file: File) -> Iterator[Finding | None]:
        if self.owner is None and self.group is None:
            return
        for what, given, name, number in (
            ("owner", self.owner, file.owner, file.uid),
            ("group", self.group, file.group, file.gid),
        ):
            if given is not None:
                yield differs(what, str(given), str(number) if str(given).isdecimal() else name)

    def _wrong_label(self, file: File) -> Finding | None:
        if self.label and file.label:
            return differs("label", self.label, spelled_like(self.label, file.label))
        return None

    def _wrong_content(self, file: File, digest: str | None) -> Iterator[Finding | None]:
        if (digest or self.matches) and not file.regular:
            failure = failed("is not a regular file", expected="a regular file", seen="another type of file")
            yield unsure(failure, "is not a regular file, so it has no content to compare")
            return
        if digest and file.sha256 != digest.lower():
            seen = str(file.sha256)
            if self.same_as:
                yield failed(f"differs from the host's {self.same_as}", expected=digest, seen=seen)
            else:
                yield differs("SHA-256", digest.lower(), seen)
        if self.matches is None or found(self.matches, file.text or ""):
            return
        text, pattern, why = file.text or "", f"/{shorten(self.matches, 80)}/", ""
        if found(self.matches, text.replace("\r\n", "\n").removeprefix("\ufeff")):
            why = ", only because it has Windows line endings or a byte order mark"
        failure = failed(f"has no match for {pattern}{why}", expected=pattern, seen=quote(text))
        slip = slip_for(self.matches, text)
        why = why or (slip and f", only because of {slip}")
        yield unsure(failure, f"has no match for {pattern}{why}") if why else failure

    def _asserted(self) -> list[str]:
        """List what the table asked of the file, for a passing result."""
        values = {"mode": self.mode, "label": self.label, "SHA-256": self.sha256, "same as": self.same_as}
        more = {"owner": self.owner, "group": self.group}
        matching = [f"matches /{shorten(self.matches, 80)}/"] if self.matches else []
        return [f"{what} {value}" for what, value in (values | more).items() if value is not None] + matching
