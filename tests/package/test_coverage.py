"""`tf-opencl coverage`."""

import re
import runpy
import zipfile
from pathlib import Path

import keras
import pytest
import tensorflow as tf

from tf_opencl import _native


@keras.saving.register_keras_serializable()
class Root(keras.Layer):
    def call(self, x):
        return tf.linalg.sqrtm(x)


def model_with(layer):
    return keras.Sequential([keras.Input([2, 2]), layer, keras.layers.Dense(3, "relu")])


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "plain.keras"
    model_with(keras.layers.Identity()).save(path)
    return path


def test_counts_come_from_the_live_registry(command):
    report = command("coverage", "--json")
    counts, kinds = report["counts"], {op["name"]: op["kernel"] for op in report["ops"]}
    assert counts["covered"] == counts["own"] + counts["default"] >= 590
    assert counts["covered"] + counts["host"] + counts["missing"] == counts["cuda"]
    assert [kinds[op] for op in ("MatMul", "Reshape", "NcclReduce")] == [
        "own",
        "default",
        "missing",
    ]
    assert all(bool(op["reason"]) == (op["kernel"] == "missing") for op in report["ops"])


def test_the_docs_are_up_to_date(command, tmp_path):
    if not all(device.has_fp64 for device in _native.devices()):
        pytest.skip("the docs describe a device with doubles")
    command("coverage", "--markdown", tmp_path / "coverage.md")
    written = (Path(__file__).parents[2] / "docs/coverage.md").read_text()
    made = (tmp_path / "coverage.md").read_text()
    if "dev" in tf.__version__:
        # The page is a release's. A nightly has int32 kernels of its own for further ops.
        written, made = (re.sub(r"(T: [^;|]*) int32", r"\1", text) for text in (written, made))
    assert written == made, "run `tf-opencl coverage --markdown docs/coverage.md`"


def test_a_model_without_fallbacks(command, archive):
    report = command("coverage", archive, "--json")
    assert report["fallbacks"] == [] and {"MatMul", "ReluGrad"} <= {u["op"] for u in report["uses"]}


def test_both_formats_show_the_fallback(command, tmp_path):
    model = model_with(Root())
    model.save(tmp_path / "model.keras")
    model.export(tmp_path / "saved", verbose=False)
    for name in ("model.keras", "saved", "saved/saved_model.pb"):
        found = command("coverage", tmp_path / name, "--json")["fallbacks"]
        assert [use["op"] for use in found] == ["MatrixSquareRoot"]


def test_custom_classes_are_named_and_can_be_imported(command, tmp_path, monkeypatch):
    source = tmp_path / "my_layers.py"
    source.write_text(
        "import keras\n"
        "class Twice(keras.Layer):\n"
        "    def call(self, x): return 2 * x\n"
        "def thrice(x): return 3 * x\n"
    )
    own = runpy.run_path(source, run_name="__main__")
    monkeypatch.chdir(tmp_path)
    for name, layer in (
        ("Twice", own["Twice"]()),
        ("thrice", keras.layers.Dense(2, own["thrice"])),
    ):
        model_with(layer).save("own.keras")
        assert f"uses {name}, " in command("coverage", "own.keras", status=1)
        for module in (source, "my_layers"):
            assert "run on the device" in command("coverage", "own.keras", "--import", module)
    assert "absent can't be imported" in command(
        "coverage", "own.keras", "--import=absent", status=1
    )


def test_names_stay_text_in_html(command, archive, tmp_path):
    named = tmp_path / "<img src=x>$rows.keras"
    named.write_bytes(archive.read_bytes())
    command("coverage", named, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "&lt;img src=x&gt;$rows.keras" in page and "<img" not in page


def test_missing_and_broken_files_name_the_cause(command, archive, tmp_path):
    def complaint(name, content=None):
        if content is not None:
            (tmp_path / name).write_bytes(content)
        return command("coverage", tmp_path / name, status=1)

    zipfile.ZipFile(tmp_path / "other.keras", "w").close()
    assert "does not exist" in complaint("absent.keras")
    assert "has no saved_model.pb" in complaint(".")
    assert "is empty" in complaint("empty.keras", b"")
    assert "is not a .keras file" in complaint("text.keras", b"version 1")
    assert "cut short" in complaint("cut.keras", archive.read_bytes()[:-100])
    assert "config.json" in complaint("other.keras")
    assert "damaged" in complaint("saved_model.pb", b"\xff" * 20)
