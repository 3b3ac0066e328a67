"""Fuzzes the frame reader and every parser with atheris. Each may give a value or a failed query, no more.

A parser is any `parse_*` function of one Answer in adbgate.queries. The tests' own texts seed the corpus.
"""

import argparse
import ast
import importlib
import inspect
import pkgutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import atheris

CHECKOUT = Path(__file__).resolve().parents[1]

with atheris.instrument_imports(include=["adbgate"]):
    import adbgate.queries
    from adbgate.adb.attached import parse_attached, transport_of
    from adbgate.adb.frames import ShellStream
    from adbgate.errors import Garbled, QueryFailed
    from adbgate.queries.query import Answer
    from adbgate.text import decode

    QUERY_MODULES = [
        importlib.import_module(module.name)
        for module in pkgutil.walk_packages(adbgate.queries.__path__, "adbgate.queries.")
    ]


def frames(data: bytes) -> None:
    """How the bytes were split into chunks must not change what is read."""
    outcomes = []
    for size in (len(data) or 1, 1 + len(data) % 7):
        stream = ShellStream(limit=1000)
        try:
            for at in range(0, len(data), size):
                stream.feed(data[at : at + size])
            outcomes.append((stream.stdout, stream.stderr, stream.status))
        except QueryFailed as error:
            outcomes.append(error.reason)
    assert outcomes[0] == outcomes[1]


def device_list(data: bytes) -> None:
    with suppress(QueryFailed):
        transport_of("fake-0", parse_attached(decode(data)))


def parser(parse: Callable[[Answer], object], data: bytes) -> None:
    stdout, _, rest = data.partition(b"\xff\xfe")
    with suppress(Garbled):
        value = parse(Answer(stdout, rest[1:], rest[0] if rest else 0))
        if isinstance(value, Iterator):
            list(value)


def targets() -> dict[str, Callable[[bytes], None]]:
    found = {"frames": frames, "device_list": device_list}
    for module in QUERY_MODULES:
        for name, function in inspect.getmembers(module, inspect.isfunction):
            takes = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
            if name.startswith("parse_") and takes == [Answer]:
                found[name] = partial(parser, function)
    return found


def seeds() -> set[bytes]:
    texts = {b"\1\2\0\0\0ok\2\1\0\0\0!\3\1\0\0\0\0"}
    for file in (CHECKOUT / "tests/adbgate").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
                text = node.value if isinstance(node.value, bytes) else node.value.encode(errors="replace")
                texts.add(text if text.endswith(b"\n") else text + b"\n")
    return texts


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--seconds", type=int, default=180)
    options.add_argument("--only", default="", help="the targets whose names hold this text")
    given = options.parse_args()
    chosen = {name: target for name, target in targets().items() if given.only in name}
    print(f"{len(chosen)} targets, each given every input: {' '.join(chosen)}", flush=True)

    def one_input(data: bytes) -> None:
        for target in chosen.values():
            target(data)

    corpus = Path(tempfile.mkdtemp(prefix="adbgate-corpus-"))
    for number, seed in enumerate(seeds()):
        (corpus / str(number)).write_bytes(seed)
    flags = [f"-max_total_time={given.seconds}", "-max_len=8192", "-timeout=10", "-seed=1", "-verbosity=0"]
    flags += ["-print_final_stats=1", f"-artifact_prefix={CHECKOUT}/reports/fuzz-"]
    atheris.Setup([sys.argv[0], *flags, str(corpus)], one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
