"""Puts a kept round's questions to fairwarp, which sees none of Slurm's answers, and compares."""

import json
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

KINDS = ("start", "sbatch", "refusal", "fairshare", "priority", "reason", "plan")
QUEUE_FORMAT = "%i|%P|%u|%T|%r|%S|%Y|%N"
INPUTS = ("*.conf", "scontrol-*.txt", "sacctmgr-*", "assoc_mgr.txt", "capture.json", "sprio.psv")
PRIORITY_COLUMNS = {3: "priority", 5: "age", 6: "assoc", 7: "fairshare", 8: "size"}
PRIORITY_COLUMNS |= {9: "partition", 10: "qos", 12: "tres"}
UNTRIED = re.compile(" JobState=PENDING Reason=(None|BeginTime) ")
KEPT_OUT = re.compile(r" Reason=(PartitionConfig|uid_|Job's_\w+_not_permitted)")
SAME_REASONS = {
    # Which of these a job that waits for nodes shows depends on which scheduler came last.
    "None$|Priority$|Nodes required": "Resources",
    # A job that a partition keeps out shows the first until a main pass has reached it. squeue then
    # prints a sentence.
    r"AccountNotAllowed|QOSNotAllowed|Job's \w+ not permitted|uid \d+ not in": "PartitionConfig",
}
PLAN_SLACK_S = 5
"""A cycle takes time, and a plan can count from any moment of it."""


class CompareError(Exception):
    """fairwarp could not answer."""


@dataclass(frozen=True)
class Answer:
    kind: str
    about: str
    """A job's id, with the partition for a priority; or an association."""

    slurm: str
    fairwarp: str
    is_equal: bool

    @property
    def job(self) -> str:
        return re.split(r"[ _+]", self.about)[0]


def field_of(record: str, key: str) -> str:
    """The first value of that name in a line of `scontrol -o`."""
    found = re.search(rf"(?:^| ){key}=(\S*)", record)
    return found[1] if found else ""


def ids_of(job: dict[str, Any]) -> set[str]:
    """A job of round.json has a second id if it missed its lone start and was submitted anew."""
    return {each for each in (job["id"], job.get("missed_as")) if each}


