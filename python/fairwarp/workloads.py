"""A workload as the command's arguments. Columns become a history in a temporary file."""

import contextlib
import csv
import datetime
import math
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from fairwarp import _core
from fairwarp.errors import InputError, warn_of
from fairwarp.flags import encoded, text_of


@runtime_checkable
class Columns(Protocol):
    """A dict of columns, or a pandas DataFrame."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


FileName: TypeAlias = str | os.PathLike[str]
Workload: TypeAlias = FileName | Sequence[FileName] | Columns | None
"""One file or several, or columns. With None it is the history of `site`."""

COLUMNS_FORMAT = b"--format=sacct"

# The reader of histories knows the other columns of a schedule by their own names.
_SACCT_FIELDS = {
    "procs": "NCPUS",
    "nodes": "NNodes",
    "gpus": "ReqGPUS",
    "memory": "ReqMem",
    "runtime": "Elapsed",
    "timelimit": "TimelimitSeconds",
}
_ONLY_IN_SCHEDULES = {"priority", "backfilled", "recorded_start"}


@contextlib.contextmanager
def workload_arguments(workload: Workload, options: Mapping[str, Any]) -> Iterator[list[bytes]]:
    """The last arguments of a command. Columns are a file for as long as this lasts."""
    if not isinstance(workload, Columns):
        yield _file_arguments(workload)
        return
    if options.get("column") or options.get("fields"):
        raise InputError("column and fields are for files; rename the columns themselves")
    columns = _arrays_of(workload)
    with tempfile.TemporaryDirectory(prefix="fairwarp-") as folder:
        path = f"{folder}/columns"
        with open(path, "w", newline="", encoding="utf-8") as file:  # noqa: PTH123
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(map(_heading, columns))
            writer.writerows(zip(*map(_cells, columns.values()), strict=True))
        try:
            yield [COLUMNS_FORMAT, encoded(path)]
        except InputError as error:
            raise InputError(_about_columns(str(error), path, columns)) from None


def _file_arguments(workload: object) -> list[bytes]:
    if workload is None:
        return []
    files: list[Any] = [workload]
    if isinstance(workload, Iterable) and not isinstance(workload, str):
        files = list(workload)
    if not files:
        raise InputError("the workload names no file")
    for file in files:
        if not isinstance(file, str | os.PathLike):
            kind = type(file).__name__
            raise InputError(f"expected names of files, a dict or a DataFrame, and got a {kind}")
    # A name that begins with a dash must not be read as a flag.
    return [encoded(re.sub("^-", "./-", os.fspath(file))) for file in files]


def _folded(name: str) -> str:
    return re.sub("[ _-]", "", name.lower())


def _heading(name: str) -> str:
    return _SACCT_FIELDS.get(_folded(name), name)


def _arrays_of(workload: Columns) -> dict[str, NDArray[Any]]:
    given = list(workload.items())
    index = getattr(workload, "index", None)
    if index_name := getattr(index, "name", None):
        given.insert(0, (index_name, index))
    columns = {str(name): np.asarray(values) for name, values in given}
    shapes = {values.shape for values in columns.values() if values.ndim > 0}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1 or shape == (0,):
        found = ", ".join(f"{name} {values.shape}" for name, values in columns.items())
        raise InputError(f"the columns must be of one length above 0, in one dimension: {found}")
    if not any(_folded(name).startswith("jobid") for name in columns):
        columns["job_id"] = np.arange(1, shape[0] + 1)

    read = [name for name in columns if _core.is_history_field(_heading(name))]
    if unread := [name for name in columns if name not in {*read, *_ONLY_IN_SCHEDULES}]:
        warn_of([f"a replay does not use these columns: {', '.join(unread)}"])
    return {name: np.broadcast_to(columns[name], shape) for name in read}


def _about_columns(message: str, path: str, names: Iterable[str]) -> str:
    """The reader's message, in the caller's words."""
    if message.startswith(path) and ("lacks fields" in message or "header" in message):
        return (
            "the columns need submit, run_time (or start and end), and procs or nodes; "
            f"those that a replay can use are {', '.join(names)}"
        )
    for name in names:
        message = message.replace(f": {_heading(name)} is ", f": {name} is ")
    # The first row is the file's second line.
    line = rf"{re.escape(path)}:(\d+)"
    message = re.sub(line, lambda found: f"row {int(found[1]) - 2} of the columns", message)
    return message.replace(path, "the columns")


def _cells(values: NDArray[Any]) -> list[Any]:
    if values.dtype.kind == "M":
        # These have no zone, so they are on the site's clock.
        return [text.replace("NaT", "") for text in values.astype("M8[s]").astype(str).tolist()]
    if values.dtype.kind == "m":
        values = values.astype("m8[us]")
    cells: list[Any] = values.tolist()
    return cells if values.dtype.kind in "iuU" else list(map(_cell, cells))


def _cell(value: object) -> object:
    """Times and other numbers are rounded to whole ones, and what is missing is None."""
    if isinstance(value, float | np.floating):
        if math.isfinite(value):
            return round(value)
        return None if math.isnan(value) else "UNLIMITED" if value > 0 else "-inf"
    # pandas has several marks of a missing value, and need not be installed.
    if value is None or (not isinstance(value, str) and str(value) in {"NaT", "<NA>"}):
        return None
    return text_of(value) if isinstance(value, datetime.timedelta | datetime.datetime) else value
