"""Tells apart the reasons for which a machine shows no OpenCL device."""

import ctypes
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tf_opencl import _native
from tf_opencl.errors import UnavailableError

_LOADER = "libOpenCL.so.1"
_DRIVERS = {
    "AMD": "for the AMD GPU, install ROCm's `rocm-opencl-runtime`, or `mesa-opencl-icd` and set "
    "RUSTICL_ENABLE=radeonsi",
    "Intel": "for the Intel GPU, install `intel-opencl-icd` (for one older than Tiger Lake, "
    "`intel-opencl-icd-legacy1` where that exists), or `mesa-opencl-icd` and set "
    "RUSTICL_ENABLE=iris; for an Arc card, also switch on Resizable BAR in the firmware",
    "NVIDIA": "for the NVIDIA GPU, install NVIDIA's driver with its OpenCL part "
    "(`nvidia-opencl-icd` on Debian); in a container, write `libnvidia-opencl.so.1` into "
    "/etc/OpenCL/vendors/nvidia.icd",
    "Mali": "for the Mali GPU, install the board's own `libmali`, or `mesa-opencl-icd` and set "
    "RUSTICL_ENABLE=panfrost",
    "Adreno": "for the Adreno GPU, install the board's own driver, or `mesa-opencl-icd` and set "
    "RUSTICL_ENABLE=freedreno",
    "Apple": "for Apple's GPU, install Mesa's OpenCL package and set RUSTICL_ENABLE=asahi",
}
_CPU_DRIVER = "to run on the CPU, install `pocl-opencl-icd`, or this package with its `[cpu]` extra"
_PCI_VENDORS = {"0x1002": "AMD", "0x8086": "Intel", "0x10de": "NVIDIA"}
_PCI_DISPLAY_CLASS = "0x03"
# A GPU within a system on a chip is not on PCI, and is known by its kernel driver.
_PLATFORM_DRIVERS = {
    "Mali": ("panfrost", "panthor", "mali"),
    "Adreno": ("adreno", "kgsl-3d"),
    "Apple": ("asahi",),
}
_NODES = ("dev/dri/renderD*", "dev/kfd", "dev/nvidiactl", "dev/mali[0-9]*", "dev/kgsl-3d*")
_RUSTICL_DRIVERS = {
    "AMD": "radeonsi",
    "Intel": "iris",
    "NVIDIA": "nouveau",
    "Mali": "panfrost",
    "Adreno": "freedreno",
    "Apple": "asahi",
}


@dataclass(frozen=True)
class Finding:
    kind: str
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.cause}. Remedy: {self.remedy}."


class NoDeviceError(UnavailableError):
    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(" ".join(["No OpenCL device was found.", *map(str, findings)]))
        self.findings = findings


@dataclass(frozen=True)
class Machine:
    """The places where Linux shows its GPUs and their drivers."""

    root: Path = Path("/")
    loader: str = field(
        default_factory=lambda: os.path.expanduser(os.environ.get("TF_OPENCL_LIBRARY") or _LOADER)
    )

    def gpu_vendors(self) -> list[str]:
        cards = self.root.glob("sys/bus/pci/devices/*")
        ids = {_text(c / "vendor") for c in cards if _text(c / "class")[:4] == _PCI_DISPLAY_CLASS}
        bound = {
            link.resolve().name for link in self.root.glob("sys/bus/platform/devices/*/driver")
        }
        return [vendor for pci_id, vendor in _PCI_VENDORS.items() if pci_id in ids] + [
            make for make, drivers in _PLATFORM_DRIVERS.items() if bound.intersection(drivers)
        ]

    def gpu_remedies(self) -> list[str]:
        return [_DRIVERS[vendor] for vendor in self.gpu_vendors()]

    def driver_folder(self) -> Path:
        return Path(os.environ.get("OCL_ICD_VENDORS") or self.root / "etc/OpenCL/vendors")

    def drivers(self) -> dict[Path, str]:
        """The library that each driver file names."""
        place = self.driver_folder()
        if place.suffix == ".icd":
            files = [self.root / "etc/OpenCL/vendors" / place]
        elif place.is_file():
            return {place: str(place)}
        else:
            files = sorted(place.glob("*.icd"))
        return {file: _text(file) for file in files if file.exists()}

    def nodes(self) -> list[Path]:
        """The files through which drivers reach GPUs."""
        return [node for pattern in _NODES for node in sorted(self.root.glob(pattern))]


