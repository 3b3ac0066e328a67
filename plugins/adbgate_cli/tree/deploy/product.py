"""Tells whether a device takes a build, from the build's build.prop files and the device's properties."""

import re
from collections.abc import Mapping
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.text import decode, quote, shorten
from adbgate.android.properties import PROPERTIES
from adbgate.session.probe import Probe
from adbgate_cli.tree.layout import Feature, inside
from adbgate_cli.tree.recipe import Recipe
from adbgate_cli.tree.records import Build

# In the order in which init loads them. A partition with no image of its own lies inside another.
_FILES = (
    "system/build.prop",
    *(f"{parent}system_ext/etc/build.prop" for parent in ("system/", "")),
    *(f"{parent}vendor/build.prop" for parent in ("system/", "")),
    *(f"{parent}odm/etc/build.prop" for parent in ("system/vendor/", "vendor/", "")),
    *(f"{parent}product/etc/build.prop" for parent in ("system/", "")),
)
_NAME = "ro.product.name"
_FLAVOR = "ro.build.flavor"
_SOURCES = ("product", "odm", "vendor", "system_ext", "system")
_SHARED_SYSTEMS = ("mainline", "generic", "generic_system")
"""What a system partition is called when many products have the same one."""
_ABI_KEYS = (
    "ro.product.cpu.abi",
    "ro.product.cpu.abilist",
    *(f"ro.{source}.product.cpu.abilist" for source in ("product", "odm", "vendor", "system")),
)
_PRODUCT_FOLDER = re.compile(r"(.*/target/product/[^/]+)/")

Properties = Mapping[str, str]


class BuiltProduct:
    """The product and the ABI that a build is for. Each is "" when no build.prop gives it."""

    def __init__(self, built: Properties, other_products: list[str]) -> None:
        self._built, self._other_products = built, other_products
        self._key = next((key for key in _name_keys(built) if _name(built, key)), _NAME)
        self.name, self.abi = _name(built, self._key), _primary_abi(built, like=built)

    def __bool__(self) -> bool:
        return bool(self.name or self.abi)

    def __str__(self) -> str:
        return _in_words(self.name, self.abi)

    def notes(self) -> list[str]:
        """Return a line that says what cannot be compared with a device, or none."""
        lacking = " and ".join(
            word for word, value in (("product", self.name), ("ABI", self.abi)) if not value
        )
        why = f"no build.prop gives the build's {lacking}, so the device's cannot be compared"
        return [f"      {why}; `adbgate feature build --full` makes those files"] if lacking else []

    def require(self, probe: Probe, device: str, advice: str = "") -> None:
        """Ask a device for its properties, and raise Refused unless it takes this build."""
        why = self.mismatch(probe.ask(PROPERTIES).values) if self else None
        if why:
            raise Refused(f"{device} does not take this build: {why}{advice}")

    def mismatch(self, device: Properties) -> str | None:
        """Return why a device with these properties must not get this build, or None if it may."""
        # The partition's own key counts too, since a device may take its name from another partition.
        names = [name for name in (_name(device, _NAME), _name(device, self._key)) if name]
        built_abi, abi = _primary_abi(self._built, like=device), _primary_abi(device, like=self._built)
        both = f"it is {_in_words(names[0] if names else '', abi)}, and the build is for {self}"
        if built_abi and abi and abi != built_abi:
            return (
                f"{both}. Name a device of the build's ABI, or change `lunch` in build.toml and build again"
            )
        if self.name in names:
            return None
        if (self.name and not names) or (built_abi and not abi):
            return f"{both}. Name a device whose `getprop` shows {_NAME} and {_ABI_KEYS[0]}"
        if self.name and not set(names) & set(self._other_products):
            return (
                f"{both}. Name a device of that product or, if this one can run the build,"
                f" add {quote(names[0])} to `other_products` in build.toml and build again"
            )
        return None


def built_product(feature: Feature, build: Build, recipe: Recipe) -> BuiltProduct:
    """Read the build.prop files in the build's product folder. Raise Refused if one cannot be read."""
    for artifact in build.artifacts:
        found = _PRODUCT_FOLDER.match(str(build.file(feature, artifact)))
        if found:
            return BuiltProduct(_read_properties(Path(found[1])), recipe.other_products)
    # No artifact shows the folder, as when each is one of soong's intermediates.
    for folder in sorted((feature.root / build.out_dir).glob("target/product/*/")):
        product = BuiltProduct(_read_properties(folder), recipe.other_products)
        if product.name == recipe.lunch.partition("-")[0]:
            return product
    return BuiltProduct({}, [])


def _read_properties(folder: Path) -> dict[str, str]:
    """Return what the build.prop files of a product folder set. A later file wins, as on a device."""
    properties = {}
    # system/vendor and vendor/odm are often absolute links, which lead into the host's own files.
    for file in (folder / name for name in _FILES if inside(folder, name)):
        try:
            lines = decode(file.read_bytes()).splitlines()
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            raise Refused(
                f"{file}: cannot be read, so the build's product is not known: {error.strerror}"
            ) from None
        for key, _, value in (line.partition("=") for line in lines):
            properties[key.strip()] = value.strip()
    return properties


def _name_keys(properties: Properties) -> list[str]:
    """Return the keys that name the product, in the order in which init looks, and then the flavor."""
    order = properties.get("ro.product.property_source_order", "").split(",")
    sources = order if set(order) <= set(_SOURCES) else _SOURCES
    return [_NAME, *(f"ro.product.{source}.name" for source in sources), _FLAVOR]


def _name(properties: Properties, key: str) -> str:
    """Return the product that a property names, or "". A flavor is the product, a dash and the variant."""
    value = properties.get(key, "")
    name = value.rpartition("-")[0] if key == _FLAVOR else value
    return "" if name in _SHARED_SYSTEMS else name


def _primary_abi(properties: Properties, like: Properties) -> str:
    """Return the ABI that the platform is compiled for, or "". A key that `like` has too is preferred.

    The rest of a list is for apps: 32-bit ABIs that a sibling product may lack, and translated ones.
    """
    keys = [key for key in _ABI_KEYS if properties.get(key)]
    keys = [key for key in keys if like.get(key)] or keys
    return properties[keys[0]].split(",")[0].removesuffix("-hwasan") if keys else ""


def _in_words(name: str, abi: str) -> str:
    return f"{shorten(name) or 'an unknown product'} ({shorten(abi) or 'unknown ABI'})"
