"""The subcommands that print tables. Each runs in a process of its own, with the command's code."""

import contextlib
import dataclasses
import json
import os
import select
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from fairwarp.display import ProgressLine, framed
from fairwarp.errors import Error, InputError, warn_of
from fairwarp.flags import encoded, flags_of, text_of
from fairwarp.tables import Table, table_of_rows
from fairwarp.workloads import FileName, Workload, workload_arguments

_COMMAND = Path(__file__).parent / "bin" / "fairwarp"
_BAD_INPUT = 2
_MESSAGE = "fairwarp: "
_ERASE_LINE = "\r\x1b[K"


@dataclasses.dataclass(frozen=True)
class Sweep:
    """The outcome of a sweep or a comparison. A notebook shows it as its report."""

    table: Table
    """A row for each scenario, group of jobs and measure, as in sweep.csv."""
    report: str = dataclasses.field(repr=False)
    """The text of report.html."""

    def _repr_html_(self) -> str:
        return framed(self.report)


@dataclasses.dataclass(frozen=True)
class Tuning:
    """The outcome of a search. A notebook shows it as its report."""

    summary: dict[str, Any]
    """What `fairwarp tune --json` prints: the winner, the advice, and the lines for slurm.conf."""
    report: str = dataclasses.field(repr=False)
    """The text of report.html."""

    def _repr_html_(self) -> str:
        return framed(self.report)


def sweep(workload: Workload = None, *, out: FileName | None = None, **options: Any) -> Sweep:
    """Replay a workload under many scenarios, as `fairwarp sweep` does.

        fairwarp.sweep("trace.swf.gz", policy="easy", vary={"load": [1, 1.2]}, repeat=5)

    With `out` the runs are kept in that folder, and an interrupted sweep goes on from them.
    """
    rows, report = _run_for_report("sweep", workload, out, options)
    return Sweep(table_of_rows(rows), report)


def tune(workload: Workload = None, *, out: FileName | None = None, **options: Any) -> Tuning:
    """Search for the settings that best meet a goal, as `fairwarp tune` does.

        fairwarp.tune(site="site", vary={"PriorityWeightAge": "0..10000"}, minimize="mean_wait_s")

    With `out` the trials are kept in that folder, and an interrupted search goes on from them.
    """
    return Tuning(*_run_for_report("tune", workload, out, options))


def compare(*folders: FileName, out: FileName | None = None, **options: Any) -> Sweep:
    """Set runs that were saved with `out` beside the first, as `fairwarp compare` does."""
    rows, report = _run_for_report("compare", folders, out, options)
    return Sweep(table_of_rows(rows), report)


def forecast(workload: Workload = None, **options: Any) -> Table:
    """Give each waiting job a likely start and a range, as `fairwarp forecast` does."""
    with workload_arguments(workload, options) as files:
        return _table("forecast", files, options)


def generate(out: FileName, **options: Any) -> Path:
    """Make a synthetic site in a folder, as `fairwarp generate` does.

    Returns the folder, or with `swf=True` the trace in it.
    """
    _run("generate", [], {"out": out, **options})
    return Path(out, "workload.swf") if options.get("swf") else Path(out)


class Site:
    """The views of a captured folder, or with None of the live cluster.

    Each method gives the table of the subcommand that has its name. The options that are given here
    hold for all of them.
    """

    def __init__(self, folder: FileName | None, **options: Any) -> None:
        self._options = {"site": folder, **options}

    def __repr__(self) -> str:
        return f"Site({self._options['site']!r})"

    def squeue(self, **options: Any) -> Table:
        """The queue in its order. With `start=True` it has each job's planned start."""
        return self._view("squeue", options)

    def sprio(self, **options: Any) -> Table:
        """The factors of each waiting job's priority."""
        return self._view("sprio", options)

    def sshare(self, **options: Any) -> Table:
        """The shares, usage and fairshare of each association."""
        return self._view("sshare", options)

    def sinfo(self, **options: Any) -> Table:
        """The partitions and their nodes."""
        return self._view("sinfo", options)

    def explain(self, job: int | str, **options: Any) -> Table:
        """Why a job waits, and what would help."""
        return self._view("explain", options, job)

    def sbatch(self, *script: FileName, **options: Any) -> Table:
        """Where and when a new job would start. The options may be sbatch's own.

        Nothing is submitted. A job that would be refused has `accepted` 0.
        """
        return self._view("sbatch", {"test_only": True, **options}, *script)

    def forecast(self, **options: Any) -> Table:
        """A likely start and a range for each waiting job."""
        return self._view("forecast", options)

    def availability(self, **options: Any) -> Table:
        """When jobs of some usual sizes could start."""
        return self._view("availability", options)

    def projects(self, **options: Any) -> Table:
        """The projects, ranked by the use of their allocations."""
        return self._view("projects", options)

    def keys(self, **options: Any) -> Table:
        """How the keys of the site's settings are treated."""
        return self._view("keys", options)

    def bqueues(self, **options: Any) -> Table:
        """The queues of an LSF site."""
        return self._view("bqueues", options)

    def showq(self, **options: Any) -> Table:
        """The queue of a Maui site."""
        return self._view("showq", options)

    def diagnose(self, **options: Any) -> Table:
        """Maui's priorities with `priority=True`, or its usage with `fairshare=True`."""
        return self._view("diagnose", options)

    def _view(self, name: str, options: Mapping[str, Any], *words: object) -> Table:
        last = [encoded(text_of(word)) for word in words]
        return _table(name, last, {**self._options, **options})


