"""Shrinks a round's difference to a few jobs, by playing fewer and fewer of them again."""

import json
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from answers import Answer, Round, field_of, ids_of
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
        key: Job(each["user"], each["options"], each["number"])
        for each in kept.facts["jobs"]
        if (key := aim.job if aim.job in ids_of(each) else each["id"])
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
        ids = next(ids_of(x) for x in again.facts["jobs"] if x["number"] == culprit.number)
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
    rows = kept.waiting_rows()
    queue = [_number_of(row[0]) for row in rows]
    if _number_of(job) not in queue:
        raise LabError(f"job {job} did not wait")
    ahead = queue[: queue.index(_number_of(job)) + 1]
    # A job that waits for another would take that as ended once it is left out.
    behind = set(queue).difference(ahead) | {row[0] for row in rows if row[4] == "Dependency"}
    shutil.copytree(kept.folder, out)
    trim(out)
    (out / "starts.json").write_text("[]\n")
    records = {
        field_of(line, "JobId")
        for line in (out / "scontrol-job.txt").read_text().splitlines()
        if field_of(line, "JobState") == "PENDING"
        and behind & {field_of(line, key) for key in ("JobId", "ArrayJobId", "HetJobId")}
    }
    left_out = records | {row[0] for row in rows if _number_of(row[0]) in behind}
    for path in (out / "scontrol-job.txt", out / "sprio.psv", *out.glob("*answers.psv")):
        lines = path.read_text().splitlines(keepends=True)
        rest = (x for x in lines if re.split(r"[ |]", x.removeprefix("JobId="))[0] not in left_out)
        path.write_text("".join(rest))
    jobs = [each for each in kept.facts["jobs"] if each["id"] and each["id"] not in behind]
    (out / "round.json").write_text(json.dumps(kept.facts | {"jobs": jobs}, indent=1) + "\n")


def _number_of(job: str) -> str:
    """That of the whole, for an array's tasks and for a component."""
    return re.split(r"[_+]", job)[0]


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
    submitted = {each["id"] for each in kept.facts["jobs"]} | {aim.job}
    queue = [_number_of(row[0]) for row in kept.waiting_rows()]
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
