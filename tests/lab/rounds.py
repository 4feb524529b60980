"""Plays one round on a running lab, and keeps the capture with what the controller answered.

The jobs are submitted held. Each is then released alone, so that its start depends on nothing but
the jobs that run. Those that did not start are released together, and make the queue.
"""

import json
import re
import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from answers import QUEUE_FORMAT, field_of
from cluster import Cluster, Job
from lab import Lab, LabError, wait_for

MOST_MISSES = 8
"""After so many jobs that could not start alone, the cluster counts as full."""

WAITS_FOR_OTHERS = re.compile(r"--begin|--array|-dafter| : ")


@dataclass(frozen=True)
class Player:
    lab: Lab
    cluster: Cluster
    fairwarp: Path
    """It only captures."""

    def play(self, jobs: list[Job], folder: Path, awaits_priorities: bool = True) -> None:
        """Without `awaits_priorities` it saves up to a minute, but priorities cannot be compared."""
        log = self.lab.folder / "log/slurmctld.log"
        log.write_text("")
        draft = self.lab.folder / "draft"
        try:
            ids = self._submit(jobs)
            starts = self._start_one_by_one(
                [ids[job] for job in ids if not WAITS_FOR_OTHERS.search(job.options)]
            )
            if held := self._jobs_in("PD"):
                self.lab.attempt("scontrol", "release", ",".join(held))
            facts = self._observe(draft, awaits_priorities)
        finally:
            kept_log = log.read_text(errors="replace").lstrip("\0")
            self._empty_the_queue()
        facts |= {
            "release": self.lab.release,
            "seed": self.cluster.seed,
            "features": sorted(self.cluster.features),
            "jobs": [{"id": ids.get(job), **asdict(job)} for job in jobs],
        }
        (draft / "round.json").write_text(json.dumps(facts, indent=1) + "\n")
        (draft / "starts.json").write_text(json.dumps(starts, indent=1) + "\n")
        (draft / "slurmctld.log").write_text(kept_log)
        (draft / ".fairwarp").unlink()
        for path in draft.iterdir():
            path.write_text(path.read_text().replace(str(self.lab.folder), "/lab"))
        shutil.rmtree(folder, ignore_errors=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(draft, folder)

    def _submit(self, jobs: list[Job]) -> dict[Job, str]:
        """Returns the id of each job that the controller took. Random jobs earn some refusals."""
        script = self.lab.folder / "work/job"
        script.write_text("#!/bin/sh\nexec /bin/sleep 3600\n")
        common = ["--parsable", "--hold", "--export=NIL", f"--chdir={script.parent}", "-o/dev/null"]
        ids: dict[Job, str] = {}
        for job in jobs:
            options = job.options
            for earlier, number in ids.items():
                options = re.sub(rf":@{earlier.number}\b", f":{number}", options)
            done = self.lab.attempt("sbatch", *common, *options.split(), script, user=job.user)
            if done.returncode == 0:
                ids[job] = done.stdout.strip()
        return ids

    def _records(self) -> dict[str, str]:
        lines = self.lab.run("scontrol", "-a", "-d", "-o", "show", "job").splitlines()
        return {field_of(line, "JobId"): line for line in lines if line.startswith("JobId=")}

    def _start_one_by_one(self, ids: list[str]) -> list[dict[str, object]]:
        """Returns each job's record before and after its release, and the jobs that then ran."""
        starts: list[dict[str, object]] = []
        before, misses = self._records(), 0
        for job in ids:
            if misses == MOST_MISSES:
                break
            if self.lab.attempt("scontrol", "release", job).returncode != 0:
                continue
            after = wait_for(f"a trial of job {job}", self._once_tried(job), pause=0.1)
            ran = _in_states(before, "RUNNING")
            if field_of(after[job], "JobState") == "PENDING":
                misses += 1
                self.lab.attempt("scontrol", "hold", job)
                later = self._records()
            else:
                later = after
            # A preemption takes several passes, and a job that ends frees its nodes by degrees.
            is_alone = _in_states(later, "RUNNING") == _in_states(after, "RUNNING") >= ran
            if is_alone and not _in_states(before, "COMPLETING"):
                running = sorted(ran, key=int)
                starts.append({"running": running, "before": before[job], "after": after[job]})
            elif job in _in_states(later, "RUNNING"):
                starts.append({"after": later[job]})
            before = later
        return starts

    def _once_tried(self, job: str) -> Callable[[], dict[str, str] | None]:
        patience = time.monotonic() + 3

        def poll() -> dict[str, str] | None:
            time.sleep(0.1)
            records = self._records()
            is_untried = " JobState=PENDING Reason=None " in records[job]
            return None if is_untried and time.monotonic() < patience else records

        return poll

    def _observe(self, site: Path, awaits_priorities: bool) -> dict[str, object]:
        """Captures the lab, with answers that come from one priority pass and one later cycle."""
        lab = self.lab

        def last_cycle() -> int:
            return lab.backfill_figure("Last cycle when")

        def state() -> tuple[int, list[str]]:
            lines = lab.run("squeue", "-ah", "-o%A %T %S %r", "--sort=i").splitlines()
            # Of the waiting jobs, only those that become eligible change the state.
            return lab.last_priority_pass(), [
                line for line in lines if "PENDING" not in line or "BeginTime" in line
            ]

        def attempt() -> dict[str, object] | None:
            # Backfill's trials leave their mark on the size factor, so a cycle goes before the pass.
            self._await_cycle(last_cycle)
            since, settled = state()
            if awaits_priorities:
                wait_for("a priority pass", lambda: lab.last_priority_pass() > since)
            before = state()
            if before[1] != settled or any("COMPLETING" in line for line in settled):
                return None
            for _ in range(3):
                cycle = self._await_cycle(last_cycle)
                answers = lab.run("squeue", "-ah", "-o", QUEUE_FORMAT)
                shutil.rmtree(site, ignore_errors=True)
                lab.run(self.fairwarp, "capture", site)
                if state() != before:
                    return None
                if last_cycle() == cycle:
                    (site / "answers.psv").write_text(answers)
                    passed = before[0] if awaits_priorities else None
                    return {"priority_pass": passed, "backfill_cycle": cycle}
            return None

        self._await_cycle(last_cycle)
        return wait_for("a quiet moment to capture", attempt, seconds=300)

    def _await_cycle(self, last_cycle: Callable[[], int]) -> int:
        now = int(time.time())
        # The controller skips a cycle when no job waits, or when nothing has changed.
        try:
            return wait_for("a cycle", lambda: (then := last_cycle()) > now and then, 12, pause=1)
        except LabError:
            return last_cycle()

    def _jobs_in(self, states: str) -> list[str]:
        return sorted(set(self.lab.run("squeue", "-ah", "-t", states, "-o%F").split()), key=int)

    def _empty_the_queue(self) -> None:
        def is_empty() -> bool:
            for states in ("PD", "R,S"):
                if jobs := self._jobs_in(states):
                    self.lab.attempt("scancel", *jobs)
            return not self.lab.run("squeue", "-ah")

        wait_for("an empty queue", is_empty, pause=1)


def _in_states(records: dict[str, str], state: str) -> set[str]:
    return {job for job, line in records.items() if field_of(line, "JobState") == state}
