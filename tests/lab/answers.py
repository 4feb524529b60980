"""Puts the same questions to Slurm's commands and to fairwarp's, and compares the answers."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

KINDS = ("fairshare", "priority", "reason", "plan")
NO_PLAN = "N/A (null)"

Answers = dict[tuple[str, str], str]
"""By the kind of question, and the job or association that it is about."""

Command = Callable[..., str]
"""Runs Slurm's or fairwarp's `squeue`, `sprio` or `sshare`, and returns what it prints."""


def plans(run: Command) -> Answers:
    answers = {}
    for job, plan, reason in _rows(run("squeue", "-h", "--start", "-o", "%A|%S %Y|%r")):
        answers["plan", job] = plan
        # Slurm has a second wording for jobs that wait for nodes.
        answers["reason", job] = "Resources" if reason.startswith("Nodes required") else reason
    return answers


def priorities(run: Command) -> Answers:
    rows = _rows(run("sprio", "-h", "-o", "%i %r|%Y"))
    return {("priority", entry): priority for entry, priority in rows}


def fairshares(run: Command) -> Answers:
    rows = _rows(run("sshare", "-a", "-U", "-n", "-P", "-o", "Account,User,FairShare"))
    return {("fairshare", f"{account} {user}"): factor for account, user, factor in rows}


def as_text(answers: Answers) -> str:
    return "".join(f"{kind} {item}|{answer}\n" for (kind, item), answer in answers.items())


@dataclass
class Tally:
    """Counts the seeds, and the answers of each kind."""

    compared: Counter[str] = field(default_factory=Counter)
    equal: Counter[str] = field(default_factory=Counter)

    def add_seed(self, slurm: Answers, fairwarp: Answers) -> list[str]:
        """Describes each answer that differs, or that one side lacks.

        Reasons are only counted: where the last pass did not reach a job, Slurm keeps an older one.
        """
        differences = []
        for kind, item in slurm | fairwarp:
            theirs, ours = slurm.get((kind, item)), fairwarp.get((kind, item))
            if theirs == ours == NO_PLAN:
                continue
            self._count(kind, theirs == ours)
            if theirs != ours and kind != "reason":
                differences.append(f"{kind} {item}: Slurm {theirs!r}, fairwarp {ours!r}")
        self._count("seed", not differences)
        return differences

    def passes(self) -> bool:
        """Whether no seed differs, and every kind of answer was seen."""
        return self.equal["seed"] == self.compared["seed"] and all(map(self.compared.get, KINDS))

    def __str__(self) -> str:
        return "\n".join(
            f"{kind:10} {self.equal[kind]:6} of {self.compared[kind]:6} equal"
            for kind in ("seed", *KINDS)
        )

    def _count(self, kind: str, is_equal: bool) -> None:
        self.compared[kind] += 1
        self.equal[kind] += is_equal


def _rows(output: str) -> list[list[str]]:
    return [line.strip().split("|") for line in output.splitlines()]
