"""Shrinks a round's difference to a few jobs, by playing fewer and fewer of them again."""

import json
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from answers import Answer, Round
from cluster import Cluster, Job
from lab import LabError
from rounds import Player


def hasten(cluster: Cluster, kind: str) -> None:
    """Tries of a queue wait for several passes, and backfill would spoil the try of a start."""
    periods = {"bf_interval": 2, "sched_interval": 5}
    if kind in ("start", "sbatch"):
        periods = {"bf_interval": 600}
    for name, seconds in periods.items():
        cluster.slurm_conf = [
            re.sub(rf"{name}=\d+", f"{name}={seconds}", line) for line in cluster.slurm_conf
        ]


def shrink(player: Player, kept: Round, aim: Answer, command: list[str], out: Path) -> list[Job]:
    """Writes the smallest round found in which `aim`'s job still differs in the same kind."""
    by_id = {
        each["id"]: Job(each["user"], each["options"], each["number"])
        for each in kept.facts["jobs"]
        if each["id"]
    }
    if aim.job not in by_id:
        raise LabError(f"{aim.about} is not a job that was submitted by itself")
    if out.exists():
        raise LabError(f"{out} exists already")
    culprit = by_id[aim.job]

    def differs(jobs: list[Job], kind: str = aim.kind) -> bool:
        again_folder = player.lab.folder / "again"
        player.play(jobs, again_folder, kind)
        again = Round(again_folder)
        ids = {each["id"] for each in again.facts["jobs"] if each["number"] == culprit.number}
        answers = again.compare(command, (aim.kind,))
        still = any(answer.job in ids and not answer.is_equal for answer in answers)
        print(f"{len(jobs)} jobs: {'it differs' if still else 'equal'}", flush=True)
        if still:
            shutil.rmtree(out, ignore_errors=True)
            shutil.copytree(again_folder, out)
            trim(out)
        return still

    guesses = [[job for id_, job in by_id.items() if id_ in ids] for ids in _guesses(kept, aim)]
    jobs = next(filter(differs, guesses), None)
    if jobs:
        jobs = _fewest(jobs, culprit, differs)
    # fairwarp orders a queue by the priorities of a full pass, which the quick tries do not await.
    if not jobs or (aim.kind in ("reason", "plan") and not differs(jobs, "priority")):
        raise LabError("the difference does not show in every run")
    return jobs


def cut(kept: Round, job: str, out: Path) -> None:
    """Copies a round without its starts, and without the jobs that wait behind `job`.

    This needs no lab, so it serves where a difference hangs on the very second of a job's end.
    """
    queue = [row[0] for row in kept.waiting_rows()]
    if job not in queue:
        raise LabError(f"job {job} did not wait")
    behind = {each for each in queue[queue.index(job) + 1 :] if each.isdigit()}
    shutil.copytree(kept.folder, out)
    trim(out)
    (out / "starts.json").write_text("[]\n")
    for name in ("scontrol-job.txt", "sprio.psv", "answers.psv"):
        lines = (out / name).read_text().splitlines(keepends=True)
        ahead = (x for x in lines if re.split(r"[ |]", x.removeprefix("JobId="))[0] not in behind)
        (out / name).write_text("".join(ahead))
    jobs = [each for each in kept.facts["jobs"] if each["id"] and each["id"] not in behind]
    (out / "round.json").write_text(json.dumps(kept.facts | {"jobs": jobs}, indent=1) + "\n")


def trim(case: Path) -> None:
    """Leaves out the log, the jobs of earlier tries, and usage where no answer depends on it."""
    unused = ["slurmctld.log", "next-answers.psv"]
    if not Round(case).facts["backfill_cycle"]:
        unused += ["assoc_mgr.txt", "sshare.psv", "sprio.psv"]
    for name in unused:
        (case / name).unlink(missing_ok=True)
    jobs = case / "scontrol-job.txt"
    jobs.write_text(re.sub(r"(?m)^.* JobState=CANCELLED .*\n", "", jobs.read_text()))


def _guesses(kept: Round, aim: Answer) -> list[set[str]]:
    """The ids of the jobs that may suffice, fewest first."""
    submitted = {each["id"] for each in kept.facts["jobs"]}
    queue = [re.split(r"[_+]", row[0])[0] for row in kept.waiting_rows()]
    started = submitted.difference(queue)
    if aim.kind in ("start", "sbatch"):
        started = {each for each in started if each and int(each) < int(aim.job)}
    ahead = queue[: queue.index(aim.job)] if aim.job in queue else []
    return [{aim.job}, {aim.job, *started}, {aim.job, *started, *ahead}, submitted]


def _fewest(jobs: list[Job], culprit: Job, differs: Callable[[list[Job]], bool]) -> list[Job]:
    """Drops runs of jobs, of half the length each time, for as long as the difference stays."""
    length = len(jobs) // 2
    while length > 0:
        others = [job for job in reversed(jobs) if job != culprit]
        for first in range(0, len(others), length):
            fewer = [job for job in jobs if job not in others[first : first + length]]
            if differs(fewer):
                jobs = fewer
        length = min(length, len(jobs)) // 2
    return jobs
