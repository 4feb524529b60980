"""Shrinks a round's difference to a few jobs, by playing fewer and fewer of them again."""

from collections.abc import Callable
from pathlib import Path

from answers import Answer, Round
from cluster import Job
from lab import LabError
from rounds import Player

NOT_IN_A_CASE = ("slurmctld.log",)


def shrink(player: Player, kept: Round, aim: Answer, command: list[str], out: Path) -> list[Job]:
    """Writes the smallest round found in which `aim`'s job still differs in the same kind."""
    by_id = {
        each["id"]: Job(each["user"], each["options"], each["number"])
        for each in kept.facts["jobs"]
        if each["id"]
    }
    if aim.job not in by_id:
        raise LabError(f"{aim.about} is not a job that was submitted by itself")
    culprit = by_id[aim.job]

    def differs(jobs: list[Job], is_last: bool = False) -> bool:
        player.play(jobs, out, awaits_priorities=is_last or aim.kind == "priority")
        again = Round(out)
        ids = {each["id"] for each in again.facts["jobs"] if each["number"] == culprit.number}
        answers = again.compare(command, (aim.kind,))
        still = any(answer.job in ids and not answer.is_equal for answer in answers)
        print(f"{len(jobs)} jobs: {'it differs' if still else 'equal'}", flush=True)
        return still

    jobs = list(by_id.values())
    # Most differences need only the jobs that ran, and those that were planned earlier.
    queue = [answer.job for answer in kept.compare(command, ("plan",))]
    ahead = queue[: queue.index(aim.job)] if aim.job in queue else []
    behind = {by_id.get(job) for job in queue if job not in (*ahead, aim.job)}
    for guess in ([culprit], [job for job in jobs if job not in behind]):
        if differs(guess):
            jobs = guess
            break
    jobs = _fewest(jobs, culprit, differs)
    if not differs(jobs, is_last=True):
        raise LabError("the difference does not show in every run")
    for name in NOT_IN_A_CASE:
        (out / name).unlink()
    return jobs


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
