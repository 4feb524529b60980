"""What the scripts in this folder share: their flags, and running and timing the command."""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FAIRWARP = Path(os.environ.get("FAIRWARP", ROOT / "build/release/fairwarp")).absolute()
GNU_TIME = Path("/usr/bin/time")
TIMED_OUT = 124
"""The status with which `timeout` says that it has ended a command."""

Argument = str | int | float | Path
Row = dict[str, str]


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    peak_mib: float


def new_parser(description: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        description=description,
        epilog="FAIRWARP names the command to time; the default is build/release/fairwarp.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def between(least: int, most: int) -> Callable[[str], int]:
    """A type for argparse."""

    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"expected {least} to {most}, but found {text}")
        return int(text)

    return number


def install_packages(group: str) -> None:
    if status := subprocess.call([ROOT / "scripts/install-packages", group]):
        sys.exit(status)


def require_fairwarp() -> Path:
    if not os.access(FAIRWARP, os.X_OK):
        sys.exit(f"There is no {FAIRWARP} to time; run scripts/build.")
    return FAIRWARP


def fairwarp(*arguments: Argument, may_fail: bool = False) -> str:
    """Returns what the command prints. A failure ends the script, unless it `may_fail`."""
    return _output_of(require_fairwarp(), *arguments, may_fail=may_fail)


def measure(*arguments: Argument, limit_s: int = 0) -> Run:
    """Runs the command once, and times the whole process. One that outlasts a limit is ended."""
    # Linux counts a parent's memory in the peak of its child, so the parent must be small.
    if not GNU_TIME.exists():
        install_packages("bench")
    with tempfile.NamedTemporaryFile("r") as peak_kib:
        begin = time.perf_counter()
        timer: list[Argument] = [GNU_TIME, "-q", "-f", "%M", "-o", peak_kib.name]
        output = _output_of(*timer, "timeout", limit_s, require_fairwarp(), *arguments)
        return Run(output, time.perf_counter() - begin, int(peak_kib.read()) / 1024)


def median_of_three(run: Callable[[], Run]) -> Run:
    return sorted((run() for _ in range(3)), key=lambda each: each.seconds)[1]


def read_rows(table: Path) -> Iterator[Row]:
    """Reads a table of a site, whose cells are separated by bars."""
    with table.open() as lines:
        yield from csv.DictReader(lines, delimiter="|")


def _output_of(*command: Argument, may_fail: bool = False) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    for notice in done.stderr.splitlines():
        _show_once(notice)
    if done.returncode not in (0, TIMED_OUT) and not may_fail:
        sys.exit(done.returncode)
    return done.stdout


@cache
def _show_once(notice: str) -> None:
    """Repeated runs repeat their notices."""
    print(notice, file=sys.stderr)
