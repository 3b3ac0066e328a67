"""Says whether the last build is of the present sources. The hook imports this."""

import hashlib

from adbgate._util.refusal import Refused
from adbgate._util.stored import sha256_of
from adbgate._util.tomlfile import read_text
from adbgate_cli.tree.changed_files import repositories_changed
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Build
from adbgate_cli.tree.sources import sources_of


def current_build(feature: Feature) -> Build:
    """Return the last build, or raise Refused if its sources, build.toml or artifacts have changed since."""
    build = Build.load(feature)
    if build is None:
        raise Refused(f"{feature.name} has no successful build: run `adbgate feature build`")
    again = "run `adbgate feature build --full`" if build.full else "run `adbgate feature build`"
    paths = repositories_changed(feature.root, build.content, sources_of(feature))
    if paths:
        raise Refused(f"the sources changed since the build, in {', '.join(paths)}: {again}")
    if config_digest(feature) != build.config:
        raise Refused(f"build.toml changed since the build: {again}")
    for path, digest in build.artifacts.items():
        file = build.file(feature, path)
        try:
            if not file.is_file():
                raise Refused(f"{path} is gone since the build: {again}")
            if sha256_of(file) != digest:
                raise Refused(f"{path} changed since the build: {again}")
        except OSError as error:
            raise Refused(f"{path} cannot be read ({error.strerror}): {again}") from None
    return build


def config_digest(feature: Feature) -> str:
    """Return the SHA-256 of build.toml's text, so that a BOM or other line ends are no change."""
    return hashlib.sha256(read_text(feature.folder / "build.toml").encode()).hexdigest()
