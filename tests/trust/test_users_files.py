"""Checkpoints, .keras files and SavedModels pass between the device and stock TensorFlow."""

import processes

import tf_opencl  # noqa: F401

from . import exchange


def test_both_ways(tmp_path):
    exchange.write(tmp_path / "device")
    processes.run(exchange.read_and_write_in_stock_tensorflow, tmp_path)
    assert exchange.read(tmp_path / "stock") == {"OPENCL"}
