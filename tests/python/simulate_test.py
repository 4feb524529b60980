import json
import os
import pickle
import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest

import fairwarp

POLICIES = ["slurm", "tiers", "maui", "lsf", "fcfs", "easy", "conservative", "conservative-nodes"]
ORDERED = ["slurm", "fcfs", "easy", "conservative"]
THREE_JOBS = {"submit": [0, 10, 20], "run_time": [100, 50, 30], "procs": [3, 4, 1]}


def starts(run):
    return dict(zip(run.jobs["job_id"].tolist(), run.jobs["start"].tolist(), strict=True))


@pytest.mark.parametrize("policy", POLICIES)
def test_a_run_is_the_commands(policy, trace, command, assert_is_csv, tmp_path):
    command("simulate", trace, "--policy", policy, "--load=1.1", "--out", tmp_path)
    run = fairwarp.simulate(trace, policy=policy, load=1.1)
    assert run.summary == json.loads((tmp_path / "summary.json").read_text())
    assert_is_csv(run.jobs, (tmp_path / "jobs.csv").read_text())
    assert run.report == (tmp_path / "report.html").read_text()


def test_a_site_with_settings_and_a_folder(site, command, tmp_path):
    rules = ["time_limit<=1h: time_limit=2h", "procs>64: time_limit=1d"]
    flags = [f"--rewrite={rule}" for rule in rules]
    command(
        "simulate", "--site", site, "--set=PriorityWeightAge=7", *flags, "--out", tmp_path / "a"
    )
    fairwarp.simulate(site=site, set={"PriorityWeightAge": 7}, rewrite=rules, out=tmp_path / "b")
    files = sorted(path.name for path in (tmp_path / "a").iterdir())
    assert "jobs.csv" in files
    for name in files:
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_pandas_takes_the_columns_without_a_copy(trace):
    jobs = fairwarp.simulate(trace, policy="easy").jobs
    assert np.shares_memory(pd.DataFrame(jobs, copy=False)["start"].to_numpy(), jobs["start"])


def test_a_run_shows_its_report_and_can_be_pickled(trace):
    run = fairwarp.simulate(trace, policy="easy")
    assert "Chart.js v3" in run.report
    assert run._repr_html_().count("<") == 2
    copy = pickle.loads(pickle.dumps(run))
    assert (copy.summary, starts(copy), copy.report) == (run.summary, starts(run), run.report)


@pytest.mark.parametrize("form", [dict, pd.DataFrame])
def test_a_workload_of_columns(form):
    for limit, third_start in [(80, 20), (81, 150)]:
        columns = form({**THREE_JOBS, "time_limit": [100, 50, limit]})
        run = fairwarp.simulate(columns, procs=4, policy="easy")
        assert starts(run) == {1: 0, 2: 100, 3: third_start}
        assert run.summary["inputs"] == ["columns"]


def test_columns_of_dates_fractions_and_missing_values():
    frame = pd.DataFrame(
        {
            "submit": pd.to_datetime([0, 10, 20], unit="s", utc=True) + pd.Timedelta(days=20000),
            "run_time": [100.2, 49.7, 30.0],
            "procs": pd.array([3, 4, 1], dtype="Int64"),
            "time_limit": pd.to_timedelta([100, 50, 81], unit="s"),
            "user": ["a,b", None, 'c"d'],
        }
    )
    jobs = fairwarp.simulate(frame, procs=4, policy="easy").jobs
    assert (jobs["start"] - 20000 * 86400).tolist() == [0, 100, 150]
    assert jobs["user"].tolist() == ["a,b", "unknown", 'c"d']


@pytest.mark.parametrize("name", ["time_limit", "TimeLimit", "Time limit"])
@pytest.mark.parametrize(
    "limit", [3600, 3599.6, pd.Timedelta("1h"), np.timedelta64(1, "h"), "1:00:00"]
)
def test_a_time_limit_is_the_same_in_any_spelling(name, limit):
    run = fairwarp.simulate({**THREE_JOBS, name: limit}, procs=4, policy="easy")
    assert run.jobs["time_limit"].tolist() == [3600] * 3


def test_a_named_index_is_a_column_and_unused_ones_are_told_of():
    frame = pd.DataFrame({**THREE_JOBS, "gpu": 1}, index=pd.Index([7, 8, 9], name="job_id"))
    with pytest.warns(fairwarp.Notice, match="does not use these columns: gpu$"):
        assert list(starts(fairwarp.simulate(frame, procs=4, policy="fcfs"))) == [7, 8, 9]


def test_a_schedule_keeps_its_gpus(site):
    run = fairwarp.simulate(site=site)
    again = fairwarp.simulate(run.jobs, site=site)
    assert again.jobs["gpus"].sum() == run.jobs["gpus"].sum() > 0


def test_dates_without_a_zone_are_on_the_given_clock():
    columns = {"submit": np.array(["2026-03-02T09:00"], "M8[ns]"), "run_time": 5, "procs": 1}
    run = fairwarp.simulate(columns, procs=1, timezone="Asia/Tokyo")
    assert run.jobs["submit"].tolist() == [1772409600]


def test_rows_that_cannot_run_are_told_of():
    with pytest.warns(fairwarp.Notice, match="1 of 3 records are skipped: 1 larger_than_machine"):
        fairwarp.simulate(THREE_JOBS, procs=3, policy="easy")