class Round:
    """A folder that rounds.py wrote."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.facts: dict[str, Any] = json.loads(self._read("round.json"))

    def options_of(self, job: str) -> str:
        """An array's tasks and a heterogeneous job's parts have the options of the whole."""
        jobs = {key: each for each in self.facts["jobs"] for key in ids_of(each)}
        if job not in jobs:
            record = next((line for line in self._jobs() if line.startswith(f"JobId={job} ")), "")
            job = field_of(record, "ArrayJobId") or field_of(record, "HetJobId")
        return f"{jobs[job]['user']} {jobs[job]['options']}" if job in jobs else ""

    def compare(self, command: list[str], kinds: tuple[str, ...] = KINDS) -> list[Answer]:
        """`command` is fairwarp, with any flags. Earlier answers cannot depend on later ones."""
        with tempfile.TemporaryDirectory(prefix="fairwarp-round-") as scratch:
            site = Path(scratch)
            self.write_blind(site)
            ask = _Asker(command, site)
            answers: list[Answer] = []
            if self.facts["priority_pass"] and not {"fairshare", "priority"}.isdisjoint(kinds):
                answers += [*self._fairshares(ask), *self._priorities(ask)]
            if self.facts["backfill_cycle"] and not {"reason", "plan"}.isdisjoint(kinds):
                answers += self._queue(ask)
            if self.facts["backfill_cycle"] and "refusal" in kinds:
                answers += self._refusals(ask)
            if not {"start", "sbatch"}.isdisjoint(kinds):
                answers[:0] = self._starts(ask, kinds)
        return [answer for answer in answers if answer.kind in kinds]

    def write_blind(self, site: Path) -> None:
        """Copies the capture without its priorities, Reasons, plans and fairshare figures."""
        for path in (path for pattern in INPUTS for path in self.folder.glob(pattern)):
            shutil.copyfile(path, site / path.name)
        for name, edit in (
            ("sprio.psv", _blind_priority),
            ("scontrol-job.txt", self._blind_job),
            ("assoc_mgr.txt", _blind_association),
        ):
            if (site / name).exists():
                lines = self._read(name).splitlines()
                (site / name).write_text("".join(f"{line and edit(line)}\n" for line in lines))

    def write_before_start(self, site: Path, job: str) -> int:
        """Turns a blind copy into the state in which `job` was tried alone. Returns that moment."""
        starts = json.loads(self._read("starts.json"))
        records = {field_of(each["after"], "JobId"): each["after"] for each in starts}
        start = next(each for each in starts if each["after"] is records[job])
        waiting = re.sub(r" Priority=0 ", " Priority=1 ", start["before"])
        submitted = field_of(waiting, "SubmitTime")
        waiting = re.sub(r" (EligibleTime|AccrueTime)=\S+", rf" \1={submitted}", waiting)
        lines = [*(records[each] for each in start["running"]), waiting]
        (site / "scontrol-job.txt").write_text("".join(f"{self._blind_job(x)}\n" for x in lines))
        (site / "sprio.psv").unlink(missing_ok=True)
        nodes = re.sub(r" (CPUAlloc|AllocMem)=\d+", r" \1=0", self._read("scontrol-node.txt"))
        nodes = re.sub(r" AllocTRES=\S*", " AllocTRES=", re.sub(r" Owner=\S*", " Owner=N/A", nodes))
        (site / "scontrol-node.txt").write_text(re.sub(r" State=\S+", " State=IDLE", nodes))
        return _epoch(field_of(start["after"], "LastSchedEval"))

    def _lone_starts(self) -> Iterator[str]:
        """The records, after their trial, of the jobs that the main scheduler tried alone."""
        starts = json.loads(self._read("starts.json"))
        known = {field_of(each["after"], "JobId") for each in starts}
        for start in starts:
            after = start["after"]
            # The others were not tried in time, or took part in a preemption.
            is_tried = not UNTRIED.search(after) and " Scheduler=Main " in after
            if "before" in start and is_tried and known.issuperset(start["running"]):
                yield after

    def _starts(self, ask: "_Asker", kinds: tuple[str, ...]) -> Iterator[Answer]:
        for record in self._lone_starts():
            job = field_of(record, "JobId")
            now = self.write_before_start(ask.site, job)
            if "start" in kinds:
                yield _start_from_record(ask, record, now)
            if "sbatch" in kinds and field_of(record, "JobState") == "RUNNING":
                yield _start_from_options(ask, record, now, self.options_of(job))

    def _refusals(self, ask: "_Asker") -> Iterator[Answer]:
        for job in self.facts["jobs"]:
            # These name other jobs, have several parts, or may have missed their deadline only
            # through the round's --begin.
            if ids_of(job) or re.search(":@| : |--deadline", job["options"]):
                continue
            options = ["--test-only", "--user", job["user"], *job["options"].split()]
            printed = " ".join(ask("sbatch", *options, may_fail=True).split())
            about = f"of {job['user']} {job['options']}"
            yield Answer("refusal", about, "refuses", printed, printed.startswith("sbatch: error"))

    def _fairshares(self, ask: "_Asker") -> Iterator[Answer]:
        def factors(table: str) -> dict[str, str]:
            header, *rows = _rows(table)
            column = header.index("FairShare")
            return {f"{row[0]} {row[1]}": row[column] for row in rows if row[1]}

        ours = factors(ask("sshare", "-a", "-P", "-o", "Account,User,FairShare"))
        yield from _paired("fairshare", factors(self._read("sshare.psv")), ours)

    def _priorities(self, ask: "_Asker") -> Iterator[Answer]:
        """Only the priority counts. The factors that differ are shown beside it."""
        layout = "%i|%r|%u|%Y|%S|%A|%B|%F|%J|%P|%Q|%N|%T"
        printed = ask("sprio", f"--now={self.facts['priority_pass']}", "-h", "-o", layout)
        theirs = {f"{row[0]} {row[1]}": row for row in _rows(self._read("sprio.psv"))[1:]}
        ours = {f"{row[0]} {row[1]}": row for row in _rows(printed)}
        for entry in theirs | ours:
            sides = theirs.get(entry), ours.get(entry)
            columns = [
                column
                for column in PRIORITY_COLUMNS
                if column == 3 or (sides[0] and sides[1] and sides[0][column] != sides[1][column])
            ]
            slurm, fairwarp = (
                " ".join(f"{PRIORITY_COLUMNS[each]}={row[each]}" for each in columns if row)
                for row in sides
            )
            is_equal = slurm.partition(" ")[0] == fairwarp.partition(" ")[0]
            yield Answer("priority", entry, slurm or "none", fairwarp or "none", is_equal)

    def _queue(self, ask: "_Asker") -> Iterator[Answer]:
        now = f"--now={self.facts['backfill_cycle']}"
        return self._against(ask("squeue", now, "-h", "-o", QUEUE_FORMAT))

    def compare_with_next_cycle(self) -> list[Answer]:
        """Sets the controller's own later answers, for the same jobs, in fairwarp's place."""
        later = self.folder / "next-answers.psv"
        return list(self._against(later.read_text())) if later.exists() else []

    def _against(self, queue: str) -> Iterator[Answer]:
        ours = {row[0]: row for row in _rows(queue)}
        # Backfill wipes the Reason of a limit, and the next main pass gives it again.
        after_main = {row[0]: row[4] for row in _rows(self._read_any("main-answers.psv"))}
        for job, _, _, _, reason, start, nodes, _ in self.waiting_rows():
            _, _, _, state, our_reason, our_start, our_nodes, held = ours.get(job, ["absent"] * 8)
            if state != "PENDING":
                our_reason, our_nodes = state, held
            shown = {reason, after_main.get(job, reason)} if reason == "None" else {reason}
            is_equal = _plain(our_reason) in map(_plain, shown)
            yield Answer("reason", job, reason, our_reason, is_equal)
            if start[0].isdigit() and our_start[0].isdigit():
                is_near = abs(_epoch(start) - _epoch(our_start)) <= PLAN_SLACK_S
                is_equal = is_near and nodes == our_nodes
            else:
                is_equal = start == our_start
            yield Answer("plan", job, f"{start} {nodes}", f"{our_start} {our_nodes}", is_equal)

    def waiting_rows(self) -> list[list[str]]:
        """Those of Slurm's squeue, by tier and priority, as the controller takes them."""
        rows = [row for row in _rows(self._read("answers.psv")) if row[3] == "PENDING"]
        lines = self._read("scontrol-partition.txt").splitlines()
        tiers = {field_of(x, "PartitionName"): int(field_of(x, "PriorityTier") or 0) for x in lines}
        priorities = {field_of(x, "JobId"): int(field_of(x, "Priority") or 0) for x in self._jobs()}

        def rank(row: list[str]) -> tuple[int, int, int]:
            job = re.split(r"[_+]", row[0])[0]
            return (
                -max(tiers[each] for each in row[1].split(",")),
                -priorities.get(job, 0),
                int(job),
            )

        return sorted(rows, key=rank)

    def _jobs(self) -> list[str]:
        return self._read("scontrol-job.txt").splitlines()

    def _read_any(self, name: str) -> str:
        return self._read(name) if (self.folder / name).exists() else ""

    def _blind_job(self, line: str) -> str:
        return _blind_job(self._with_hidden_facts(line))

    def _with_hidden_facts(self, record: str) -> str:
        """Adds what the lab knows of a waiting job, and no capture could show."""
        user, _, options = self.options_of(field_of(record, "JobId")).partition(" ")
        # Before 25.05 a record leaves out --segment.
        if (found := re.search(r"--segment=(\d+)", options)) and "SegmentSize" not in record:
            record += f" SegmentSize={found[1]}"
        if " JobState=PENDING " not in record:
            return record
        partition = f"PartitionName={field_of(record, 'Partition')} AllowGroups=labstaff"
        is_outsider = user not in self.facts.get("staff", [user])
        if is_outsider and partition in self._read("scontrol-partition.txt"):
            record = re.sub(r" Reason=\S+", " Reason=uid_not_in_group", record)
        # A job that was never let as far as its nodes shows an estimate of them as its most too.
        if KEPT_OUT.search(record) and not re.search(r"(?:^| )(-N|--nodes)", options):
            record = re.sub(r" NumNodes=(\d+)-\1 ", r" NumNodes=\1 ", record)
        return record

    def _read(self, name: str) -> str:
        return (self.folder / name).read_text()


