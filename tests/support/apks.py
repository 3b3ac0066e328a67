"""Synthetic APKs, as the fake reads them."""

import zipfile
from pathlib import Path


def write_apk(path: Path, package: str, attributes: str = "", body: str = "") -> Path:
    with zipfile.ZipFile(path, "w") as apk:
        manifest = f'<manifest package="{package}" file="{path.name}" {attributes}>{body}</manifest>'
        apk.writestr("AndroidManifest.xml", manifest)
    return path
