"""Hashes the files of a feature's own folder. The hook imports this: keep it to the standard library."""

from adbgate.run.folders import files_in, hash_of_data, is_recording
from adbgate_cli.tree.layout import Feature


def own_files(feature: Feature) -> dict[str, str]:
    """Return the SHA-256 of the feature's build.toml, checks and data, by their paths from the root."""
    files = (file for file in files_in(feature.folder, set()) if file.suffix != ".md")
    return {
        str(file.relative_to(feature.root)): hash_of_data(file) for file in files if not is_recording(file)
    }
