"""What a terminal or a notebook shows: progress, and reports."""

import html
import sys
import time
from types import TracebackType

_QUIET_START_S = 1
_REDRAW_PERIOD_S = 0.25


class ProgressLine:
    """One line on standard error, once the work has taken a second. It is erased at the end."""

    def __init__(self, is_wanted: bool | None) -> None:
        """With None it is shown in a terminal and in a notebook."""
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self.is_wanted = is_watched if is_wanted is None else is_wanted
        self._begin = time.monotonic()
        self._next_draw = self._begin + _QUIET_START_S
        self._width = 0

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.erase()

    def count(self, finished: int, total: int, unit: str) -> None:
        self.show(f"{finished / total:4.0%}  {finished} of {total} {unit}")

    def show(self, text: str) -> None:
        now = time.monotonic()
        if self.is_wanted and now >= self._next_draw:
            self._next_draw = now + _REDRAW_PERIOD_S
            self._draw(f"{text}  [{now - self._begin:.0f} s]")

    def erase(self) -> None:
        if self._width > 0:
            self._draw("")
            print(end="\r", file=sys.stderr, flush=True)

    def _draw(self, line: str) -> None:
        # A notebook knows no code that erases a line.
        print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
        self._width = len(line)


def framed(page: str) -> str:
    """A report in a frame, which keeps its styles and scripts apart from the notebook's."""
    return (
        f'<iframe srcdoc="{html.escape(page)}" sandbox="allow-scripts" title="fairwarp report" '
        'style="width: 100%; height: 48em; border: 0"></iframe>'
    )
