"""Finds MNIST or Fashion-MNIST: an installed copy, else Keras's download, else Debian's package."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from tf_opencl.demo.idx import Split, read_folder
from tf_opencl.errors import InputError

SYSTEM_ROOT = Path("/")
_DEBIAN_FOLDER = "usr/share/datasets/fashion-mnist"
_DEBIAN_PACKAGE = "dataset-fashion-mnist"
_TIMEOUT_SECONDS = 20


def load(name: str, folder: Path | None = None) -> tuple[Split, Split]:
    """Returns the training and the test data of "mnist" or "fashion-mnist"."""
    if folder:
        return read_folder(folder.expanduser(), name)
    in_debian = name == "fashion-mnist"
    for root in (SYSTEM_ROOT, _cache()) if in_debian else ():
        if (root / _DEBIAN_FOLDER).is_dir():
            return read_folder(root / _DEBIAN_FOLDER)
    try:
        return _download_with_keras(name)
    except Exception as error:  # Keras raises a plain Exception when a download fails.
        failure = f"Keras could not download {name} ({error})"
    if in_debian and shutil.which("apt-get"):
        print(f"{failure}. Fetching Debian's {_DEBIAN_PACKAGE} instead.")
        try:
            return read_folder(_download_with_apt())
        except subprocess.CalledProcessError as error:
            failure += f", and {error.cmd[0]} failed too ({error.stderr.strip()})"
    raise InputError(f"{failure}. Pass --data with a folder that holds the four IDX files.")


def _cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tf_opencl_data"


def _download_with_keras(name: str) -> tuple[Split, Split]:
    import keras

    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_TIMEOUT_SECONDS)  # Keras would wait for ever behind a firewall.
    try:
        train, test = getattr(keras.datasets, name.replace("-", "_")).load_data()
    finally:
        socket.setdefaulttimeout(before)
    return Split(*train), Split(*test)


def _download_with_apt() -> Path:
    """Unpacks the package into the user's cache. Package lists of its own make root needless."""
    destination = _cache() / _DEBIAN_FOLDER
    with tempfile.TemporaryDirectory() as scratch:

        def run(*command: str) -> None:
            subprocess.run(command, cwd=scratch, check=True, capture_output=True, text=True)

        (Path(scratch) / "lists/partial").mkdir(parents=True)
        apt = ("apt-get", "-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}")
        run(*apt, "update")
        run(*apt, "download", _DEBIAN_PACKAGE)
        run("dpkg-deb", "--extract", str(next(Path(scratch).glob("*.deb"))), "unpacked")
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(Path(scratch) / "unpacked" / _DEBIAN_FOLDER, destination)
    return destination
