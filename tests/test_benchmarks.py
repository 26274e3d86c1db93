"""The commands `bench`, `tune` and `race`, and the tuning tables. Nothing here depends on speed."""

import dataclasses
import json
import math

import numpy as np
import pytest

from tf_opencl import _native, cli, tuning_tables
from tf_opencl.benchmarks import measure, opencl, ops, suites, tuner
from tf_opencl.benchmarks.attention import Attention
from tf_opencl.benchmarks.cases import Add, Convolution, MatMul, Sum
from tf_opencl.benchmarks.race import field, jobs

FLOAT32 = measure.PRECISIONS["float32"]
CASE = MatMul(96, 80, 640)


@pytest.fixture(autouse=True)
def own_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(_native, "cache_dir", lambda: str(tmp_path))
    yield
    monkeypatch.undo()
    tuning_tables.install()


def command(capsys, *arguments, status=0):
    assert cli.main([*arguments, "--json"]) == status
    return json.loads(capsys.readouterr().out)


def launches(case):
    program = opencl.record(case, FLOAT32).compile(0, allow_tf32=False)
    output = opencl.Output.on(0, (1, case.m, case.n), "float32")
    before = _native.counters()["launches"]
    program.enqueue([*opencl.OpenCL(0).inputs(case, FLOAT32), output.array])
    assert measure.error_of(output.read(), case, FLOAT32) < FLOAT32.tolerance
    return _native.counters()["launches"] - before


def test_bench_reports_a_checked_time(capsys):
    report = command(
        capsys, "bench", "96x80x640", "--alone", "--precision=float32", "--seconds=.01"
    )
    (row,) = report["suites"][0]["cases"]
    assert (row["case"], row["flops"]) == ("matmul 96x80x640 NN", 2 * 96 * 80 * 640)
    assert row["runs"]["tf_opencl"]["right"]
    assert report["suites"][0]["seconds"] == row["runs"]["tf_opencl"]["seconds"] > 0


def test_bench_of_single_ops_checks_each_against_the_cpu(capsys, monkeypatch):
    arguments = "bench", "ops", "top_k", "cumsum", "--alone", "--seconds=.01"
    rows = command(capsys, *arguments)["ops"]
    assert list(rows) == ["top_k", "cumsum"]
    assert all(row["right"] and row["seconds"] > 0 for row in rows.values())

    def differs(tf, x):
        return x * (1 + ("CPU" in x.device))

    monkeypatch.setitem(ops.OPS, "cumsum", dataclasses.replace(ops.OPS["cumsum"], checked=differs))
    assert not command(capsys, *arguments, status=1)["ops"]["cumsum"]["right"]
    assert "top_k" in command(capsys, "bench", "ops", "resnet50", status=1)["error"]


