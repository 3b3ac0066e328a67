"""Drafts a build.toml for the files that a feature has changed."""

import os
from contextlib import suppress
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.tomltext import to_toml, toml_comment
from adbgate_cli.tree import modules
from adbgate_cli.tree.changed_files import changed_since
from adbgate_cli.tree.layout import Feature, configured_out_dir
from adbgate_cli.tree.own_changes import changes_of_the_feature
from adbgate_cli.tree.recipe import load_recipe
from adbgate_cli.tree.records import Reference
from adbgate_cli.tree.sources import sources_of

USUAL_LUNCH = "aosp_cf_x86_64_phone-trunk_staging-userdebug"
_HEADER = f"Drafted from {modules.NAME}. A folder may hold several modules: keep those that you changed."


def draft_recipe(feature: Feature) -> str:
    """Return the draft's text. The present targets and artifacts stay, as earlier changes may be in those."""
    known, sources = modules.Modules(_module_info(feature.root)), sources_of(feature)
    paths = changes_of_the_feature(feature, sources)
    reference = Reference.load(feature)
    if reference:
        paths += changed_since(feature.root, reference.content, sources)
    carriers = {path: known.carriers(path) for path in sorted(paths)}
    targets = sorted(set().union(*carriers.values()))
    if not targets:
        raise Refused(f"no module owns a changed file of {feature.name}: make your change first")
    top: dict[str, str | list[str]] = {"lunch": USUAL_LUNCH, "targets": targets}
    artifacts = {
        each.device_path: {"path": each.artifact, "device_path": each.device_path}
        for name in targets
        for each in sorted(known.installed.get(name, ()))
    }
    with suppress(Refused):
        old = load_recipe(feature, full=True)
        top |= {"lunch": old.lunch, "targets": list(dict.fromkeys([*old.targets, *targets]))}
        top |= {"not_built": old.not_built} if old.not_built else {}
        artifacts |= {
            each.device_path or each.path: each.model_dump(exclude_none=True) for each in old.artifact
        }
    remarks = [_HEADER, *(f"No module for a device owns {path}" for path, own in carriers.items() if not own)]
    tables = {"artifact": list(artifacts.values())} if artifacts else {}
    return "".join(map(toml_comment, remarks)) + to_toml(top | tables)


def _module_info(root: Path) -> Path:
    """Return the module-info.json of the product that lunch chose in this shell, or else the newest."""
    found = list((root / configured_out_dir(root)).glob(f"target/product/*/{modules.NAME}"))
    if not found:
        raise Refused(f"there is no {modules.NAME} in {configured_out_dir(root)}: run `m module-info` once")
    chosen = Path(os.environ.get("ANDROID_PRODUCT_OUT", "")).name
    return max(found, key=lambda file: (file.parent.name == chosen, file.stat().st_mtime))
