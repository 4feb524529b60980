import datetime
import json

import pytest

import fairwarp

SITES = fairwarp.EXAMPLE_SITES


@pytest.mark.parametrize(
    ("site", "view", "options", "flags"),
    [
        ("delftblue", "squeue", {"start": True, "user": ["u4", "u9"]}, ["--start", "-uu4,u9"]),
        ("delftblue", "sprio", {}, []),
        ("delftblue", "sshare", {}, []),
        ("delftblue", "sinfo", {}, []),
        ("delftblue", "availability", {}, []),
        ("delftblue", "forecast", {}, []),
        ("delftblue", "sbatch", {"nodes": 2, "time": 10}, ["--test-only", "-N2", "-t10"]),
        ("nesi", "projects", {}, []),
        ("gsi", "bqueues", {}, []),
        ("atlas", "showq", {}, []),
        ("atlas", "diagnose", {"priority": True}, ["-p"]),
    ],
)
def test_a_view_is_the_commands(site, view, options, flags, command):
    table = getattr(fairwarp.Site(SITES / site), view)(**options)
    rows = json.loads(command(view, "--site", SITES / site, "--json", *flags).stdout)
    assert rows
    assert list(table) == list(rows[0])
    for name, column in table.items():
        cells = [None if each != each else each for each in column.tolist()]
        assert cells == [row[name] for row in rows]


def test_explain_and_refusals():
    site = fairwarp.Site(SITES / "delftblue")
    lines = site.explain(1018)
    assert lines["value"][lines["topic"] == "reason"].tolist() == ["JobHeldUser"]
    assert site.sbatch(nodes=9999)["accepted"].tolist() == [0]
    assert site.squeue(user="nobody") == {}
    with pytest.raises(fairwarp.InputError, match="99999"):
        site.explain(99999)
    with pytest.warns(fairwarp.Notice, match="^There is no history"):
        fairwarp.forecast(site=SITES / "delftblue")


@pytest.mark.parametrize("progress", [False, True])
def test_a_sweep_is_the_commands(trace, progress, command, assert_is_csv, tmp_path):
    flags = ["--policy=easy", "--vary=load=1,1.2", "--repeat=2", "--jitter=90s", "--csv"]
    printed = command("sweep", trace, *flags, "--out", tmp_path).stdout
    jitter = datetime.timedelta(seconds=90)
    swept = fairwarp.sweep(
        trace, policy="easy", vary={"load": [1, 1.2]}, repeat=2, jitter=jitter, progress=progress
    )
    assert_is_csv(swept.table, printed)
    assert swept.report == (tmp_path / "report.html").read_text()
    with pytest.raises(fairwarp.InputError, match=r"^[^\r\n]*wiat[^\r\n]*$"):
        fairwarp.sweep(trace, policy="easy", vary={"order": ["wiat"]}, progress=progress)


def test_tune_and_compare(trace, command, tmp_path):
    options = {
        "policy": "easy",
        "order": "wait - a * limit",
        "minimize": "mean_wait_s",
        "trials": 6,
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    printed = command("tune", trace, *flags, "--vary=a=0..9", "--json", "--out", tmp_path / "t")
    tuned = fairwarp.tune(trace, vary={"a": "0..9"}, **options)
    assert tuned.summary == json.loads(printed.stdout)

    runs = [fairwarp.simulate(trace, policy=name, out=tmp_path / name) for name in ("fcfs", "easy")]
    table = fairwarp.compare(tmp_path / "fcfs", tmp_path / "easy").table
    waits = table["value"][table["measure"] == "mean_wait_s"]
    assert waits[:2].tolist() == [round(run.summary["mean_wait_s"]) for run in runs]


def test_the_script_is_the_command(command):
    assert command("--version").stdout == f"fairwarp {fairwarp.__version__}\n"
    assert "no subcommand" in command("simulat", status=2).stderr