@pytest.mark.slow
def test_bench_of_a_language_model_counts_the_weights_that_it_reads(capsys):
    assert cli.main(["bench", "llama", "bfloat16", "int8", "--seconds", "0.01", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)["llama"]
    assert 1.9 < rows["bfloat16"]["bytes_read"] / rows["int8"]["bytes_read"] < 2
    assert all(row["peak_bytes"] >= row["bytes_held"] > row["bytes_read"] for row in rows.values())


def test_bench_fails_on_a_wrong_result(capsys, monkeypatch):
    monkeypatch.setattr(MatMul, "element", lambda *_: 1.0)
    assert cli.main(["bench", "96x80x648", "--alone", "--precision=float32", "--seconds=.01"]) == 1
    assert "WRONG: tf_opencl" in capsys.readouterr().out


@pytest.mark.slow
def test_bench_beside_clblast(capsys):
    report = command(capsys, "bench", "96x80x64:TN", "--precision=float32", "--seconds=.01")
    if "CLBlast" in report["absent"]:
        pytest.skip(report["absent"]["CLBlast"])
    assert report["suites"][0]["cases"][0]["runs"]["CLBlast"]["right"]
    assert report["suites"][0]["relative_speed"]["CLBlast"] > 0


@pytest.mark.parametrize("name", ["resnet", "8x8", "8x0x8", "8x8x8:XY"])
def test_an_unknown_suite_is_explained(capsys, name):
    assert "resnet50" in command(capsys, "bench", name, status=1)["error"]


@pytest.mark.parametrize(
    "case",
    [
        Attention(2, 16, 8),
        Sum(30, 20, 0),
        Add(100),
        *(
            Convolution((2, 9, 8, 4), 4, (3, 3), 2, 1, direction, depthwise=True)
            for direction in ("forward", "input", "filter")
        ),
    ],
    ids=str,
)
def test_cases_agree_with_their_references(case):
    result = opencl.OpenCL(0).measure(case, FLOAT32, budget=0.001).result
    assert measure.error_of(result, case, FLOAT32) < FLOAT32.tolerance
    assert measure.error_of(np.full_like(result, np.nan), case, FLOAT32) == math.inf


def test_suites_have_their_models_layers():
    def forward(suite):
        return sum(count for case, count in suite.items() if case.direction == "forward")

    assert (forward(suites.resnet50()), forward(suites.mobilenet_v2())) == (53, 52)


def test_a_tuned_tiling_is_saved_and_used(capsys, monkeypatch):
    ((key, names),) = opencl.record(CASE, FLOAT32).tilings(0, allow_tf32=False)
    # A second launch shows that k is split, so favour the other way than the default.
    default = launches(CASE)
    favourite = next(name for name in names if name.endswith("/1") == (default == 2))
    monkeypatch.setattr(
        tuner,
        "search",
        lambda *_: tuner.Findings([key], 2.0, tilings={favourite: 1.0, names[0]: 2.0}),
    )
    report = command(capsys, "tune", "96x80x640", "--precision=float32")
    path = tuning_tables.users_path(_native.devices()[0])
    assert (report["table"], tuning_tables.read(path)) == (str(path), {key: favourite})
    tuning_tables.install()
    assert launches(CASE) == 3 - default

    _native.set_tuning_table(0, {key: "portable 3x5x7 1x1 s2 /999"})
    assert launches(CASE) == default


def test_the_tuner_rejects_wrong_numbers(monkeypatch):
    ((_, names),) = opencl.record(CASE, FLOAT32).tilings(0, allow_tf32=False)
    stock = tuner._Trial.compile

    def spoil_the_second(trial, tiling):
        if tiling != names[1]:
            return stock(trial, tiling)
        return opencl.record(CASE, FLOAT32).scale(1.01).compile(0, allow_tf32=False)

    monkeypatch.setattr(tuner._Trial, "compile", spoil_the_second)
    findings = tuner.search(opencl.OpenCL(0), CASE, FLOAT32, most=2)
    assert list(findings.tilings) == names[:1]
    assert findings.rejected == {names[1]: "its numbers are wrong"}


def test_the_tuner_keeps_to_its_budget(capsys):
    assert command(capsys, "tune", "lstm", "--seconds=1e-9")["untried"] >= 5


@pytest.mark.parametrize("text", ["{", "[]", '{"version": 0, "tilings": {"a": "b"}}'])
def test_a_damaged_or_old_table_is_ignored(tmp_path, text):
    path = tmp_path / "table.json"
    path.write_text(text)
    with pytest.warns(RuntimeWarning, match="tf-opencl tune"):
        assert tuning_tables.read(path) == {}


def test_the_tuner_keeps_a_table_that_it_cannot_read(capsys, tmp_path):
    path, texts = tmp_path / "table.json", ['{"version": 1, "tilings": {"a": "b",}}', "notes"]
    for text in texts:
        path.write_text(text)
        with pytest.warns(RuntimeWarning, match="not plain JSON.*It is now"):
            command(capsys, "tune", "lstm", "--seconds=1e-9", f"--output={path}")
        assert tuning_tables.read(path) == {}
    assert [kept.read_text() for kept in sorted(tmp_path.glob("table.json.old*"))] == texts


def test_shipped_tables_are_current():
    paths = list(tuning_tables.SHIPPED.glob("tuning-*.json"))
    assert paths
    assert all(tuning_tables.read(path) for path in paths)


def test_race_names_its_models(capsys):
    assert "lenet" in command(capsys, "race", "alexnet", status=1)["error"]


@pytest.mark.slow
def test_race(capsys):
    report = command(capsys, "race", "lenet", "--stacks", "opencl", "cpu", "--seconds=.2")
    rates = [report["models"]["lenet"][stack]["rate"] for stack in ("opencl", "cpu")]
    assert report["worst_share"] == pytest.approx(rates[0] / rates[1])
    assert report["checks"]["lenet"]["right"]


@pytest.mark.slow
@pytest.mark.parametrize("job", [job for job in jobs.JOBS if job not in jobs.GROUPS["cudnn"]])
def test_each_raced_job_gives_the_results_of_the_cpu(capsys, job):
    assert command(capsys, "race", job, "--check-only")["checks"][job]["right"]


@pytest.mark.slow
def test_a_cold_race_leaves_the_users_cache_alone(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("TF_OPENCL_CACHE_DIR", str(tmp_path))
    options = "--stacks", "opencl", "cpu", "--small", "--no-check", "--seconds=.1", "--cold=1"
    report = command(capsys, "race", "tabular", *options)
    assert all(cell["first_step"] > 0 for cell in report["models"]["tabular"].values())
    assert not any(tmp_path.iterdir())


def test_a_cold_race_needs_its_cores(capsys):
    assert "--cold must be from 1" in command(capsys, "race", "--cold=9999", status=1)["error"]


def test_a_race_reports_a_cell_that_fails(capsys, monkeypatch):
    monkeypatch.setenv("TF_OPENCL_FUSION", "maybe")
    report = command(capsys, "race", "tabular", "--stacks", "opencl", "--no-check", status=1)
    assert "TF_OPENCL_FUSION is 'maybe'" in report["models"]["tabular"]["opencl"]["error"]


@pytest.mark.parametrize(
    ("ours", "stock", "right"),
    [
        ([1, 2.001], [1, 2], True),
        ([1, 3], [1, 2], False),
        ([math.nan], [1], False),
        ([0], [0], False),
    ],
)
def test_the_check_of_a_race(ours, stock, right):
    results = ({"dtype": "float32", "arrays": {"change": array}} for array in (ours, stock))
    assert field.compare(*results)["right"] == right


def test_the_sweep_puts_the_worst_op_first(capsys):
    report = command(
        capsys, "bench", "ops", "Ab?", "GatherV2", "AssignAdd", "--sweep", "--seconds=.01"
    )
    skipped, worse, better = report["ops"].values()
    assert "reference" in skipped["skipped"] and 0 < worse["share"] <= better["share"]
    assert "Absent" in command(capsys, "bench", "ops", "Absent", "--sweep", status=1)["error"]


@pytest.mark.slow
def test_the_sweep_can_call_nearly_every_op(capsys):
    rows = command(capsys, "bench", "ops", "--sweep", "--seconds=.001")["ops"]
    without_recipe = [name for name, row in rows.items() if row.get("skipped") == "no recipe"]
    assert [name for name in without_recipe if not name.startswith("CudnnRNN")] == []
