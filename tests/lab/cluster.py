"""The description of a cluster and its jobs, and a lab that runs it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from draws import draws_of
from lab import Lab, new_lab

MOST_GPUS = 8
USAGE_STREAM = 1


@dataclass(frozen=True)
class NodeGroup:
    first: int
    last: int
    settings: str
    """The rest of its line in slurm.conf."""

    gres: list[str] = field(default_factory=list)
    """The rest of its lines in gres.conf. `File=gpu[0-1]` names two of the lab's fake devices."""

    @property
    def names(self) -> str:
        return f"n[{self.first}-{self.last}]"


@dataclass(frozen=True)
class Job:
    user: str
    options: str
    """For sbatch. `@3` stands for the id of the round's job with that `number`."""

    number: int


@dataclass
class Cluster:
    seed: int
    features: frozenset[str]
    node_groups: list[NodeGroup] = field(default_factory=list)
    users: list[str] = field(default_factory=list)
    slurm_conf: list[str] = field(default_factory=list)
    topology_conf: list[str] = field(default_factory=list)
    accounts: list[str] = field(default_factory=list)
    """Commands of sacctmgr."""

    limits: list[str] = field(default_factory=list)
    """Commands of sacctmgr that wait for the controller, which registers the TRES."""

    reservations: dict[str, str] = field(default_factory=dict)
    """By name, the rest of `scontrol create`."""

    @property
    def nodes(self) -> int:
        return self.node_groups[-1].last if self.node_groups else 0

    @property
    def staff(self) -> list[str]:
        """The users who are in the group `labstaff`."""
        return self.users[::2]

    def has(self, feature: str) -> bool:
        return feature in self.features


@contextmanager
def running_lab(cluster: Cluster, port: int, prefix: Path | None, debug: str) -> Iterator[Lab]:
    """`debug` is the controller's `DebugFlags`."""
    options = [word for user in cluster.users for word in ("--user", user)]
    options += ["--nodes", f"{cluster.nodes}:1:1", *(["--prefix", str(prefix)] if prefix else [])]
    logging = [f"DebugFlags={debug}", "SlurmctldDebug=verbose"] if debug else []
    with new_lab(port, [*cluster.slurm_conf, *logging], options) as lab:
        _write_nodes(lab, cluster, port)
        with (lab.folder / "etc/group").open("a") as groups:
            groups.write(f"labstaff:x:59999:{','.join(cluster.staff)}\n")
        _account(lab, cluster.accounts)
        _seed_usage(lab, cluster.seed)
        lab.start()
        _account(lab, cluster.limits)
        for name, terms in cluster.reservations.items():
            lab.run("scontrol", "create", f"ReservationName={name}", *terms.split())
        yield lab


def _write_nodes(lab: Lab, cluster: Cluster, port: int) -> None:
    etc, devices = lab.folder / "etc", lab.folder / "dev"
    nodes = "".join(
        f"NodeName={group.names} NodeHostname=localhost NodeAddr=127.0.0.1 "
        f"Port=[{port + 3 + group.first}-{port + 3 + group.last}] {group.settings}\n"
        for group in cluster.node_groups
    )
    conf = etc / "slurm.conf"
    conf.write_text(re.sub(r"(?m)^NodeName=.*\n", nodes, conf.read_text()))
    for number in range(MOST_GPUS):
        (devices / f"gpu{number}").touch()
    (etc / "gres.conf").write_text(
        "".join(
            f"NodeName={group.names} {line.replace('File=', f'File={devices}/')}\n"
            for group in cluster.node_groups
            for line in group.gres
        )
    )
    if cluster.topology_conf:
        (etc / "topology.conf").write_text("\n".join([*cluster.topology_conf, ""]))


def _account(lab: Lab, commands: list[str]) -> None:
    lab.run("sacctmgr", "--immediate", "--quiet", stdin="\n".join([*commands, "exit\n"]))


def _seed_usage(lab: Lab, seed: int) -> None:
    """Some users are idle and some have equal usage, which makes ties."""
    draw = draws_of(seed, USAGE_STREAM)
    associations = lab.run("sacctmgr", "-nP", "show", "assoc", "format=ID,User")
    lab.write_usage(
        {
            int(association): 100_000 if draw.chance(0.3) else 10 ** (3 + 5 * draw.uniform())
            for association in re.findall(r"(?m)^(\d+)\|.", associations)
            if draw.chance(0.75)
        }
    )
