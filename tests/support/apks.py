"""Synthetic APKs, as the fake reads them."""

import zipfile
from pathlib import Path


def write_apk(path: Path, package: str) -> Path:
    with zipfile.ZipFile(path, "w") as apk:
        apk.writestr("AndroidManifest.xml", f'<manifest package="{package}" file="{path.name}"/>')
    return path
