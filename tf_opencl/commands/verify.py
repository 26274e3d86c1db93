"""Check that the device is really used, and that its answers are right.

The output of `verify --json` is all that a bug report needs.
"""

import argparse
import importlib
import os
import platform
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from importlib import metadata
from typing import Any

import tf_opencl
from tf_opencl import _native, compatibility, diagnosis, shims
from tf_opencl.commands import Report, add_device_argument, chosen_device, devices, load_plugin

# Each of these installs the folder `tensorflow`.
_TENSORFLOWS = ("tensorflow", "tensorflow-cpu", "tensorflow-rocm", "tf-nightly", "tf-nightly-cpu")
_PACKAGES = (*_TENSORFLOWS, "keras", "tf-keras", "numpy")
_VARIABLES = ("TF_OPENCL_", "OCL_ICD_", "RUSTICL_", "POCL_")
_WRONG_ANSWER = (
    "run again with TF_OPENCL_PORTABLE=1, which keeps to plain OpenCL C 1.2, and update the "
    "driver; if it still fails, file a bug report with the output of `tf-opencl verify --json`"
)


@dataclass
class Step:
    name: str
    ok: bool
    detail: str
    remedy: str = ""
    launches: int = 0
    seconds: float = 0.0

    def __str__(self) -> str:
        launches = f" [kernels: {self.launches}]" if self.launches else ""
        remedy = f"\n{'':22}Remedy: {self.remedy}." if self.remedy else ""
        verdict = "FAILED" if not self.ok else "note" if self.remedy else "ok"
        return f"{verdict:7}{self.name:15}{self.detail}{launches}{remedy}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_device_argument(parser)


def run(arguments: argparse.Namespace) -> Report:
    steps = []
    for step in _steps(arguments.device):
        print(step, flush=True)
        steps.append(step)
    failed = list(dict.fromkeys(step.name for step in steps if not step.ok))
    launches = sum(step.launches for step in steps)
    found = any(step.name == "driver" and step.ok for step in steps)
    data = {
        "ok": not failed,
        "steps": [asdict(step) for step in steps],
        "launches": launches,
        "devices": devices.describe_all() if found else [],
        "left_out": _native.skipped_devices() if found else [],
        "stepped_aside": shims.stepped_aside(),
        "system": _system(),
    }
    success = f"/OPENCL:{arguments.device} works: {launches} kernels gave the CPU's answers."
    return Report(data, f"Failed: {', '.join(failed)}." if failed else success, not failed)


def _steps(index: int) -> Iterator[Step]:
    for stage in (
        lambda: [_settings()],
        lambda: _loader_and_driver(index),
        lambda: [*_clash(), _plugin()],
    ):
        yield from (steps := stage())
        if not steps[-1].ok:
            return
    yield (keras := _keras())
    yield from _shims()
    from tf_opencl import self_checks

    for name, check in self_checks.CHECKS.items():
        if name != "training" or not keras.remedy:
            yield _compute(name, check, index)


def _settings() -> Step:
    try:
        _native.check_settings()
    except ValueError as error:
        return Step("settings", False, str(error), "correct or unset it")
    names = sorted(name for name in os.environ if name.startswith("TF_OPENCL_"))
    return Step("settings", True, " ".join(f"{n}={os.environ[n]}" for n in names) or "defaults")


def _loader_and_driver(index: int) -> list[Step]:
    has_loader = Step("loader", True, "OpenCL is installed")
    try:
        device = chosen_device(index)
    except diagnosis.NoDeviceError as error:
        if error.findings[0].kind == "no-loader":
            return _explain("loader", error.findings)
        return [has_loader, *_explain("driver", error.findings)]
    except ValueError as error:
        remedy = "choose another device, or unset TF_OPENCL_VISIBLE_DEVICES"
        return [has_loader, Step("driver", False, str(error), remedy)]
    detail = f"{device.name}, {device.platform} {device.driver_version}"
    has_driver = Step("driver", True, detail + ("" if device.is_gpu else " (not a GPU)"))
    has_gpu = any(found.is_gpu for found in _native.devices())
    unused = [] if has_gpu else diagnosis.why_no_gpu(diagnosis.Machine())
    doubles = _explain("float64", diagnosis.why_no_doubles(_native.devices()), ok=True)
    return [has_loader, has_driver, *_explain("GPU", unused, ok=True), *doubles]


def _explain(name: str, findings: list[diagnosis.Finding], ok: bool = False) -> list[Step]:
    return [Step(name, ok, finding.cause, finding.remedy) for finding in findings]


def _clash() -> list[Step]:
    installed = _versions(_TENSORFLOWS)
    if len(installed) < 2:
        return []
    listed = " and ".join(f"{name} {version}" for name, version in installed.items())
    remedy = (
        f"run `pip uninstall {' '.join(installed)}`, and then "
        f"`pip install 'tensorflow=={compatibility.TENSORFLOW}.*'`"
    )
    detail = f"{listed} are installed together, and one has overwritten the other's files"
    return [Step("packages", True, detail, remedy)]


def _keras() -> Step:
    try:
        version = importlib.import_module("keras").__version__
    except (ImportError, AttributeError) as error:
        version = f"can't be imported ({error})"
    if version.startswith("3."):
        return Step("Keras", True, version)
    remedy = "if your programs use Keras 3, run `pip install 'keras>=3.12'`"
    return Step("Keras", True, f"{version}, so training is not checked", remedy)


def _shims() -> list[Step]:
    steps = []
    for name, cause in shims.stepped_aside().items():
        gain = "for full speed" if name.startswith("speed.") else "if Keras misbehaves"
        remedy = f"{gain}, use Keras {compatibility.KERAS} with TensorFlow as its backend"
        steps.append(Step("shims", True, f"{name} stepped aside. {cause}", remedy))
    return steps or [Step("shims", True, "all in force")]


def _plugin() -> Step:
    try:
        load_plugin()
    except RuntimeError as error:
        return Step("plug-in", False, str(error))
    import tensorflow as tf

    return Step("plug-in", True, f"loaded into TensorFlow {tf.__version__}")


def _compute(name: str, check: Callable[[int], str], index: int) -> Step:
    start, launches = time.perf_counter(), _native.counters(index)["launches"]
    try:
        step = Step(name, True, check(index))
    except Exception as error:  # Whatever a driver does, the remaining checks should be seen.
        step = Step(name, False, str(error).strip(), _WRONG_ANSWER)
    step.launches = _native.counters(index)["launches"] - launches
    step.seconds = round(time.perf_counter() - start, 3)
    return step


def _versions(packages: Iterable[str]) -> dict[str, str]:
    return {name: d.version for name in packages for d in metadata.distributions(name=name)}


def _system() -> dict[str, Any]:
    machine = diagnosis.Machine()
    return {
        "tf_opencl": tf_opencl.__version__,
        "python": platform.python_version(),
        "platform": platform.platform(),
        "packages": _versions(_PACKAGES),
        "gpu_vendors": machine.gpu_vendors(),
        "drivers": {str(file): library for file, library in machine.drivers().items()},
        "environment": {k: v for k, v in os.environ.items() if k.startswith(_VARIABLES)},
    }
