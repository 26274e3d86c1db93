"""Reads a folder of MNIST's four IDX files, under any of the names that they go by."""

import gzip
import math
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tf_opencl.errors import InputError

CLASSES = 10
IMAGE_SHAPE = (28, 28)

_GZIP_MAGIC = b"\x1f\x8b"
_UNSIGNED_BYTES = b"\0\0\x08"


@dataclass(frozen=True)
class Split:
    images: np.ndarray
    labels: np.ndarray


def read_folder(folder: Path, dataset: str = "") -> tuple[Split, Split]:
    """Returns the training and the test data. `dataset` chooses among several in the folder."""
    if not folder.is_dir():
        raise InputError(f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}")
    home = _home(folder, dataset)
    return _read_split(home, "train"), _read_split(home, "t10k")


def _home(folder: Path, dataset: str) -> Path:
    """torchvision keeps the files in `MNIST/raw` or `FashionMNIST/raw`, under a common root."""
    pattern = _pattern("train", "images", 3)
    for depth in "*", "*/*", "*/*/*":
        if homes := sorted({p.parent for p in folder.glob(depth) if pattern.fullmatch(p.name)}):
            break
    if len(homes) < 2:
        return homes[0] if homes else folder
    named = [h for h in homes if _letters(dataset) in map(_letters, h.relative_to(folder).parts)]
    if len(named) != 1:
        choices = ", ".join(map(str, homes))
        raise InputError(f"{folder} holds several data sets; name one of {choices}")
    return named[0]


def _letters(name: str) -> str:
    return re.sub("[-_ ]", "", name).lower()


def _read_split(folder: Path, split: str) -> Split:
    image_file, label_file = _find(folder, split, "images", 3), _find(folder, split, "labels", 1)
    images, labels = _read(image_file, rank=3), _read(label_file, rank=1)
    if images.shape[1:] != IMAGE_SHAPE:
        raise InputError(f"{image_file} holds images of {images.shape[1:]}, not {IMAGE_SHAPE}")
    if len(images) != len(labels) or not len(images):
        counts = f"{image_file} has {len(images)} images and {label_file} has {len(labels)} labels"
        raise InputError(f"{counts}; they must have the same number, and at least one")
    if labels.max() >= CLASSES:
        raise InputError(f"{label_file} has the label {labels.max()}; labels must be 0 to 9")
    return Split(images, labels)


def _pattern(split: str, content: str, rank: int) -> re.Pattern[str]:
    # Unpacking on Windows turns the last dash into a dot, or makes a folder for each file.
    prefix = "(t10k|test)" if split == "t10k" else split
    return re.compile(rf"{prefix}[-_]{content}[-._]idx{rank}[-_]ubyte(\.gz)?", re.IGNORECASE)


def _find(folder: Path, split: str, content: str, rank: int) -> Path:
    pattern = _pattern(split, content, rank)
    for path in (*sorted(folder.glob("*")), *sorted(folder.glob("*/*"))):
        if pattern.fullmatch(path.name) and path.is_file():
            return path
    raise InputError(f"{folder} has no {split}-{content}-idx{rank}-ubyte, with or without .gz")


def _read(path: Path, rank: int) -> np.ndarray:
    data = path.read_bytes()
    # Browsers unpack a download and keep its name, so the content decides.
    if data.startswith(_GZIP_MAGIC):
        try:
            data = gzip.decompress(data)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path} is a damaged or incomplete gzip file ({error})") from error
    start = 4 + 4 * rank
    if len(data) < start or data[:4] != _UNSIGNED_BYTES + bytes([rank]):
        raise InputError(f"{path} is not an IDX file of bytes with {rank} dimension(s)")
    shape = np.frombuffer(data, ">u4", rank, offset=4).tolist()
    if len(data) - start != math.prod(shape):
        sizes = f"its header promises {math.prod(shape)} bytes, but {len(data) - start} follow"
        raise InputError(f"{path} is damaged or cut short: {sizes}")
    return np.frombuffer(data, np.uint8, offset=start).reshape(shape)
