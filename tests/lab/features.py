"""What a seed's cluster may have. Each seed gets some of these, about as often as real sites do."""

from collections.abc import Iterable
from dataclasses import dataclass

from draws import Draws


@dataclass(frozen=True)
class Feature:
    rate: float
    """The share of seeds that have it, among those that have what it needs."""

    needs: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    since: str = "22.05"


GPUS, NOT_LINEAR = ("gpus",), ("linear",)

# A feature comes after those that it names.
FEATURES = {
    # This is one fixed site, and it goes with no other feature.
    "university": Feature(0.12),
    # How nodes are shared.
    "linear": Feature(0.08),
    "cr-cpu": Feature(0.2, excludes=NOT_LINEAR),
    "cr-socket": Feature(0.03, excludes=("linear", "cr-cpu")),
    "no-memory": Feature(0.15),
    "lln": Feature(0.1, excludes=NOT_LINEAR),
    "oversubscribe": Feature(0.12),
    "exclusive-user": Feature(0.12, excludes=NOT_LINEAR),
    # Nodes.
    "sockets": Feature(0.8),
    "threads": Feature(0.5),
    "cpus-count-cores": Feature(0.2, ("threads",)),
    "one-task-per-core": Feature(0.15, ("threads",), ("linear", "cr-cpu")),
    "core-spec": Feature(0.1, excludes=NOT_LINEAR),
    "memory-spec": Feature(0.25),
    "weights": Feature(0.4),
    "gpus": Feature(0.6, excludes=NOT_LINEAR),
    "gpu-types": Feature(0.6, GPUS),
    "gpu-sockets": Feature(0.5, ("gpus", "sockets")),
    "restricted-cores": Feature(0.2, ("gpu-sockets",), since="24.11"),
    "gpu-defaults": Feature(0.35, GPUS),
    "shards": Feature(0.12, GPUS),
    "mps": Feature(0.07, GPUS, ("shards",)),
    "count-only-gres": Feature(0.12, excludes=NOT_LINEAR),
    "tree": Feature(0.25),
    "blocks": Feature(0.12, excludes=("linear", "tree"), since="24.11"),
    # Policy.
    "partitions": Feature(0.75),
    "tiers": Feature(0.35, ("partitions",)),
    "preemption": Feature(0.15, ("partitions",), ("oversubscribe",)),
    "allow-lists": Feature(0.15, ("partitions",)),
    "memory-limits": Feature(0.2, excludes=("no-memory",)),
    "accounts": Feature(0.6),
    "limits": Feature(0.4),
    "size-factor": Feature(0.55),
    "tres-factor": Feature(0.4),
    "priority-flags": Feature(0.3),
    "classic-fairshare": Feature(0.15),
    "backfill-caps": Feature(0.3),
    "running-job-reserve": Feature(0.08),
    "licenses": Feature(0.25),
    "backfill-licenses": Feature(0.4, ("licenses",)),
    "job-caps": Feature(0.06),
    # Requests.
    "exclusive": Feature(0.5),
    "node-ranges": Feature(0.25),
    "node-count-lists": Feature(0.1, since="24.11"),
    "hints": Feature(0.5, ("threads",)),
    "task-layout": Feature(0.2),
    "tres-per-task": Feature(0.15, since="24.11"),
    "gpu-counts": Feature(0.7, GPUS),
    "per-gpu": Feature(0.45, GPUS),
    "gpu-binding": Feature(0.5, ("gpu-sockets",)),
    "constraints": Feature(0.4),
    "prefer": Feature(0.12),
    "node-lists": Feature(0.2),
    "node-order": Feature(0.1),
    "switches": Feature(0.5, ("tree",)),
    "segments": Feature(0.6, ("blocks",)),
    "several-partitions": Feature(0.4, ("partitions",)),
    "deadlines": Feature(0.1),
    "time-min": Feature(0.12),
    "dependencies": Feature(0.3),
    "kill-invalid-depend": Feature(0.4, ("dependencies",)),
    "arrays": Feature(0.2),
    "heterogeneous": Feature(0.08),
    # A new feature goes last, so that the seeds keep their others.
    "cpu-caps": Feature(0.1, ("partitions",), ("linear", "cr-socket")),
    "reservations": Feature(0.15),
    "flexible-reservations": Feature(0.4, ("reservations",)),
    "maintenance": Feature(0.4, ("reservations",)),
}


def random_features(draw: Draws, release: str) -> frozenset[str]:
    chosen: set[str] = set()
    for name, feature in FEATURES.items():
        is_possible = chosen.issuperset(feature.needs) and chosen.isdisjoint(feature.excludes)
        if draw.chance(feature.rate) and is_possible and feature.since <= release:
            chosen.add(name)
    # Slurm 24.11 does not start with select/linear and a tree.
    if "linear" in chosen and release >= "24.11":
        chosen -= {"tree", "switches"}
    return frozenset({"university"} if "university" in chosen else chosen)


def named_features(names: Iterable[str], release: str) -> frozenset[str]:
    """These, and all that they need."""
    chosen = set(names)
    if unknown := chosen - FEATURES.keys():
        raise ValueError(f"no feature is called {min(unknown)}; choose from {', '.join(FEATURES)}")
    for name, feature in reversed(FEATURES.items()):
        if name not in chosen:
            continue
        chosen.update(feature.needs)
        if feature.since > release:
            raise ValueError(f"Slurm {release} does not have {name}")
        if clashes := chosen.intersection(feature.excludes):
            raise ValueError(f"{name} does not go with {min(clashes)}")
    return frozenset(chosen)
