"""Loads the device, and gives the marks `slow` and `needs` their meaning."""

import importlib
import os
import shutil

import pytest

# This has to come before any test module runs an op.
if "OPENCL" in os.environ.get("TF_DEVICE_UNDER_TEST", "OPENCL"):
    importlib.import_module("tf_opencl")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        (what,) = mark.args
        if not (os.path.exists(what) if os.path.isabs(what) else shutil.which(what)):
            pytest.skip(f"{what} is not installed")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
