"""Loads the device, and adds `--slow` for the tests that are too long for every run."""

import importlib
import os

import pytest

# This has to come before any test module runs an op.
if "OPENCL" in os.environ.get("TF_DEVICE_UNDER_TEST", "OPENCL"):
    importlib.import_module("tf_opencl")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
