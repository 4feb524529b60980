"""Drives the private Slurm cluster of slurm-lab.sh from Python."""

import os
import re
import signal
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

Result = TypeVar("Result")
SCRIPT = Path(__file__).resolve().with_name("slurm-lab.sh")
PROTOCOLS = {"22.05": 38 << 8, "24.11": 42 << 8}
"""The version that each release writes at the head of its state files."""


class LabError(Exception):
    """The lab cannot be used, or one of its commands has failed."""


def wait_for(
    what: str, poll: Callable[[], Result | None], seconds: float = 120, pause: float = 0.5
) -> Result:
    """Returns the first result of `poll` that is neither None nor false."""
    deadline = time.monotonic() + seconds
    while not (result := poll()):
        if time.monotonic() > deadline:
            raise LabError(f"waited {seconds} s in vain for {what}")
        time.sleep(pause)
    return result


class Lab:
    """A cluster whose database is up, so that it can be filled before `start` is called."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        exports = re.findall(r"^export (\w+)=(.*)$", (folder / "etc/env").read_text(), re.MULTILINE)
        settings = {name: os.path.expandvars(value) for name, value in exports}
        self._environment = os.environ | settings | {"LC_ALL": "C"}
        self.release = _release_in(self.run("sacctmgr", "--version"))

    def start(self) -> None:
        """Starts every daemon that is not running."""
        _manage("up", self.folder)

    def stop(self, daemon: str) -> None:
        _manage("down", self.folder, daemon)

    def attempt(
        self, *command: str | Path, user: str | None = None, stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        """Runs a command that sees only this cluster, as root or as one of the lab's users."""
        if user:
            command = ("setpriv", f"--reuid={user}", "--regid=labusers", "--clear-groups", *command)
        return subprocess.run(
            command, env=self._environment, input=stdin, capture_output=True, text=True, check=False
        )

    def run(self, *command: str | Path, user: str | None = None, stdin: str = "") -> str:
        """Returns the output of a command that must succeed."""
        done = self.attempt(*command, user=user, stdin=stdin)
        if done.returncode != 0:
            raise LabError(f"{' '.join(map(str, command))} failed: {done.stderr.strip()}")
        return done.stdout

    def spawn(self, output: IO[str], *command: str | Path) -> subprocess.Popen[bytes]:
        """Starts a daemon of the caller's own. Settings of its environment may come first."""
        return subprocess.Popen(
            ["env", *command],
            env=self._environment,
            cwd=self.folder / "log",
            stdout=output,
            stderr=output,
        )

    def write_usage(self, usage_by_association: Mapping[int, float]) -> None:
        """Writes the state file that the controller starts from, as no command can set usage."""
        state = bytearray(struct.pack(">HQ", PROTOCOLS[self.release], int(time.time())))
        for association, usage in usage_by_association.items():
            digits = b"%.0f\0" % usage
            # The two zeros say that there is no usage by TRES, and no wall time.
            state += struct.pack(f">II{len(digits)}sII", association, len(digits), digits, 0, 0)
        (self.folder / "state/assoc_usage").write_bytes(state)

    def last_priority_pass(self) -> int:
        """In epoch seconds."""

        def read() -> int | None:
            # The file is missing for a moment while it is replaced.
            with suppress(FileNotFoundError):
                state = (self.folder / "state/priority_last_decay_ran").read_bytes()
                return int.from_bytes(state[:8], "big")
            return None

        return wait_for("the first priority pass", read)

    def backfill_figure(self, name: str) -> int:
        """The number that ends sdiag's line of that name. For a time, it is the epoch seconds."""
        section = self.run("sdiag").partition("Backfilling stats")[2]
        found = re.search(rf"^\t{re.escape(name)}: .*?(\d+)\)?$", section, re.MULTILINE)
        # Some lines are missing until the first cycle.
        return int(found[1]) if found else 0


@contextmanager
def new_lab(port: int, conf: Iterable[str], options: Iterable[str]) -> Iterator[Lab]:
    """Creates a lab from lines of slurm.conf and options of slurm-lab.sh, and later removes it."""
    if os.geteuid() != 0:
        raise LabError("a Slurm controller needs root")
    if not Path("/usr/sbin/slurmctld-wlm").exists():
        raise LabError("Slurm is not installed; run scripts/install-packages lab")
    # By default these signals would end Python at once, and leave the daemons running.
    for each in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, lambda number, _: sys.exit(128 + number))

    with tempfile.TemporaryDirectory(prefix="fairwarp-lab-", dir="/tmp") as scratch:
        # The lab's users must be able to enter it.
        Path(scratch).chmod(0o755)
        folder, conf_file = Path(scratch, "lab"), Path(scratch, "extra.conf")
        conf_file.write_text("".join(f"{line}\n" for line in conf))
        try:
            flags = ["--port", str(port), "--conf", str(conf_file), "--database-only", *options]
            _manage("up", folder, *flags)
            yield Lab(folder)
        finally:
            if (folder / "etc/created").exists():
                _manage("down", folder)


def installed_release(prefix: Path | None) -> str:
    """Of the Slurm that build-slurm put under `prefix`, or else of Debian's."""
    daemon = prefix / "sbin/slurmctld" if prefix else Path("/usr/sbin/slurmctld-wlm")
    if not daemon.exists():
        raise LabError(f"there is no {daemon}; run scripts/install-packages lab, or build-slurm")
    return _release_in(subprocess.check_output([daemon, "-V"], text=True))


def _release_in(version: str) -> str:
    for release in PROTOCOLS:
        if f" {release}." in version:
            return release
    raise LabError(f"the lab runs Slurm {' or '.join(PROTOCOLS)}, and not {version.strip()}")


def _manage(action: str, folder: Path, *arguments: str) -> None:
    if subprocess.call([SCRIPT, action, folder, *arguments]) != 0:
        raise LabError(f"slurm-lab.sh {action} failed")
