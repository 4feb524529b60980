"""A lab whose controller can be switched between Slurm's plugins and fairwarp's."""

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from lab import Lab, wait_for

ROOT = Path(__file__).resolve().parents[2]
SLURM_PLUGINS = ("SchedulerType=sched/backfill", "PriorityType=priority/multifactor")
OUR_PLUGINS = ("SchedulerType=sched/fairwarp", "PriorityType=priority/fairwarp")


def build_plugins(
    lab: Lab, source: Path, library: Path, flags: str = "-O2 -g", name: str = "plugins"
) -> str:
    """Builds them into a folder of the lab's, and returns the PluginDir line that has it first."""
    folder = lab.folder / name
    settings = {"CFLAGS": flags, "FAIRWARP_LIBRARY": str(library)}
    script = ROOT / "scripts/build-slurm-plugins"
    subprocess.run([script, source, folder], env=os.environ | settings, check=True)
    prefix = (lab.folder / "bin/slurmctld").resolve().parents[1]
    own = next(prefix.glob("lib/slurm/sched_backfill.so"), None) or next(
        prefix.glob("lib/*/slurm-wlm/sched_backfill.so")
    )
    return f"PluginDir={folder}:{own.parent}"


def configure(lab: Lab, lines: Iterable[str]) -> None:
    """Each line replaces those of slurm.conf that have its key."""
    path, by_key = lab.folder / "etc/slurm.conf", {line.partition("=")[0]: line for line in lines}
    kept = [line for line in path.read_text().splitlines() if line.partition("=")[0] not in by_key]
    path.write_text("\n".join([*kept, *by_key.values(), ""]))


def restart(lab: Lab, *lines: str) -> None:
    """It returns once the new controller has run a priority pass."""
    lab.stop("slurmctld")
    configure(lab, lines)
    state = lab.folder / "state/priority_last_decay_ran"
    before = state.stat().st_mtime_ns if state.exists() else 0
    lab.start()
    wait_for("a priority pass", lambda: lab.last_priority_pass() and _modified(state) > before)


def _modified(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return 0


class Log:
    """What the controller has logged since this was made."""

    def __init__(self, lab: Lab, daemon: str = "slurmctld") -> None:
        self._path = lab.folder / f"log/{daemon}.log"
        self._begin = self._path.stat().st_size if self._path.exists() else 0

    def find(self, pattern: str) -> list[re.Match[str]]:
        with self._path.open(errors="replace") as log:
            log.seek(self._begin)
            return list(re.finditer(pattern, log.read()))

    def wait_for(self, pattern: str, times: int = 1, seconds: float = 60) -> re.Match[str]:
        def poll() -> list[re.Match[str]]:
            return self.find(pattern)[times - 1 :]

        return wait_for(f"'{pattern}' in the log", poll, seconds, pause=0.2)[0]