def require_devices() -> list[_native.DeviceInfo]:
    """Returns the OpenCL devices. Raises NoDeviceError if there is none."""
    try:
        devices, complaints = _native.devices(), _native.skipped_devices()
    except RuntimeError as error:
        devices, complaints = [], [str(error)]
    if not devices:
        findings = diagnose(Machine())
        if findings[0].kind != "no-loader":
            findings = [Finding("refused", c, "update the driver") for c in complaints] + findings
        raise NoDeviceError(findings)
    return devices


def diagnose(machine: Machine) -> list[Finding]:
    """Why there is no device. Never empty."""
    install = "; ".join([*machine.gpu_remedies(), _CPU_DRIVER])
    if error := _load_error(machine.loader):
        remedy = f"install `ocl-icd-libopencl1`; then, {install}"
        if os.environ.get("TF_OPENCL_LIBRARY"):
            remedy = "correct or unset TF_OPENCL_LIBRARY"
        return [Finding("no-loader", f"There is no OpenCL loader ({error})", remedy)]
    if (chosen := os.environ.get("TF_OPENCL_VISIBLE_DEVICES")) is not None:
        cause = f"TF_OPENCL_VISIBLE_DEVICES is {chosen!r}, which selects none"
        return [Finding("hidden", cause, "unset it, and see `tf-opencl devices`")]
    if not machine.drivers():
        return [Finding("no-driver", f"{machine.driver_folder()} names no driver", install)]
    cause = "The installed drivers support none of this machine's hardware"
    return _obstacles(machine) or [Finding("no-hardware", cause, install)]


def why_no_gpu(machine: Machine) -> list[Finding]:
    """Why only a CPU runtime offers a device. Empty if the machine has no GPU."""
    if not (vendors := machine.gpu_vendors()):
        return []
    cause = f"No driver offers this machine's {' or '.join(vendors)} GPU"
    return [*_obstacles(machine), Finding("no-driver", cause, "; ".join(machine.gpu_remedies()))]


def why_no_doubles(devices: Sequence[_native.DeviceInfo]) -> list[Finding]:
    """Why float64 runs elsewhere. TensorFlow has one set of kernels for all our devices."""
    findings = []
    able = [str(index) for index, device in enumerate(devices) if device.has_fp64]
    unable = [str(index) for index, device in enumerate(devices) if not device.has_fp64]
    for device in (device for device in devices if not device.has_fp64):
        remedies = ["set RUSTICL_FEATURES=fp64"] * (device.platform == "rusticl")
        if able and not devices[0].has_fp64:
            remedies.append(f"put it last with TF_OPENCL_VISIBLE_DEVICES={','.join(able + unable)}")
        place = devices[0].name if devices[0].has_fp64 else "the CPU"
        cause = f"{device.name} offers no doubles, so its float64 ops run on {place}"
        findings.append(Finding("no-doubles", cause, ", or ".join(remedies) or "use float32"))
    return findings


def _obstacles(machine: Machine) -> list[Finding]:
    """What keeps installed drivers from offering their devices."""
    findings = []
    drivers = machine.drivers()
    for file, library in drivers.items():
        if error := _load_error(library):
            cause = f"The driver that {file} names fails to load: {error}"
            findings.append(Finding("broken-driver", cause, "reinstall it, or delete that file"))
    if machine.gpu_vendors() and not machine.nodes():
        cause = "There is a GPU, but /dev has no file for it"
        remedy = (
            "load the GPU's kernel module; give a container `--device /dev/dri`, or `--gpus all` "
            "for NVIDIA"
        )
        findings.append(Finding("no-node", cause, remedy))
    if forbidden := [node for node in machine.nodes() if not os.access(node, os.R_OK | os.W_OK)]:
        cause = f"You have no permission to use {', '.join(map(str, forbidden))}"
        remedy = "run `sudo usermod -aG render,video $USER` and log in again"
        findings.append(Finding("no-permission", cause, remedy))
    has_rusticl = any("rusticl" in library.lower() for library in drivers.values())
    if has_rusticl and not os.environ.get("RUSTICL_ENABLE"):
        cause = "Mesa's Rusticl is installed but not enabled"
        # Not llvmpipe, which cuts long loops short.
        remedy = f"set RUSTICL_ENABLE to your GPU's Mesa driver, such as panfrost; {_CPU_DRIVER}"
        if names := ",".join(_RUSTICL_DRIVERS[vendor] for vendor in machine.gpu_vendors()):
            remedy = f"set RUSTICL_ENABLE={names}"
        findings.append(Finding("rusticl-disabled", cause, remedy))
    return findings


def _load_error(library: str) -> str | None:
    if not library:
        return "the file is empty or unreadable"
    try:
        ctypes.CDLL(library)
    except OSError as error:
        return str(error)
    return None


def _text(file: Path) -> str:
    try:
        return file.read_text(errors="replace").strip()
    except OSError:
        return ""
