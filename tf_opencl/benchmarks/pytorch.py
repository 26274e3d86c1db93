"""Runs cases through cuBLAS, cuDNN and the rest of PyTorch's CUDA kernels."""

import importlib

from tf_opencl import _native
from tf_opencl.benchmarks.cases import Case
from tf_opencl.benchmarks.measure import Precision, Timing, inputs_of, seconds_per_run

# Replaying a graph of several runs keeps Python and the launches out of the time.
_RUNS_PER_GRAPH = 4


class PyTorch:
    name = "CUDA"

    def __init__(self, device: _native.DeviceInfo) -> None:
        """Raises ImportError or OSError unless PyTorch runs on a card of the same name."""
        if not device.is_gpu:
            raise OSError(f"{device.name} is no GPU")
        self.torch = torch = importlib.import_module("torch")
        names = [torch.cuda.get_device_name(i) for i in range(torch.cuda.device_count())]
        if device.name not in names:
            raise OSError(f"PyTorch doesn't see {device.name}")
        torch.cuda.set_device(names.index(device.name))
        torch.backends.cudnn.benchmark = True

    def measure(self, case: Case, precision: Precision, budget: float) -> Timing:
        torch = self.torch
        torch.backends.cuda.matmul.allow_tf32 = precision.allow_tf32
        torch.backends.cudnn.allow_tf32 = precision.allow_tf32
        # Our sums are float32 all the way.
        torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(torch.cuda.Stream()):
            inputs = [torch.from_numpy(x).cuda() for x in inputs_of(case, precision)]
            run = case.in_torch(torch, inputs)
            run()  # cuDNN tries its algorithms, which it can't do in a graph.
            graph.capture_begin()
            for _ in range(_RUNS_PER_GRAPH):
                result = run()
            graph.capture_end()
        torch.cuda.synchronize()

        def run_and_wait(times: int) -> None:
            for _ in range(times):
                graph.replay()
            torch.cuda.synchronize()

        seconds = seconds_per_run(run_and_wait, budget) / _RUNS_PER_GRAPH
        joined = torch.cat(result) if isinstance(result, list) else result
        return Timing(seconds, joined.contiguous().cpu().numpy())
