"""Each reason for having no device is told apart, on machines made of a few files."""

import os
from types import SimpleNamespace

import pytest

from tf_opencl.diagnosis import Machine, diagnose, why_no_doubles, why_no_gpu

LOADS = "libm.so.6"
AMD_CARD = {"sys/bus/pci/devices/0/class": "0x030000", "sys/bus/pci/devices/0/vendor": "0x1002"}
NODE = {"dev/dri/renderD128": ""}
INTEL_DISK = {"sys/bus/pci/devices/1/class": "0x010802", "sys/bus/pci/devices/1/vendor": "0x8086"}


@pytest.fixture
def findings(tmp_path, monkeypatch):
    settings = ("TF_OPENCL_LIBRARY", "TF_OPENCL_VISIBLE_DEVICES")
    for name in ("OCL_ICD_VENDORS", "RUSTICL_ENABLE", *settings):
        monkeypatch.delenv(name, raising=False)

    def on_machine(files, loader=LOADS, hardware=AMD_CARD | NODE, ask=diagnose):
        for name, text in (hardware | INTEL_DISK | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        return {finding.kind: str(finding) for finding in ask(Machine(tmp_path, loader))}

    return on_machine


def test_no_loader(findings):
    assert "ocl-icd-libopencl1" in findings({}, loader="libnothing.so")["no-loader"]


def test_no_driver_names_the_one_for_the_card(findings):
    message = findings({})["no-driver"]
    assert "rocm-opencl-runtime" in message and "intel-opencl-icd" not in message


def test_intels_remedy_covers_old_chips_and_arc(findings):
    card = AMD_CARD | {"sys/bus/pci/devices/0/vendor": "0x8086"}
    message = findings({}, hardware=card | NODE)["no-driver"]
    assert "intel-opencl-icd-legacy1" in message and "Resizable BAR" in message


@pytest.mark.parametrize("library", ["libnothing.so", ""])
def test_a_driver_that_fails_to_load(findings, library):
    assert "a.icd" in findings({"etc/OpenCL/vendors/a.icd": library})["broken-driver"]


def test_no_permission(findings, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    found = findings({"etc/OpenCL/vendors/a.icd": LOADS, "dev/kfd": ""})
    assert list(found) == ["no-permission"]
    assert all(word in found["no-permission"] for word in ("kfd", "renderD128", "usermod"))


def test_a_container_that_was_not_given_the_card(findings):
    found = findings({"etc/OpenCL/vendors/a.icd": LOADS}, hardware=AMD_CARD)
    assert list(found) == ["no-node"] and "--device /dev/dri" in found["no-node"]


def test_a_cpu_runtime_does_not_hide_why_the_card_is_unused(findings):
    files = {"etc/OpenCL/vendors/a.icd": "libnothing.so"}
    assert findings(files, hardware={}, ask=why_no_gpu) == {}
    found = findings(files, ask=why_no_gpu)
    assert "a.icd" in found["broken-driver"] and "rocm-opencl-runtime" in found["no-driver"]


def test_rusticl_not_enabled(findings):
    files = {"etc/OpenCL/vendors/rusticl.icd": "libRusticlOpenCL.so.1"}
    without_card = findings(files, hardware={})["rusticl-disabled"]
    assert "pocl-opencl-icd" in without_card and "llvmpipe" not in without_card
    assert "RUSTICL_ENABLE=radeonsi" in findings(files)["rusticl-disabled"]


@pytest.mark.parametrize(
    ("driver", "mesa"), [("panthor", "panfrost"), ("adreno", "freedreno"), ("asahi", "asahi")]
)
def test_a_gpu_that_is_not_on_pci(findings, tmp_path, driver, mesa):
    bus = tmp_path / "sys/bus/platform"
    for folder in f"drivers/{driver}", "devices/fb000000.gpu":
        (bus / folder).mkdir(parents=True)
    (bus / "devices/fb000000.gpu/driver").symlink_to(f"../../drivers/{driver}")
    assert f"RUSTICL_ENABLE={mesa}" in findings({}, hardware=NODE, ask=why_no_gpu)["no-driver"]


def test_a_device_without_doubles_is_named():
    card = SimpleNamespace(name="Radeon", platform="AMD APP", has_fp64=True)
    integrated = SimpleNamespace(name="Iris", platform="rusticl", has_fp64=False)
    assert why_no_doubles([card]) == []
    (finding,) = why_no_doubles([card, integrated])
    assert finding.cause == "Iris offers no doubles, so its float64 ops run on Radeon"
    assert finding.remedy == "set RUSTICL_FEATURES=fp64"
    (finding,) = why_no_doubles([integrated, card])
    assert finding.cause.endswith("run on the CPU")
    assert finding.remedy.endswith("TF_OPENCL_VISIBLE_DEVICES=1,0")


def test_all_devices_hidden(findings, monkeypatch):
    monkeypatch.setenv("TF_OPENCL_VISIBLE_DEVICES", "")
    assert list(findings({"etc/OpenCL/vendors/a.icd": LOADS})) == ["hidden"]


def test_drivers_for_other_hardware(findings):
    assert list(findings({"etc/OpenCL/vendors/a.icd": LOADS})) == ["no-hardware"]
