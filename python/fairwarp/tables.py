"""Results as NumPy columns."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fairwarp import _core

Table: TypeAlias = dict[str, NDArray[Any]]
"""Columns of one length, by name. Whole numbers are int64, or float64 if any is missing."""


_TEXT_COLUMNS = {"user", "account", "partition", "nodelist", "state", "qos", "reason"}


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
