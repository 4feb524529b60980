"""Plays one round on a running lab, and keeps the capture with what the controller answered.

At first each job becomes eligible alone, so that its start depends on nothing but the jobs that
run. Once the cluster is full, those that did not start are submitted anew, and they and all the
rest make the queue. It meets just one priority pass, so no job has a size or a Reason from an
earlier state of the cluster.
"""

import json
import re
import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from answers import QUEUE_FORMAT, UNTRIED, field_of
from cluster import Cluster, Job
from lab import Lab, wait_for

MOST_MISSES = 8
"""After so many jobs that could not start alone, the cluster counts as full."""

LATEST_SUBMISSION_S = 25
"""How long after a priority pass the queue may begin to be submitted. Passes are a minute apart."""

WAITS_FOR_OTHERS = re.compile(r"--begin|--array|-dafter| : ")
OF_THIS_MACHINE = re.compile(r"(?m) OS=.*?(?= RealMemory=)|^(PluginDir|PlugStackConfig) .*\n")


@dataclass(frozen=True)
class Player:
    lab: Lab
    cluster: Cluster
    fairwarp: Path
    """It only captures."""

    def play(self, jobs: list[Job], folder: Path, kind: str = "priority") -> None:
        """It waits only until answers of that `kind` are settled. Priorities take longest."""
        log = self.lab.folder / "log/slurmctld.log"
        log.write_text("")
        draft = self.lab.folder / "draft"
        ids: dict[Job, str | None] = {}
        missed: dict[Job, str | None] = {}
        try:
            starts = self._start_one_by_one(jobs, ids, missed)
            if kind in ("start", "sbatch"):
                self.lab.run(self.fairwarp, "capture", draft)
                facts: dict[str, object] = {"priority_pass": None, "backfill_cycle": None}
            else:
                if kind == "priority":
                    self._await_room_before_priority_pass()
                for job in jobs:
                    if job not in ids:
                        ids[job] = self._submit(job, ids)
                facts = self._observe(draft, awaits_priorities=kind == "priority")
        finally:
            kept_log = log.read_text(errors="replace").lstrip("\0")
            self._empty_the_queue()
        facts |= {
            "release": self.lab.release,
            "seed": self.cluster.seed,
            "features": sorted(self.cluster.features),
            "staff": self.cluster.staff,
            "jobs": [
                {"id": ids.get(job), "missed_as": missed.get(job), **asdict(job)} for job in jobs
            ],
        }
        (draft / "round.json").write_text(json.dumps(facts, indent=1) + "\n")
        (draft / "starts.json").write_text(json.dumps(starts, indent=1) + "\n")
        (draft / "slurmctld.log").write_text(kept_log)
        (draft / ".fairwarp").unlink()
        for path in draft.iterdir():
            text = path.read_text().replace(str(self.lab.folder), "/lab")
            path.write_text(OF_THIS_MACHINE.sub("", text))
        shutil.rmtree(folder, ignore_errors=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(draft, folder)

    def _submit(self, job: Job, ids: dict[Job, str | None], *more: str) -> str | None:
        """Returns the job's id, if the controller took it. Random jobs earn some refusals."""
        script = self.lab.folder / "work/job"
        if not script.exists():
            script.write_text("#!/bin/sh\nexec /bin/sleep 3600\n")
        options = job.options
        for earlier, number in ids.items():
            options = re.sub(rf":@{earlier.number}\b", f":{number}", options)
        words = ["--parsable", "--export=NIL", f"--chdir={script.parent}", "-o/dev/null", *more]
        done = self.lab.attempt("sbatch", *words, *options.split(), script, user=job.user)
        return done.stdout.strip() if done.returncode == 0 else None

    def _records(self) -> dict[str, str]:
        lines = self.lab.run("scontrol", "-a", "-d", "-o", "show", "job").splitlines()
        return {field_of(line, "JobId"): line for line in lines if line.startswith("JobId=")}

    def _start_one_by_one(
        self, jobs: list[Job], ids: dict[Job, str | None], missed: dict[Job, str | None]
    ) -> list[dict[str, object]]:
        """Returns each job's record before and after its trial, and the jobs that then ran."""
        starts: list[dict[str, object]] = []
        for each in jobs:
            if len(missed) == MOST_MISSES or WAITS_FOR_OTHERS.search(each.options):
                continue
            # A hold would do too, but then the controller skips its checks of the request.
            job = ids[each] = self._submit(each, ids, "--begin=now+1hour")
            if not job:
                continue
            before = self._records()
            self.lab.attempt("scontrol", "update", f"JobId={job}", "StartTime=now")
            after = wait_for(f"a trial of job {job}", self._once_tried(job), pause=0.1)
            ran = _in_states(before, "RUNNING")
            if field_of(after[job], "JobState") == "PENDING":
                self.lab.attempt("scancel", "--state=PENDING", job)
                later = self._records()
                if field_of(later[job], "JobState") == "CANCELLED":
                    missed[each] = ids.pop(each)
            else:
                later = after
            # A preemption takes several passes, and a job that ends frees its nodes by degrees.
            is_alone = _in_states(later, "RUNNING") == _in_states(after, "RUNNING") >= ran
            if is_alone and not _in_states(before, "COMPLETING"):
                running = sorted(ran, key=int)
                starts.append({"running": running, "before": before[job], "after": after[job]})
            elif job in _in_states(later, "RUNNING"):
                starts.append({"after": later[job]})
        return starts

    def _await_room_before_priority_pass(self) -> None:
        """The queue is to be submitted, and to have its first cycle, before the next pass."""
        wait_for(
            "a priority pass",
            lambda: time.time() - self.lab.last_priority_pass() < LATEST_SUBMISSION_S,
            pause=1,
        )

    def _once_tried(self, job: str) -> Callable[[], dict[str, str] | None]:
        patience = time.monotonic() + 3

        def poll() -> dict[str, str] | None:
            time.sleep(0.1)
            records = self._records()
            is_untried = UNTRIED.search(records[job])
            return None if is_untried and time.monotonic() < patience else records

        return poll

    def _observe(self, site: Path, awaits_priorities: bool) -> dict[str, object]:
        """Captures the lab after a priority pass, a main pass and a cycle, in that order."""
        lab = self.lab

        def attempt() -> dict[str, object] | None:
            # Backfill's trials leave their mark on the size factor, so a cycle goes first.
            self._await_cycle()
            since, settled = self._state()
            if awaits_priorities:
                wait_for("a priority pass", lambda: lab.last_priority_pass() > since)
            before = self._state()
            if before[1] != settled or any("COMPLETING" in line for line in settled):
                return None
            cycle = wait_for("a capture between two passes", lambda: self._capture(site))
            if self._state() != before:
                return None
            # The next cycle shows which answers depend on the order of the schedulers.
            self._await_cycle()
            if self._state() == before:
                (site / "next-answers.psv").write_text(lab.run("squeue", "-aho", QUEUE_FORMAT))
            passed = before[0] if awaits_priorities else None
            return {"priority_pass": passed, "backfill_cycle": cycle}

        self._await_cycle()
        return wait_for("a quiet moment to capture", attempt, seconds=300)

    def _capture(self, site: Path) -> int | None:
        """Returns the time of the cycle, unless another pass of either kind came in between."""
        earlier, _ = self._passes()
        main, old_cycle = wait_for(
            "a main pass", lambda: seen if (seen := self._passes())[0] > earlier else None
        )
        after_main = self.lab.run("squeue", "-aho", QUEUE_FORMAT)
        cycle = self._await_cycle(old_cycle)
        answers = self.lab.run("squeue", "-aho", QUEUE_FORMAT)
        shutil.rmtree(site, ignore_errors=True)
        self.lab.run(self.fairwarp, "capture", site)
        (site / "answers.psv").write_text(answers)
        (site / "main-answers.psv").write_text(after_main)
        is_idle = cycle == old_cycle
        if is_idle or self._passes() == (main, cycle):
            return int(time.time()) if is_idle else cycle
        return None

    def _state(self) -> tuple[int, list[str]]:
        lines = self.lab.run("squeue", "-aho%A %T %S %r", "--sort=i").splitlines()
        # Of the waiting jobs, only those that become eligible change the state.
        return self.lab.last_priority_pass(), [
            line for line in lines if "PENDING" not in line or "BeginTime" in line
        ]

    def _passes(self) -> tuple[int, int]:
        """The count of main passes, and the time of the last cycle or 0."""
        report = self.lab.run("sdiag")
        cycle = re.search(r"Last cycle when: .*\((\d+)\)", report)
        return int(re.findall(r"Total cycles: *(\d+)", report)[0]), int(cycle[1]) if cycle else 0

    def _await_cycle(self, after: int | None = None) -> int:
        """The controller runs no cycle while no job waits, and then this returns the last."""
        since = int(time.time()) if after is None else after
        deadline = time.monotonic() + 12
        while (cycle := self._passes()[1]) <= since and time.monotonic() < deadline:
            time.sleep(0.5)
        return cycle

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
