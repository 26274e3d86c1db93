"""`tf-opencl demo` and its data."""

import gzip
import re

import keras
import numpy as np
import pytest

from tf_opencl.demo import datasets, idx
from tf_opencl.errors import InputError

LABELS = np.arange(200, dtype=np.uint8) % 10
# Class k is a bright band at row 2k.
IMAGES = np.repeat(255 * (np.arange(28) // 2 == LABELS[:, None]), 28).reshape(-1, 28, 28)


def encode(array):
    header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
    return header + array.astype(np.uint8).tobytes()


def write(folder, pattern="{}-{}-idx{}-ubyte", pack=bytes, images=IMAGES, labels=LABELS):
    for split in ("train", "t10k"):
        for content, array, rank in (("images", images, 3), ("labels", labels, 1)):
            path = folder / pattern.format(split, content, rank)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pack(encode(array)))
    return folder


def test_learns_and_ends_with_the_accuracy(command, tmp_path):
    *_, device, speed, accuracy = command(
        "demo", "--data", write(tmp_path), "--steps", 30
    ).splitlines()
    assert re.fullmatch(r"device /OPENCL:0: .+, [1-9]\d* kernels launched", device)
    assert re.match(r"\d+ samples/s", speed) and accuracy == "test accuracy 1.0000"


@pytest.mark.slow
def test_one_epoch_of_fashion_mnist(command):
    assert command("demo", "--json")["accuracy"] >= 0.83


@pytest.mark.parametrize(
    ("pattern", "pack"),
    [
        ("{}-{}-idx{}-ubyte.gz", gzip.compress),
        ("{}-{}-idx{}-ubyte.gz", bytes),
        ("{}-{}.idx{}-ubyte", bytes),
        ("FashionMNIST/raw/{}-{}-idx{}-ubyte", bytes),
        ("{0}-{1}-idx{2}-ubyte/{0}-{1}-idx{2}-ubyte", bytes),
    ],
)
def test_files_as_downloads_leave_them(tmp_path, pattern, pack):
    for split in idx.read_folder(write(tmp_path, pattern, pack)):
        np.testing.assert_array_equal(split.images, IMAGES)
        np.testing.assert_array_equal(split.labels, LABELS)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"pattern": "{}-{}-{}"}, "has no train-images-idx3-ubyte"),
        ({"pack": lambda data: data[:-1]}, "cut short"),
        ({"pack": lambda data: gzip.compress(data)[:-9]}, "incomplete gzip"),
        ({"pack": lambda data: b"<html>Not found</html>"}, "not an IDX file"),
        ({"images": IMAGES[:, :20]}, r"not \(28, 28\)"),
        ({"labels": LABELS[1:]}, "200 images .* 199 labels"),
        ({"labels": LABELS + 1}, "the label 10"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, damage, cause):
    with pytest.raises(InputError, match=cause):
        idx.read_folder(write(tmp_path, **damage))


def test_the_named_data_set_is_taken_from_torchvisions_root(tmp_path):
    for count, name in enumerate(["FashionMNIST", "KMNIST", "MNIST"], 1):
        write(tmp_path / name / "raw", images=IMAGES[:count], labels=LABELS[:count])
    assert len(datasets.load("fashion-mnist", tmp_path)[0].labels) == 1
    assert len(datasets.load("mnist", tmp_path)[0].labels) == 3
    (tmp_path / "MNIST").rename(tmp_path / "digits")
    with pytest.raises(InputError, match=r"several data sets.*digits"):
        datasets.load("mnist", tmp_path)


def test_sources_are_tried_in_order(tmp_path, monkeypatch):
    def size():
        return len(datasets.load("fashion-mnist")[0].labels)

    def holding(count, folder):
        return write(folder, images=IMAGES[:count], labels=LABELS[:count])

    def offline():
        raise Exception("URL fetch failure")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(datasets, "SYSTEM_ROOT", tmp_path)
    monkeypatch.setattr(datasets, "_download_with_apt", lambda: holding(1, tmp_path / "apt"))
    monkeypatch.setattr(keras.datasets.fashion_mnist, "load_data", offline)
    monkeypatch.setattr(datasets.shutil, "which", lambda name: None)
    with pytest.raises(InputError, match=r"URL fetch failure.*--data"):
        size()
    monkeypatch.setattr(datasets.shutil, "which", lambda name: name)
    assert size() == 1
    downloaded = [(IMAGES[:2], LABELS[:2])] * 2
    monkeypatch.setattr(keras.datasets.fashion_mnist, "load_data", lambda: downloaded)
    assert size() == 2
    holding(3, tmp_path / "usr/share/datasets/fashion-mnist")
    assert size() == 3
