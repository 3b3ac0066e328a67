"""Fuzzes all that reads outside input, with atheris. Each may give a value or its own typed error, no more.

An input's first byte picks the target, from fuzz_targets.py.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import atheris

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.append(str(CHECKOUT / "tests"))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--seconds", type=int, default=240)
    options.add_argument("--seed", type=int, default=1)
    options.add_argument("--only", default="", help="the targets whose names hold this text")
    options.add_argument("--again", type=Path, help="only run this input, which an earlier run saved")
    given = options.parse_args()
    # libFuzzer ends the process itself, so nothing could remove a temporary folder.
    folder = CHECKOUT / "reports/fuzz"
    folder.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=folder))
    with atheris.instrument_imports(include=["adbgate", "adbgate_cli"]):
        from fuzz_seeds import WORDS
        from fuzz_targets import targets

        every = targets(scratch)
    if unseeded := [target.name for target in every if not target.seeds]:
        sys.exit(f"no seed is valid input for {', '.join(unseeded)}: add one to its tests")
    if given.again:
        data = given.again.read_bytes()
        every[data[0]].run(data[1:])
        return
    chosen = {number: target for number, target in enumerate(every) if given.only in target.name}
    corpus = scratch / "corpus"
    corpus.mkdir()
    for number, target in chosen.items():
        for count, seed in enumerate(target.seeds):
            (corpus / f"{number}-{count}").write_bytes(bytes([number]) + seed)
    words = scratch / "words"
    words.write_text("".join('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in WORDS))
    names = " ".join(target.name for target in chosen.values())
    print(f"{len(chosen)} targets, {len([*corpus.iterdir()])} seeds: {names}", flush=True)

    def one_input(data: bytes) -> None:
        if data and data[0] in chosen:
            chosen[data[0]].run(data[1:])

    flags = [f"-max_total_time={given.seconds}", f"-seed={given.seed}", "-max_len=16384", "-timeout=10"]
    flags += ["-verbosity=0", "-print_final_stats=1", f"-dict={words}", f"-artifact_prefix={folder}/"]
    atheris.Setup([sys.argv[0], *flags, str(corpus)], one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
