"""`tf-opencl report`."""

import json
import socket
import sys

import pytest

from tf_opencl import cli, tuning_tables
from tf_opencl.commands.report import without_paths


def test_only_the_systems_paths_are_kept(monkeypatch):
    monkeypatch.setenv("HOME", "/home/Ada King")
    kept = ["/OPENCL:0", "/job:localhost/replica:0/task:0", "/etc/OpenCL/vendors/a.icd", "GB/s"]
    assert without_paths(kept) == kept
    private = {"/srv/ada/a.icd": "in '/home/Ada King/x.py', DIR=~/cache /home/Ada King"}
    assert without_paths(private) == {"PATH": "in 'PATH', DIR=PATH PATH"}


def test_a_crash_is_reported(tmp_path, monkeypatch):
    crasher = tmp_path / "python"
    crasher.write_text('#!/bin/sh\necho "fault in $0" >&2\nkill -SEGV $$\n')
    crasher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(crasher))
    assert cli.main(["report", f"--output={tmp_path / 'report.json'}"]) == 1
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["verify"] == {"status": -11, "last_words": "fault in PATH\n"}


@pytest.mark.slow
def test_a_whole_report(command, tmp_path, monkeypatch):
    monkeypatch.setenv("TF_OPENCL_CACHE_DIR", str(tmp_path / "cache"))
    command("report", "--suite=96x80x64", "--seconds=2", "--output", tmp_path / "report.json")
    text = (tmp_path / "report.json").read_text()
    assert str(tmp_path) not in text and f'"{socket.gethostname()}"' not in text
    report = json.loads(text)
    assert report["verify"]["result"]["ok"] and report["bench"]["result"]["suites"]
    assert report["tuning_table"]["version"] == tuning_tables.VERSION
