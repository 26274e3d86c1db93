"""Families of chips: their kernels without a driver, and on the device that is present."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import processes
import pytest
import test_products

import tf_opencl
from tf_opencl import _native, tuning_tables
from tf_opencl.benchmarks.cases import MatMul
from tf_opencl.benchmarks.measure import PRECISIONS
from tf_opencl.benchmarks.opencl import OpenCL, record

FAMILIES = """generic cpu hopper ampere gcn vega20 rdna1 rdna2 rdna3 rdna4 cdna1 cdna2 cdna3
    gen9 xe-lp xe-lpg xe-hpg xe2 mali"""


def command(*words, **environment):
    return subprocess.run(
        [sys.executable, "-m", "tf_opencl", *map(str, words)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


def test_kernels_are_written_without_a_driver(tmp_path):
    words = ["kernels", "lenet", "attention", "--target", "Hopper", "--output", tmp_path / "out"]
    done = command(*words, "--precision", "float16", "--json", OCL_ICD_VENDORS=str(tmp_path))
    assert done.returncode == 0, done.stderr
    files = [Path(name) for name in json.loads(done.stdout)["files"]]
    assert sorted(files) == sorted((tmp_path / "out").iterdir())
    texts = [file.read_text() for file in files]
    assert all(text.startswith("// options: -cl-std=CL1.2") for text in texts)
    assert all(text.count("__kernel") == 1 for text in texts)
    for entry in "product_wgmma", "chain_wgmma":
        assert any(f"#define ENTRY {entry}\n" in text for text in texts)


def test_every_family_has_kernels():
    assert sorted(_native.targets()) == sorted(FAMILIES.split())
    for family in _native.targets():
        value = record(MatMul(512, 512, 512), PRECISIONS["float16"])
        sources, _ = value.sources(family, allow_tf32=False)
        assert ("__asm__" in sources[0].text) == (family in ("hopper", "ampere"))


def test_a_geforce_card_gets_tiles_that_fit_its_shared_memory():
    def most_local_bytes(family):
        sources, _ = record(MatMul(4096, 4096, 4096), PRECISIONS["float16"]).sources(family, False)
        return 16 * int(re.search(r"__local uint4 shared\[(\d+)\]", sources[0].text)[1])

    assert most_local_bytes("ampere") <= 99 << 10 < most_local_bytes("hopper")


def check_family(name):
    assert _native.target_of(0) == name
    test_products.check_matmul(MatMul(136, 264, 200, "TT"), "float16")
    if name == "mali":
        test_products.test_epilogue_with_a_bias_and_a_residual(259, 30)
        check_table_of_version_1()


@pytest.mark.parametrize("name", ["Mali", "hopper", pytest.param("RDNA3", marks=pytest.mark.slow)])
def test_a_familys_kernels_and_tables_of_version_1_work_here(name):
    processes.run(check_family, name.lower(), TF_OPENCL_TARGET=name, TF_OPENCL_DEVICE_CLASS="")


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"TF_OPENCL_TARGET": "rdna"}, "TF_OPENCL_TARGET is 'rdna', but it must be one of generic"),
        ({"TF_OPENCL_TARGET": "mali", "TF_OPENCL_DEVICE_CLASS": "cpu"}, "contradicts"),
    ],
)
def test_a_wrong_target_is_named(settings, complaint):
    done = command("bench", **settings)
    assert done.returncode == 1 and complaint in done.stderr


def check_table_of_version_1():
    tilings = tuning_tables.read(Path(__file__).with_name("tuning-version-1.json"))
    case, precision, device = MatMul(96, 80, 512), PRECISIONS["float32"], OpenCL(0)
    ((key, names),) = record(case, precision).tilings(0, allow_tf32=False)
    assert tilings[key] in names[1:]
    _native.set_tuning_table(0, tilings)
    mark = _native.begin_trace(0)
    device.measure(case, precision, budget=0.001)
    events = _native.end_trace(0, mark)
    launch = next(event for event in events if event.name == "product_portable")
    assert (launch.groups, launch.group_size) == (6 * 2 * int(tilings[key][-1]), 64)


def test_quotients_are_refined_only_where_division_is_inexact():
    recording = _native.Recording()
    quotient = recording.input("float32", [8]) / recording.input("float32", [8])
    for family, is_refined in ("xe-lp", True), ("hopper", False):
        (source,), options = quotient.sources(family, allow_tf32=False)
        assert ("refine_quotient" in source.text) == is_refined != ("rounded-divide" in options)


def test_a_refined_quotient_is_exact_where_it_can_be():
    text = (Path(__file__).parents[1] / "kernels/quotient.cl").read_text()
    refine = tf_opencl.kernel(
        "q[i] = refine_quotient(a[i], b[i], rough[i]);",
        inputs=["a", "b", "rough"],
        outputs=["q"],
        header=f"#define FN(name) name\n{text}",
    )
    rng = np.random.default_rng(0)
    b = np.float32([*range(1, 2000), *rng.standard_normal(2000)])
    wholes = np.float32([*rng.integers(-999, 999, 1999), *[1] * 2000])
    a = rng.standard_normal(len(b)).astype(np.float32)
    for ulps in range(-3, 4):

        def spoilt(x, ulps=ulps):
            return np.where(x == 0, x, (x.view(np.int32) + ulps).view(np.float32))

        np.testing.assert_array_equal(refine(wholes * b, b, spoilt(wholes)), wholes)
        np.testing.assert_array_max_ulp(refine(a, b, spoilt(a / b)).numpy(), a / b, maxulp=1)
    special = np.float32([0.0, -0.0, 1, -3e38, 1e-30, np.inf, np.nan])
    a, b = (x.ravel() for x in np.meshgrid(special, special))
    with np.errstate(all="ignore"):
        expected = a / b
    refined = refine(a, b, expected).numpy()
    np.testing.assert_array_equal(refined, expected)
    np.testing.assert_array_equal(np.signbit(refined), np.signbit(expected))