def test_a_schedule_is_a_workload(trace):
    run = fairwarp.simulate(trace, policy="easy")
    again = fairwarp.simulate(run.jobs, procs=run.summary["nodes"], policy="easy")
    assert starts(again) == starts(run)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({**THREE_JOBS, "procs": [1]}, r"one length.*procs \(1,\)"),
        ({"submit": [0], "procs": [1]}, "need submit, run_time"),
        ({**THREE_JOBS, "run_time": [1, 1, np.inf]}, "^row 2 of the columns"),
        ([], "names no file"),
        ([{"submit": 0}], "got a dict"),
        ({"submit": [0]}, "need submit, run_time"),
        ({**THREE_JOBS, "run_time": [1, -5, 1]}, "^row 1 of the columns: run_time is '-5'"),
    ],
)
def test_wrong_columns_are_named(columns, message):
    with pytest.raises(fairwarp.InputError, match=message):
        fairwarp.simulate(columns, procs=4)


def test_errors_and_notices_have_the_commands_words(trace, command):
    for name, value in [("order", "wiat"), ("load", "-1"), ("site", "absent")]:
        said = command("simulate", trace, f"--{name}={value}", status=2).stderr
        with pytest.raises(fairwarp.InputError) as raised:
            fairwarp.simulate(trace, **{name: value})
        assert said == f"fairwarp: {raised.value}\n"
    with pytest.raises(ValueError, match="--polcy"):
        fairwarp.simulate(trace, polcy="easy")
    with pytest.warns(fairwarp.Notice, match="--slurm-version has no effect") as heard:
        fairwarp.simulate(trace, policy="easy", slurm_version="24.11")
    assert heard[0].filename == __file__


@pytest.mark.parametrize("backend", ["cpu", "reference"])
@pytest.mark.parametrize("policy", ORDERED)
@pytest.mark.parametrize(
    ("formula", "function"),
    [
        ("wait / limit - nodes", lambda jobs: jobs["wait"] / jobs["limit"] - jobs["nodes"]),
        ("submit", lambda jobs: jobs["submit"]),
        ("-fairshare", lambda jobs: -jobs["fairshare"]),
    ],
)
def test_a_function_orders_as_its_formula(trace, backend, policy, formula, function):
    options = {"policy": policy, "backend": backend, "until": 60000}
    run = fairwarp.simulate(trace, order=function, **options)
    assert starts(run) == starts(fairwarp.simulate(trace, order=formula, **options))
    assert starts(run) != starts(fairwarp.simulate(trace, **options))


def test_a_function_sees_each_waiting_job_once_a_second():
    calls = []

    def favour_b(jobs):
        calls.append((jobs["now"][0], jobs["job_id"].tolist(), jobs["user"].tolist()))
        return jobs["user"] == "b"

    columns = {"submit": [0, 5, 5], "run_time": 10, "procs": 1, "user": ["a", "a", "b"]}
    run = fairwarp.simulate(columns, procs=1, policy="fcfs", order=favour_b)
    assert starts(run) == {1: 0, 3: 10, 2: 20}
    assert calls == [(5, [2, 3], ["a", "b"]), (10, [2, 3], ["a", "b"])]
    assert "order=python:favour_b" in run.summary["scenario"]


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda jobs: jobs["wait"] * np.nan, fairwarp.InputError, "gave nan for job"),
        (lambda jobs: 1, fairwarp.InputError, r"shape \(\)"),
        (lambda jobs: jobs["size"], KeyError, "size"),
    ],
)
def test_a_wrong_function_stops_the_run(trace, function, error, message):
    with pytest.raises(error, match=message):
        fairwarp.simulate(trace, policy="easy", order=function)


@pytest.mark.parametrize("threads", [1, 3])
def test_many_are_each_what_simulate_gives(trace, threads):
    orders, scenarios = [None, "-limit", "log(wait + 1) / nodes"], [{}, {"load": 2, "procs": 999}]
    many = fairwarp.simulate_many(
        trace, policy="easy", orders=orders, scenarios=scenarios, threads=threads
    )
    assert many == [
        fairwarp.simulate(trace, policy="easy", order=order, **scenario).summary
        for scenario in scenarios
        for order in orders
    ]


def test_many_name_the_one_that_is_wrong(trace):
    with pytest.raises(fairwarp.InputError, match="--order 'wiat'"):
        fairwarp.simulate_many(trace, policy="easy", orders=["wait", "wiat"])
    with pytest.raises(fairwarp.InputError, match="an `out` of its own"):
        fairwarp.simulate_many(trace, scenarios=[{"out": "same"}, {"out": "./same"}, {}])
    with pytest.raises(fairwarp.InputError, match="besides the function"):
        fairwarp.simulate(trace, order=len, set={"order": "nodes"})


@pytest.mark.parametrize(
    "call",
    [
        lambda trace, out, **slow: fairwarp.simulate(trace, out=out, **slow),
        lambda trace, out, **slow: fairwarp.simulate_many(trace, scenarios=[{"out": out}], **slow),
        lambda trace, out, **slow: fairwarp.sweep(trace, out=out, **slow),
    ],
)
def test_a_long_call_frees_the_interpreter_shows_progress_and_stops(call, tmp_path, capsys):
    """Each would take hours. It is interrupted by a thread that has seen its progress."""
    trace = fairwarp.generate(tmp_path, swf=True, nodes=64, jobs=20000, days=20, offered_load=5)

    def interrupt_on_progress():
        while " s]" not in capsys.readouterr().err:
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    # A process that a script starts in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_on_progress, daemon=True).start()
    with pytest.raises(KeyboardInterrupt) as kept_by_a_notebook:
        call(trace, tmp_path / "out", policy="conservative", backend="reference", progress=True)
    assert kept_by_a_notebook.tb
    assert not list(tmp_path.rglob("*.partial"))
    fairwarp.simulate(THREE_JOBS, procs=4, out=tmp_path / "out")
