"""The script `fairwarp`, which becomes the compiled command without importing the package."""

import os
import signal
import sys


def main() -> None:
    # Python ignores this signal, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # pathlib takes longer to import than most commands take to run.
    folder = os.path.dirname(__file__)  # noqa: PTH120
    os.execv(f"{folder}/fairwarp/bin/fairwarp", ["fairwarp", *sys.argv[1:]])