@dataclass
class Tally:
    """Counts the rounds, and the answers of each kind."""

    compared: Counter[str] = field(default_factory=Counter)
    equal: Counter[str] = field(default_factory=Counter)

    def add_round(self, answers: list[Answer]) -> None:
        for answer in answers:
            self._count(answer.kind, answer.is_equal)
        self._count("round", all(answer.is_equal for answer in answers))

    def passes(self) -> bool:
        return 0 < self.equal["round"] == self.compared["round"]

    def __str__(self) -> str:
        return "\n".join(
            f"{kind:10} {self.equal[kind]:6} of {count:6} equal {self.equal[kind] / count:7.1%}"
            for kind in ("round", *KINDS)
            if (count := self.compared[kind])
        )

    def _count(self, kind: str, is_equal: bool) -> None:
        self.compared[kind] += 1
        self.equal[kind] += is_equal


def first_differences(answers: list[Answer]) -> list[Answer]:
    """The first of each kind. One job planned otherwise moves those behind it."""
    firsts: dict[str, Answer] = {}
    for answer in answers:
        if not answer.is_equal:
            firsts.setdefault(answer.kind, answer)
    return list(firsts.values())


@dataclass(frozen=True)
class _Asker:
    command: list[str]
    site: Path

    def __call__(self, view: str, *flags: str, may_fail: bool = False) -> str:
        words = [self.command[0], view, "--site", str(self.site), *self.command[1:], *flags]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        last_line = done.stderr.strip().rpartition("\n")[2]
        if done.returncode > 0 and may_fail:
            return done.stdout or last_line
        if done.returncode != 0:
            raise CompareError(f"{view} ended with status {done.returncode}: {last_line}")
        return done.stdout


