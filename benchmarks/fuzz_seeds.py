"""Valid input for the fuzzer to start from: what the fake answers, and the texts in the tests."""

import ast
import json
from collections.abc import Iterator

from adbgate._util.tomltext import to_toml
from adbgate.adb.frames import ShellStream
from adbgate.model.record import Record, Waiver
from adbgate.model.verdict import decide
from adbgate.reports.evidence_json import dump_evidence, page_ending, result_tag
from adbgate.reports.wording import result_label
from adbgate.session.query import Answer
from faults.kind_cases import Case
from faults.sweep import step_name
from support.fakes import line_of, served
from support.records import failing, passing, skipping
from support.runs import CHECKOUT

WORDS = [
    *(b"null", b"true", b"[]", b"{}", b'""', b"-1", b"1e999", b"NaN", b"Infinity", b"9" * 60, b"\\u0000"),
    *(b"\\ud800", b"0001-01-01T00:00:00+23:59", b"9999-12-31T23:59:59-23:59", b"{99999999999}", b"[" * 60),
    *(b"(" * 60, b"$(" * 30, b"eval " * 12, "\N{SUPERSCRIPT TWO}".encode(), "\N{LINE SEPARATOR}".encode()),
]
"""Values at the edges of JSON, dates, patterns and shell, which changing bytes would hardly ever spell."""

_STDERR = b"\xff\xfe"


def as_answer(data: bytes) -> Answer:
    stdout, _, rest = data.partition(_STDERR)
    return Answer(stdout, rest[1:], rest[0] if rest else 0)


def answers_in(kind: str, case: Case) -> dict[str, bytes]:
    """By command, in the form that `as_answer` reads."""
    heard = {}
    with served(case.profile) as bench:
        send = bench.transport.shell

        def shell(command: str, stream: ShellStream, timeout: float) -> None:
            send(command, stream, timeout)
            heard[step_name(command)] = b"%b%b%c%b" % (stream.stdout, _STDERR, stream.status, stream.stderr)

        bench.transport.shell = shell
        bench.transport.pin(10)
        line_of(case.check(kind), bench.monitored)
    return dict(sorted(heard.items()))


def texts_in(pattern: str) -> list[bytes]:
    texts = set()
    for file in (CHECKOUT / "tests").glob(pattern):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
                texts.add(
                    node.value if isinstance(node.value, bytes) else node.value.encode(errors="replace")
                )
    return sorted(texts)


def specs(cases: dict[str, list[Case]]) -> Iterator[bytes]:
    yield (CHECKOUT / "tests/formats/v1/verify.toml").read_bytes()
    yield from (file.read_bytes() for file in sorted(CHECKOUT.glob("verifiers/adbgate/suites/*.toml")))
    for kind, its_cases in cases.items():
        for case in its_cases:
            yield to_toml({kind: [case.table]}).encode()


def reports() -> Iterator[bytes]:
    """Without indents, styles and scripts, on which most mutations would be spent."""
    for record in _records():
        verdict = decide(record)
        evidence = json.dumps(json.loads(dump_evidence(record, verdict)))
        label = result_label(record, verdict.result)
        yield evidence.encode()
        yield f"<title>{label}</title>{result_tag(label)}<h1>{label}</h1>{page_ending(evidence)}".encode()


def _records() -> list[Record]:
    waiver = Waiver(id="w", from_option=True, reason="known", expires="2027-03-01", check="package")
    return [passing(), failing(), skipping(waivers=[waiver]), passing(("a", "b"), finished_at=None)]


def events() -> Iterator[bytes]:
    for given in ({"command": "adb root"}, {"cmd": "cvd stop"}, {"command": ["sh", "-c", "adb -s a root"]}):
        yield json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": given}).encode()


def fleets() -> Iterator[bytes]:
    instances = [
        {"instance_name": "1", "status": "Running", "adb_port": 6520},
        {"instance_name": "2", "status": "Running", "adb_serial": "0.0.0.0:6521"},
        {"instance_name": "3", "status": "Stopped", "instance_dir": "/tmp/cvd-3"},
    ]
    yield json.dumps({"groups": [{"group_name": "g", "instances": instances}]}).encode()
