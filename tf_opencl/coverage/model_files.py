"""Reads the nodes that a `.keras` file or a SavedModel would run."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf
from google.protobuf.message import DecodeError

from tf_opencl import graphs
from tf_opencl.compatibility import private
from tf_opencl.coverage import custom_objects
from tf_opencl.errors import InputError

_SavedModel = private("tensorflow.core.protobuf.saved_model_pb2:SavedModel")

_SAVED_MODEL = "saved_model.pb"
_HDF5_MAGIC, _ZIP_MAGIC = b"\x89HDF", b"PK"


def read_nodes(path: Path, modules: Iterable[str] = ()) -> Iterable[Any]:
    """`modules` define the custom classes of a `.keras` file."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.name == _SAVED_MODEL:
        return _saved_model_nodes(path)
    if not path.is_dir():
        _check_archive(path)
    elif (path / _SAVED_MODEL).exists():
        return _saved_model_nodes(path / _SAVED_MODEL)
    elif not (path / "config.json").exists():
        raise InputError(f"{path} is a folder, but has no {_SAVED_MODEL}, so it is no SavedModel")
    with tf.device("/CPU:0"):
        return _keras_nodes(path, custom_objects.defined_in(modules))


def _saved_model_nodes(path: Path) -> Iterator[Any]:
    try:
        saved = _SavedModel.FromString(path.read_bytes())
    except DecodeError as error:
        raise InputError(f"{path} is damaged or cut short ({error})") from error
    if not saved.meta_graphs:
        raise InputError(f"{path} is empty or damaged: it holds no graph")
    for meta_graph in saved.meta_graphs:
        graph, saver = meta_graph.graph_def, meta_graph.saver_def
        # Writing and reading checkpoints is no part of running the model.
        savers = {saver.save_tensor_name.partition(":")[0], saver.restore_op_name}
        for node in [node for node in graph.node if node.name in savers]:
            graph.node.remove(node)
        functions = meta_graph.object_graph_def.concrete_functions
        yield from (node for node, _ in graphs.placed_nodes(graph, functions))


def _check_archive(path: Path) -> None:
    with path.open("rb") as file:
        magic = file.read(4)
    if not magic:
        raise InputError(f"{path} is empty")
    if magic.startswith(_ZIP_MAGIC) and not zipfile.is_zipfile(path):
        raise InputError(f"{path} is cut short: it starts as a .keras archive but has no index")
    if not magic.startswith((_ZIP_MAGIC, _HDF5_MAGIC)):
        raise InputError(f"{path} is not a .keras file (a zip archive), nor a SavedModel folder")


def _keras_nodes(path: Path, definitions: dict[str, Any]) -> list[Any]:
    try:
        import keras

        model = keras.saving.load_model(path, definitions, compile=False)
        graph = _trace(model).graph.as_graph_def()
    except Exception as error:  # A damaged file can make Keras raise almost anything.
        if name := custom_objects.unknown_in(error):
            raise InputError(
                f"{path} uses {name}, which Keras doesn't know. Add `--import MODULE`, with the "
                "name or the file of the module that defines it."
            ) from error
        cause = str(error).strip().partition("\n")[0][:400]
        raise InputError(f"Keras can't use {path}: {type(error).__name__}: {cause}") from error
    return [node for node, _ in graphs.placed_nodes(graph)]


def _trace(model: Any) -> Any:
    """Traces prediction, and training as far as the gradients."""

    def run(inputs: Any) -> Any:
        with tf.GradientTape() as tape:
            outputs = tf.nest.flatten(model(inputs, training=True))
        floats = [output for output in outputs if output.dtype.is_floating]
        weights = [weight.value for weight in model.trainable_weights]
        gradients = tape.gradient(floats, weights) if floats and weights else []
        return model(inputs, training=False), gradients

    return tf.function(run, autograph=False).get_concrete_function(_input_specs(model))


def _input_specs(model: Any) -> Any:
    import keras

    inputs = getattr(model, "input", None)
    if inputs is None and getattr(model, "inputs", None):
        inputs = model.inputs[0]  # A Sequential model, which has one.
    if inputs is not None:
        return keras.tree.map_structure(lambda x: tf.TensorSpec(x.shape, x.dtype), inputs)
    shape = (model.get_build_config() or {}).get("input_shape")
    if shape is None:
        raise ValueError("the model was saved before it was built, so its inputs are unknown")
    return keras.tree.map_shape_structure(lambda s: tf.TensorSpec(s, model.input_dtype), shape)
