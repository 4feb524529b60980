"""Tables as NumPy columns, on their way out of the engine and into it."""

import contextlib
import csv
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from fairwarp import _core
from fairwarp.errors import InputError
from fairwarp.flags import encoded

Table: TypeAlias = dict[str, NDArray[Any]]
"""Columns of one length, by name. Whole numbers are int64, or float64 if any is missing."""


@runtime_checkable
class Columns(Protocol):
    """A dict of columns, or a pandas DataFrame."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


FileName: TypeAlias = str | os.PathLike[str]
Workload: TypeAlias = FileName | Sequence[FileName] | Columns | None
"""One file or several, or columns. With None it is the history of `site`."""

COLUMNS_FORMAT = b"--format=sacct"

_TEXT_COLUMNS = {"user", "account", "partition", "nodelist", "state", "qos", "reason"}

# The reader of histories knows the other columns of a schedule by their own names.
_SACCT_FIELDS = {
    "procs": "NCPUS",
    "nodes": "NNodes",
    "gpus": "ReqGPUS",
    "memory": "ReqMem",
    "time_limit": "TimelimitSeconds",
}


def table_of_runs(columns: Mapping[str, tuple[NDArray[np.int64], list[str]]]) -> Table:
    table: Table = {}
    for name, (numbers, texts) in columns.items():
        if texts or name in _TEXT_COLUMNS:
            table[name] = np.array(texts, dtype=object)[numbers]
        else:
            unknown = numbers == _core.unknown
            table[name] = np.where(unknown, np.nan, numbers) if unknown.any() else numbers
    return table


def table_of_rows(rows: Sequence[Mapping[str, Any]]) -> Table:
    """Of a list that the command has printed as JSON."""
    table: Table = {}
    for name in rows[0] if rows else ():
        cells = [row[name] for row in rows]
        kinds = set(map(type, cells))
        is_numeric = kinds <= {int, float, type(None)}
        is_whole = kinds == {int} and max(cells) <= np.iinfo(np.int64).max
        table[name] = np.array(cells, np.int64 if is_whole else float if is_numeric else object)
    return table


@contextlib.contextmanager
def workload_arguments(workload: Workload) -> Iterator[list[bytes]]:
    """The last arguments of a command. Columns are a file for as long as this lasts."""
    if isinstance(workload, Columns):
        with tempfile.TemporaryDirectory(prefix="fairwarp-") as folder:
            path = f"{folder}/columns"
            _write_history(workload, path)
            try:
                yield [COLUMNS_FORMAT, encoded(path)]
            except InputError as error:
                raise InputError(_about_columns(str(error), path)) from None
        return
    files = [workload] if isinstance(workload, str | os.PathLike) else workload or []
    names = [os.fspath(file) for file in files]
    # A name that begins with a dash must not be read as a flag.
    yield [encoded(f"./{name}" if name.startswith("-") else name) for name in names]


def _about_columns(message: str, path: str) -> str:
    if message.startswith(f"{path} lacks fields"):
        return "the columns need submit, run_time (or start and end), and procs or nodes"
    # The first row is the file's second line.
    line = rf"{re.escape(path)}:(\d+)"
    message = re.sub(line, lambda found: f"row {int(found[1]) - 2} of the columns", message)
    return message.replace(path, "the columns")


def _write_history(workload: Columns, path: str) -> None:
    columns = {str(name): np.asarray(values) for name, values in workload.items()}
    shapes = {values.shape for values in columns.values() if values.ndim > 0}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1:
        found = ", ".join(f"{name} {values.shape}" for name, values in columns.items())
        raise InputError(f"the columns must be of one length, and have one dimension: {found}")
    if not any(name.lower().replace("_", "").startswith("jobid") for name in columns):
        columns["job_id"] = np.arange(1, shape[0] + 1)
    cells = [_cells(np.broadcast_to(values, shape)) for values in columns.values()]
    with open(path, "w", newline="", encoding="utf-8") as file:  # noqa: PTH123
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_SACCT_FIELDS.get(name, name) for name in columns)
        writer.writerows(zip(*cells, strict=True))


def _cells(values: NDArray[Any]) -> list[Any]:
    """Times and other numbers are rounded to whole ones, and what is missing is None."""
    if values.dtype.kind in "mM":
        seconds = values.astype(f"{values.dtype.kind}8[s]").astype(np.int64)
        values = np.where(np.isnat(values), np.nan, seconds)
    if values.dtype.kind == "f":
        return [round(each) if each - each == 0 else None for each in values.tolist()]
    if values.dtype.kind == "O":
        return [each if isinstance(each, str) else _unless_missing(each) for each in values]
    return list(values.tolist())


def _unless_missing(value: object) -> object:
    """pandas has several marks of a missing value, and need not be installed."""
    return None if str(value) in {"nan", "NaT", "<NA>"} else value
