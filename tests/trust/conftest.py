"""The shim that stands between the runtime and the driver."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    """The environment in which a process uses driver_shim.cc."""
    library = tmp_path_factory.mktemp("shim") / "driver_shim.so"
    source = Path(__file__).with_name("driver_shim.cc")
    compiler = os.environ.get("CXX", "c++").split()
    subprocess.run(
        [*compiler, "-std=c++17", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True
    )
    driver = os.environ.get("TF_OPENCL_LIBRARY") or "libOpenCL.so.1"
    return {"TF_OPENCL_LIBRARY": str(library), "SHIMMED_LIBRARY": driver}
