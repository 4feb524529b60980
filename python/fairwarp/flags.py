"""Keywords as the command's arguments. Only the command knows which flags there are."""

import datetime
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from fairwarp.errors import InputError


def flags_of(options: Mapping[str, Any]) -> list[bytes]:
    flags = [flag for name, value in options.items() for flag in _flags(name, value)]
    return [encoded(flag) for flag in flags]


def encoded(word: str) -> bytes:
    if "\0" in word:
        raise InputError(f"{word!r} has a null character")
    return os.fsencode(word)


def _flags(name: str, value: object) -> Iterator[str]:
    flag = "--" + name.rstrip("_").replace("_", "-")
    if isinstance(value, bool | np.bool_):
        yield from [flag] if value else []
    elif isinstance(value, Mapping):
        yield from (f"{flag}={key}={text_of(each)}" for key, each in value.items())
    elif _is_list(value) and isinstance(value, Iterable):
        yield from (f"{flag}={text_of(each)}" for each in value)
    elif value is not None:
        # The command would take the next word for the value of `--order=`.
        if not (text := text_of(value)):
            raise InputError(f"{flag}: the value is empty")
        yield f"{flag}={text}"


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def text_of(value: object) -> str:
    """A value as the command reads it."""
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, np.timedelta64 | np.datetime64):
        value = value.astype(f"{value.dtype.kind}8[us]").item()
    if isinstance(value, datetime.timedelta):
        # Slurm's settings and the command's flags both read this form.
        days, seconds = divmod(round(value.total_seconds()), 86400)
        return f"{days}-{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if _is_list(value) and isinstance(value, Iterable):
        return ",".join(map(text_of, value))
    if callable(value):
        raise InputError("only simulate() and Simulation take a function, and only as their order")
    return str(value)