def _table(name: str, words: list[bytes], options: Mapping[str, Any]) -> Table:
    return table_of_rows(json.loads(_run(name, words, {**options, "json": True})))


def _run_for_report(
    name: str, workload: Workload, out: FileName | None, options: Mapping[str, Any]
) -> tuple[Any, str]:
    if options.get("submit"):
        raise InputError(f"a job array outlasts this call; use `fairwarp {name} --submit`")
    with (
        tempfile.TemporaryDirectory(prefix="fairwarp-") as scratch,
        workload_arguments(workload, options) as files,
    ):
        folder = Path(scratch if out is None else out)
        printed = _run(name, files, {**options, "out": folder, "json": True})
        return json.loads(printed), (folder / "report.html").read_text("utf-8", "replace")


def _run(name: str, words: list[bytes], options: Mapping[str, Any]) -> str:
    """Returns what the command prints, and turns its messages into warnings or an exception."""
    flags = flags_of({key: value for key, value in options.items() if key != "progress"})
    arguments = [os.fsencode(_COMMAND), name.encode(), *flags, *words]
    with tempfile.TemporaryFile() as output, ProgressLine(options.get("progress")) as progress:
        # The command tells of its progress only on a terminal.
        ours, theirs = os.openpty() if progress.is_wanted else os.pipe()
        with os.fdopen(ours, "rb", 0), os.fdopen(theirs, "wb", 0) as end_of_child:
            child = subprocess.Popen(arguments, stdout=output, stderr=end_of_child)
            end_of_child.close()
            try:
                said = _listen(ours, name, progress)
            except BaseException:
                # It removes its unfinished files before it ends.
                child.send_signal(signal.SIGTERM)
                raise
            finally:
                child.wait()
        output.seek(0)
        printed = output.read().decode("utf-8", "replace")
    # A job that sbatch would refuse is an answer, though the command then fails.
    if child.returncode == 0 or (name == "sbatch" and printed):
        warn_of(said if child.returncode == 0 else said[:-1])
        return printed
    if child.returncode < 0 or not said:
        cause = signal.strsignal(-child.returncode) if child.returncode < 0 else child.returncode
        said.append(f"fairwarp {name} ended without a result: {cause}")
    warn_of(said[:-1])
    raise (InputError if child.returncode == _BAD_INPUT else Error)(said[-1])


def _listen(descriptor: int, name: str, progress: ProgressLine) -> list[str]:
    """Passes the command's progress on until it ends, and returns its messages."""
    heard = bytearray()
    for chunk in _chunks(descriptor):
        heard += chunk
        _, erased, line = heard[-200:].decode("utf-8", "replace").rpartition(_ERASE_LINE)
        progress.show(line if erased and line and _MESSAGE not in line else name)
    lines = heard.decode("utf-8", "replace").replace("\r\n", "\n").split("\n")
    return [line.partition(_MESSAGE)[2] or line for line in lines if _is_message(line)]


def _is_message(line: str) -> bool:
    return _MESSAGE in line or (bool(line) and _ERASE_LINE not in line)


def _chunks(descriptor: int) -> Iterator[bytes]:
    """A chunk is empty after a moment's silence."""
    waiting = select.poll()
    waiting.register(descriptor, select.POLLIN)
    # A terminal ends with an error, and a pipe with no bytes.
    with contextlib.suppress(OSError):
        while True:
            if not waiting.poll(250):
                yield b""
            elif chunk := os.read(descriptor, 65536):
                yield chunk
            else:
                return
