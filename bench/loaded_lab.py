"""A real Slurm 24.11 with a full machine and a long queue, and the CPU time of its threads."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/lab"))

from draws import Draws
from harness import ROOT, install_packages
from lab import Lab, LabError, new_lab, wait_for

SLURM = Path("/opt/slurm-24.11")
CPUS = 64
PROJECTS_PER_USER, USERS_PER_PROJECT, PROJECTS_PER_DIVISION = 5, 20, 25
# The head of the queue has no arrays, and is longer than backfill tests in a cycle.
PLAIN_JOBS, ARRAY_TASKS = 600, 100
SEED = 20240101
SETTINGS = """
    MaxJobCount=2000000 MessageTimeout=100 SlurmctldDebug=error PriorityWeightAge=10000
    PriorityWeightFairshare=100000 PriorityWeightJobSize=10000 PriorityWeightPartition=1000000
    PriorityWeightTRES=CPU=1000,Mem=1000 SchedulerParameters=bf_max_time=3600,bf_continue
"""
BEGIN = time.monotonic()


def require_slurm() -> None:
    """Builds it if it is missing."""
    if os.geteuid() != 0:
        raise LabError("a Slurm controller needs root")
    install_packages("lab")
    if not (SLURM / "sbin/slurmctld").exists():
        subprocess.run([ROOT / "tests/lab/build-slurm", "trixie", SLURM], check=True)


def progress(step: str) -> None:
    print(f"{time.monotonic() - BEGIN:4.0f} s  {step}", file=sys.stderr)


def association_id(user: int, nth: int) -> int:
    # The low numbers are left to root and the accounts.
    return 10_000 + user * PROJECTS_PER_USER + nth


def project_of(user: int, nth: int) -> int:
    return (user - 1) // USERS_PER_PROJECT * PROJECTS_PER_USER + nth


def tree_as_sql(users: int) -> Iterator[str]:
    """Divisions of projects of users. sacctmgr would take minutes to add them one by one."""
    draw = Draws(SEED)
    # The account root has the first id, and the user root the second.
    accounts, account_ids = {"root": (1, "/")}, count(3)

    def association(number: int, names: tuple[str, str, str], lineage: str, default: bool) -> str:
        above = accounts[names[2] or names[0]][0]
        values = (1, number, *names, above, lineage, int(default), draw.between(1, 100))
        columns = "creation_time,id_assoc,acct,user,parent_acct,id_parent,lineage,is_def,shares"
        return f"INSERT INTO lab_assoc_table ({columns}) VALUES {values};"

    def account(name: str, parent: str) -> Iterator[str]:
        number, lineage = accounts[name] = (next(account_ids), f"{accounts[parent][1]}{name}/")
        columns = "creation_time,name,description,organization"
        yield f"INSERT INTO acct_table ({columns}) VALUES {(1, name, '', '')};"
        yield association(number, (name, "", parent), lineage, default=False)

    yield "START TRANSACTION;"
    for project in range(project_of(users, PROJECTS_PER_USER)):
        division = f"d{project // PROJECTS_PER_DIVISION}"
        if division not in accounts:
            yield from account(division, "root")
        yield from account(f"p{project}", division)
    for user in range(1, users + 1):
        yield f"INSERT INTO user_table (creation_time,name) VALUES (1, 'u{user}');"
        for nth in range(PROJECTS_PER_USER):
            name = f"p{project_of(user, nth)}"
            lineage = f"{accounts[name][1]}0-u{user}/"
            yield association(association_id(user, nth), (name, f"u{user}", ""), lineage, nth == 0)
    yield "COMMIT;"


@contextmanager
def running_lab(nodes: int, users: int, period_minutes: int) -> Iterator[Lab]:
    port = int(os.environ.get("FAIRWARP_LAB_PORT", "29400"))
    conf = [*SETTINGS.split(), f"PriorityCalcPeriod={period_minutes}"]
    options = ["--nodes", f"{nodes}:{CPUS}:256000", "--one-slurmd", "--prefix", str(SLURM)]
    options += [word for user in range(1, users + 1) for word in ("--user", f"u{user}")]
    with new_lab(port, conf, options) as lab:
        lab.stop("slurmdbd")
        client = ["mariadb", "--no-defaults", f"--socket={lab.folder}/run/mariadb.socket"]
        lab.run(*client, "slurm_acct_db", stdin="\n".join(tree_as_sql(users)))
        draw = Draws(SEED)
        associations = range(association_id(1, 0), association_id(users + 1, 0))
        lab.write_usage({each: 10 ** (4 + 5 * draw.uniform()) for each in associations})
        try:
            lab.start()
            yield lab
        finally:
            # No job has a process, so this saves cancelling them one by one.
            lab.stop("slurmctld")


def draw_job(draw: Draws, users: int, most_nodes: int, cpus: int) -> tuple[str, int, list[str]]:
    """Returns its user, nodes and options. Half take one node, and one in a hundred takes 256."""
    user, luck = draw.between(1, users), draw.uniform()
    if 0.5 <= luck < 0.96:
        nodes = draw.pick([2, 2, 2, 4, 4, 4, 8, 8, 16])
    else:
        nodes = 1 if luck < 0.5 else 64 if luck < 0.99 else 256
    nodes = min(nodes, most_nodes)
    project = project_of(user, draw.between(0, PROJECTS_PER_USER - 1))
    options = [f"--account=p{project}", f"--nodes={nodes}", f"--ntasks-per-node={cpus}"]
    options += ["--exclusive"] if cpus == CPUS else ["--mem-per-cpu=2000"]
    options += [f"--time={draw.between(120, 1439)}", "--job-name=load", "--chdir=/tmp"]
    return f"u{user}", nodes, options


def fill(
    lab: Lab, nodes: int, users: int, pending: int, is_shared: bool, plain_jobs: int = PLAIN_JOBS
) -> None:
    """On shared nodes two jobs run on each, and the waiting ones ask for up to three quarters."""
    draw, names = Draws(SEED), lab.run("sinfo", "-Nho%N").split()
    for cpus in (24, CPUS - 24) if is_shared else (CPUS,):
        idle = nodes
        while idle > 0:
            user, size, options = draw_job(draw, users, idle, cpus)
            options += [f"--nodelist={','.join(names[nodes - idle :][:size])}"]
            lab.run("salloc", *options, "--quiet", "--no-shell", "--immediate=60", user=user)
            idle -= size

    # A partition that is down takes jobs without trying to place them.
    lab.run("scontrol", "update", "PartitionName=batch", "State=DOWN")
    draw, queued = Draws(SEED + 1), 0
    while queued < pending:
        cpus = draw.pick([4, 8, 16, 32, 48]) if is_shared else CPUS
        user, _, options = draw_job(draw, users, nodes, cpus)
        options += ["--output=/dev/null", "--export=NONE", "--wrap=true", "--parsable"]
        tasks = 1 if queued < plain_jobs else min(pending - queued, ARRAY_TASKS)
        queued += tasks
        if tasks == 1:
            lab.run("sbatch", *options, user=user)
            continue
        # Arrays fill the queue far faster. They wait behind the plain jobs, which backfill tests,
        # and an update gives each task a record of its own.
        array = lab.run("sbatch", *options, f"--array=1-{tasks}", "--nice=500000", user=user)
        lab.run("scontrol", "update", f"JobId={array.strip()}_[2-{tasks}]", "Comment=split")


def controller_in_proc(lab: Lab) -> Path:
    return Path("/proc", (lab.folder / "run/slurmctld.pid").read_text().split()[0])


def thread_seconds(lab: Lab, name: str) -> float:
    """The CPU time so far of one of the controller's threads."""
    for thread in (controller_in_proc(lab) / "task").iterdir():
        # The threads that serve requests come and go.
        with suppress(FileNotFoundError, ProcessLookupError):
            if (thread / "comm").read_text().strip() == name:
                return int((thread / "schedstat").read_text().split()[0]) / 1e9
    raise LabError(f"slurmctld has no thread {name}")


def time_next_pass(lab: Lab, thread: str, passes: Callable[[], int], *trigger: str) -> float:
    """The thread's CPU time until `passes` changes. It sleeps between its passes."""
    before, begin = passes(), thread_seconds(lab, thread)
    if trigger:
        lab.run(*trigger)
    # Reading the thread's time also notices a controller that has died.
    wait_for(thread, lambda: thread_seconds(lab, thread) and passes() != before, seconds=7200)
    time.sleep(0.5)
    return thread_seconds(lab, thread) - begin
