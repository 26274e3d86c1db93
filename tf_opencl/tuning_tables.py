"""The tilings that `tf-opencl tune` has measured: one JSON file for each device and driver.

The user's tables are in the cache folder. Those that come with the package serve every driver of
their device, since a tiling is checked before use and can at worst be slow.
"""

import itertools
import json
import os
import re
import warnings
from pathlib import Path

from tf_opencl import _native

# Raise it when a change to the kernels makes old measurements misleading.
VERSION = 1
SHIPPED = Path(__file__).with_name("data")
_FAULTS = (OSError, ValueError, RecursionError)


def install() -> None:
    """Hands each device's tables to the compiler. The user's own entries win."""
    for index, device in enumerate(_native.devices()):
        # TF_OPENCL_TARGET=generic hides all that the package knows of a device.
        is_known = _native.target_of(index) != "generic"
        shipped = read(SHIPPED / f"tuning-{_slug(device.name)}.json") if is_known else {}
        own = read(users_path(device)) if _native.cache_dir() else {}
        _native.set_tuning_table(index, shipped | own)


def users_path(device: _native.DeviceInfo) -> Path:
    if not _native.cache_dir():
        raise ValueError("there is no cache folder for the table; set TF_OPENCL_CACHE_DIR")
    name = _slug(f"{device.name} {device.driver_version}")
    return Path(_native.cache_dir(), "tuning", f"{name}.json")


def read(path: Path) -> dict[str, str]:
    """From each product to its tiling. Empty if the file is missing, damaged or out of date."""
    try:
        return _parse(path)
    except _FAULTS as error:
        _warn(f"ignores {path}", error, "`tf-opencl tune` writes a new one.")
        return {}


def read_to_rewrite(path: Path) -> dict[str, str]:
    """As `read`, but moves aside a file that it can't use, which may hold hours of tuning."""
    try:
        return _parse(path)
    except _FAULTS as error:
        if not path.is_file():
            raise ValueError(f"{path} can't hold a table: {error}") from error
        names = (path.with_name(f"{path.name}.old{number}") for number in itertools.count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        _warn(f"can't add to {path}", error, f"It is now {kept}.")
        return {}


def write(path: Path, device: _native.DeviceInfo, tilings: dict[str, str]) -> None:
    """Replaces the file in one step, so that no process ever reads half of it."""
    table = {
        "version": VERSION,
        "device": device.name,
        "driver": device.driver_version,
        "tilings": dict(sorted(tilings.items())),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}.tmp")
    draft.write_text(json.dumps(table, indent=1) + "\n", "utf-8")
    draft.replace(path)


def _parse(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    if not path.is_file():  # Reading a pipe would wait for ever.
        raise ValueError("it is not a file")
    table = json.loads(path.read_bytes())
    if not isinstance(table, dict) or not isinstance(table.get("tilings"), dict):
        raise ValueError('it has no "tilings"')
    if table.get("version") not in (VERSION, str(VERSION)):
        raise ValueError(f"it has version {table.get('version')!r}, not {VERSION}")
    tilings = {_spaced(key): _spaced(str(tiling)) for key, tiling in table["tilings"].items()}
    if not all(map(str.isascii, [*tilings, *tilings.values()])):
        raise ValueError("it has a name that is not ASCII")
    return tilings


def _spaced(name: str) -> str:
    return " ".join(name.split())


def _warn(what: str, error: Exception, remedy: str) -> None:
    cause = f"it is not plain JSON: {error}" if isinstance(error, json.JSONDecodeError) else error
    warnings.warn(f"tf_opencl {what} ({cause}). {remedy}", RuntimeWarning, stacklevel=3)


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", text.lower()).strip("-")
