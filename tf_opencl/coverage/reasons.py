"""Why each op of TensorFlow's CUDA build that has no kernel here is left out."""

from tf_opencl import kernel_registry

_REASONS = {
    "It serves NVIDIA's NCCL library. tf_opencl.distribute has its own all-reduce.": (
        "NcclAllReduce",
        "NcclBroadcast",
        "NcclReduce",
    ),
    "It runs on the CPU. The V2 collectives, which the strategies use, run on the device.": (
        "CollectiveAllToAllV3",
        "CollectiveGather",
        "CollectiveInitializeCommunicator",
        "CollectiveReduce",
        "CollectiveReduceV3",
    ),
    "It reads from the network. Put prefetch_to_device after it.": (
        "DataServiceDatasetV4",
        "DummyIterationCounter",
    ),
    "Its input is always on the host, where CUDA's kernel also does the work.": (
        "DeserializeSparse",
        "RaggedTensorFromVariant",
    ),
    "It only tests CUDA's pinned memory.": ("CheckPinned",),
    "It never runs: TensorFlow replaces it with two ops that have kernels.": ("ParallelConcat",),
    "No parallel kernel can give the CPU's numbers.": ("ParameterizedTruncatedNormal",),
    "Only ops that TensorFlow has retired can make its handle.": ("TensorArrayConcatV2",),
}


def why_missing(op: str) -> str:
    """Empty if no reason is known."""
    definition = kernel_registry.op_definition(op)
    if definition is None:
        return "This TensorFlow doesn't have it."
    if version := definition.deprecation.version:
        return f"TensorFlow has retired it, and refuses it in graphs of version {version} or later."
    return next((reason for reason, ops in _REASONS.items() if op in ops), "")
