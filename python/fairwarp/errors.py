"""What the command would print on standard error, as exceptions and warnings."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class Error(RuntimeError):
    """The work failed, as when the command ends with status 1. It has the command's message."""


class InputError(Error, ValueError):
    """A file, option or setting is wrong, as when the command ends with status 2."""


class DeviceError(Error):
    """The GPU failed. A simulation catches this, and goes on with the CPU."""


class Notice(UserWarning):
    """Something that the user should know, and that does not stop the work."""


def warn_of(notices: Iterable[str]) -> None:
    """Each warning points at the caller's line, outside this package."""
    for notice in notices:
        level = 1
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__package__") == "fairwarp":
            level, frame = level + 1, frame.f_back
        warnings.warn(notice, Notice, stacklevel=level)