def _start_from_record(ask: _Asker, record: str, now: int) -> Answer:
    job = field_of(record, "JobId")
    rows = json.loads(ask("squeue", f"--now={now}", "--json"))
    row: dict[str, str] = next((row for row in rows if row["job_id"] == job), {})
    ours = theirs = "waits"
    if row.get("state") == "RUNNING":
        ours = f"{row['nodelist']} {_allocation(row['tres'])}"
    if field_of(record, "JobState") == "RUNNING":
        held = field_of(record, "AllocTRES") or field_of(record, "TRES")
        theirs = f"{field_of(record, 'NodeList')} {_allocation(held)}"
    return Answer("start", job, theirs, ours, theirs == ours)


def _start_from_options(ask: _Asker, record: str, now: int, submission: str) -> Answer:
    """Takes the job's record out of the site, and gives its options to `sbatch --test-only`."""
    jobs = ask.site / "scontrol-job.txt"
    running = jobs.read_text().splitlines(keepends=True)[:-1]
    jobs.write_text("".join(running) or "No jobs in the system\n")
    user, *options = submission.split()
    printed = ask("sbatch", f"--now={now}", "--test-only", "--user", user, *options, may_fail=True)
    ours = " ".join(printed.split())
    if found := re.search(r"start at (\S+) using (\d+) processors on nodes (\S+)", printed):
        ours = f"{found[3]} cpu={found[2]}" if _epoch(found[1]) == now else "waits"
    theirs = f"{field_of(record, 'NodeList')} cpu={field_of(record, 'NumCPUs')}"
    return Answer("sbatch", field_of(record, "JobId"), theirs, ours, theirs == ours)


def _blind_priority(line: str) -> str:
    row = line.split("|")
    if row[0] != "JOBID":
        for column in (3, *range(5, 11), *range(13, 19)):
            row[column] = "1"
    return re.sub(r"=[\d.]+", "=1", "|".join(row))


def _blind_job(line: str) -> str:
    # A priority of 0 is a hold, and its Reason says whose.
    if " Priority=0 " in line:
        return line
    line = re.sub(r" Priority=\d+", " Priority=1", line)
    if " JobState=PENDING " in line:
        # Nothing else shows that a user is outside a partition's groups.
        line = re.sub(r" Reason=(?!uid_)\S+", " Reason=None", line)
        line = re.sub(r" (StartTime|EndTime)=\S+", r" \1=Unknown", line)
        line = re.sub(r" SchedNodeList=\S*", "", line)
    return line


def _blind_association(line: str) -> str:
    line = re.sub(r"(Factor=\d+)/[^/]+/(\d+)/\S+", r"\1/0.00/\2/0.00", line)
    return re.sub(r"(Efctv=[^/]+)\S+", r"\1/0.00/0.00", line)


def _allocation(tres: str) -> str:
    """CPUs, memory in MiB and GRES, in one order and one unit."""
    units = {"": 1, "K": 1 / 1024, "M": 1, "G": 1024, "T": 1024**2}
    amounts = re.findall(r"(?:^|,)(cpu|mem|gres/[^=]+)=([\d.]+)([KMGT]?)", tres)
    return ",".join(f"{name}={float(n) * units[unit]:.0f}" for name, n, unit in sorted(amounts))


def _plain(reason: str) -> str:
    return next((name for words, name in SAME_REASONS.items() if re.match(words, reason)), reason)


def _paired(kind: str, slurm: dict[str, str], fairwarp: dict[str, str]) -> Iterator[Answer]:
    for about in slurm | fairwarp:
        theirs, ours = slurm.get(about, "none"), fairwarp.get(about, "none")
        yield Answer(kind, about, theirs, ours, theirs == ours)


def _epoch(stamp: str) -> int:
    """The lab's clock is in UTC, and some of its commands do not say so."""
    return int(datetime.fromisoformat(stamp[:19] + "+00:00").timestamp())


def _rows(output: str) -> list[list[str]]:
    return [[cell.strip() for cell in line.split("|")] for line in output.splitlines()]
