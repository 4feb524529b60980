"""Makes up the settings, accounts and jobs that a seed gives to a real controller.

They ask for nothing that docs/slurm.md lists as not modelled. docs/validation.md names seeds, and
one draw more or less here changes the cluster of every seed.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from draws import MODULUS, Draws

QOS_COUNT = 3


@dataclass(frozen=True)
class NodeGroup:
    first: int
    count: int
    cpus: int
    memory_mib: int
    gpus: int
    feature: str
    settings: list[str]
    """More words for its line in slurm.conf."""


@dataclass(frozen=True)
class Job:
    user: str
    options: list[str]
    """For sbatch."""


@dataclass
class Cluster:
    node_groups: list[NodeGroup] = field(default_factory=list)
    users: list[str] = field(default_factory=list)
    slurm_conf: list[str] = field(default_factory=list)
    topology_conf: list[str] = field(default_factory=list)
    sacctmgr_commands: list[str] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)

    @property
    def nodes(self) -> int:
        return sum(group.count for group in self.node_groups)


def random_cluster(seed: int) -> Cluster:
    draw, cluster = _draws_of(seed), Cluster()
    is_linear = draw.chance(0.3)
    _add_nodes(draw, cluster, is_linear)
    if draw.chance(0.2):
        _add_topology(draw, cluster)
    partition_sizes = _add_partitions(draw, cluster)
    has_fair_tree = not draw.chance(0.3)
    weighs_size = _add_priority_weights(draw, cluster, has_fair_tree)
    _add_priority_flags(draw, cluster, has_fair_tree)
    _add_scheduling(draw, cluster, is_linear)
    _add_qos(draw, cluster, has_fair_tree)
    associations = _add_tree(draw, cluster)
    for _ in range(draw.between(50, 80)):
        cluster.jobs.append(_job(draw, cluster, partition_sizes, associations, weighs_size))
    return cluster


def random_usage(seed: int, associations: Iterable[int]) -> dict[int, float]:
    """Some users are idle and some have equal usage, which makes ties."""
    draw = _draws_of(seed)
    return {
        association: 100_000 if draw.chance(0.3) else 10 ** (3 + 5 * draw.uniform())
        for association in associations
        if draw.chance(0.75)
    }


def _draws_of(seed: int) -> Draws:
    draw = Draws(seed * 7919 % (MODULUS - 1) + 1)
    # The first draws of neighbouring seeds are alike.
    for _ in range(8):
        draw.uniform()
    return draw


def _add_nodes(draw: Draws, cluster: Cluster, is_linear: bool) -> None:
    groups = draw.pick([1, 1, 2, 3])
    for group in range(1, groups + 1):
        count = draw.between(2, 14 if groups == 1 else 6)
        cpus = draw.pick([4, 8, 8, 16])
        gpus = 4 if group > 1 and not is_linear and draw.chance(0.3) else 0
        memory_mib = cpus * draw.pick([2000, 4000])
        settings = draw.maybe(0.3, f"Weight={draw.between(1, 3)}")
        cluster.node_groups.append(
            NodeGroup(cluster.nodes + 1, count, cpus, memory_mib, gpus, f"f{group}", settings)
        )


def _add_topology(draw: Draws, cluster: Cluster) -> None:
    cluster.slurm_conf.append("TopologyPlugin=topology/tree")
    width = draw.between(2, 4)
    leaves = [
        f"SwitchName=s{leaf} Nodes=n[{first}-{min(first + width - 1, cluster.nodes)}]"
        for leaf, first in enumerate(range(1, cluster.nodes + 1, width), start=1)
    ]
    cluster.topology_conf = [*leaves, f"SwitchName=top Switches=s[1-{len(leaves)}]"]


def _add_partitions(draw: Draws, cluster: Cluster) -> list[int]:
    """Returns the number of nodes in each. The first has them all."""
    sizes = []
    for partition in range(1, draw.between(1, 3) + 1):
        first = 1 if partition == 1 else draw.between(1, cluster.nodes - 1)
        last = cluster.nodes if partition == 1 else draw.between(first + 1, cluster.nodes)
        words = [
            f"PartitionName=p{partition} Nodes=n[{first}-{last}]",
            f"MaxTime={draw.pick(['600', '1-0', '7-0'])}",
            f"PriorityJobFactor={draw.between(1, 20)}",
            *draw.maybe(0.25, f"PriorityTier={draw.between(1, 3)}"),
            *draw.maybe(0.3, "TRESBillingWeights=CPU=1.5,Mem=0.25G"),
            *draw.maybe(0.15, f"QOS=q{draw.between(1, QOS_COUNT)}"),
            *(["Default=YES"] if partition == 1 else []),
        ]
        cluster.slurm_conf.append(" ".join(words))
        sizes.append(last - first + 1)
    return sizes


def _add_priority_weights(draw: Draws, cluster: Cluster, has_fair_tree: bool) -> bool:
    """Returns whether a job's size counts."""
    cluster.slurm_conf += [
        "PriorityUsageResetPeriod=NONE",
        f"PriorityDecayHalfLife={draw.pick(['0', '1-0', '7-0']) if has_fair_tree else 0}",
        f"PriorityMaxAge={draw.pick(['60', '1-0', '7-0'])}",
        f"PriorityWeightFairshare={draw.pick([1000, 100_000, 5_000_000])}",
    ]
    choices = [0, 100, 1000, 10_000, 123_457, 1_000_000]
    weights = {factor: draw.pick(choices) for factor in ("Age", "Assoc", "Partition", "QOS")}
    if draw.chance(0.5):
        weights["JobSize"] = draw.pick(choices)
    cluster.slurm_conf += [
        *(f"PriorityWeight{factor}={weight}" for factor, weight in weights.items()),
        *draw.maybe(0.4, f"PriorityWeightTRES=CPU={draw.between(1, 5000)},Mem=1000,GRES/gpu=3000"),
        *draw.maybe(0.2, "PriorityFavorSmall=YES"),
        *draw.maybe(0.2, "FairShareDampeningFactor=3"),
    ]
    return weights.get("JobSize", 0) > 0


def _add_priority_flags(draw: Draws, cluster: Cluster, has_fair_tree: bool) -> None:
    flags = [] if has_fair_tree else [draw.pick(["NO_FAIR_TREE", "DEPTH_OBLIVIOUS"])]
    for flag in ("SMALL_RELATIVE_TO_TIME", "ACCRUE_ALWAYS", "MAX_TRES"):
        flags += draw.maybe(0.2, flag)
    if draw.chance(0.25):
        flags.append("NO_NORMAL_" + draw.pick(["ASSOC", "PART", "QOS", "TRES", "ALL"]))
    if flags:
        cluster.slurm_conf.append("PriorityFlags=" + ",".join(flags))


def _add_scheduling(draw: Draws, cluster: Cluster, is_linear: bool) -> None:
    shared = ["CR_Core_Memory", "CR_CPU_Memory", "CR_Core_Memory,CR_LLN", "CR_Core"]
    resources = "CR_Memory" if is_linear else draw.pick(shared)
    parameters = [
        "bf_interval=4,bf_max_time=60,sched_interval=4",
        *draw.maybe(0.5, f"bf_window={draw.pick([240, 2880, 10080])}"),
        *draw.maybe(0.4, f"bf_resolution={draw.pick([30, 300, 600])}"),
        *draw.maybe(0.15, f"bf_max_job_test={draw.between(10, 30)}"),
        *draw.maybe(0.15, f"bf_max_job_user={draw.between(2, 6)}"),
        *draw.maybe(0.1, f"bf_max_job_part={draw.between(5, 20)}"),
        *draw.maybe(0.1, f"bf_job_part_count_reserve={draw.between(3, 10)}"),
        *draw.maybe(0.15, "bf_one_resv_per_job"),
        *draw.maybe(0.1, "pack_serial_at_end"),
    ]
    cluster.slurm_conf += [
        f"SelectType=select/{'linear' if is_linear else 'cons_tres'}",
        f"SelectTypeParameters={resources}",
        "Licenses=solver:3",
        "DebugFlags=Backfill",
        "SlurmctldDebug=verbose",
        "SchedulerParameters=" + ",".join(parameters),
    ]


def _add_qos(draw: Draws, cluster: Cluster, has_fair_tree: bool) -> None:
    # Without Fair Tree, Slurm mixes the usage before a pass with that after it, and a capture has
    # only the latter. So no job of such a cluster is charged.
    if not has_fair_tree:
        cluster.sacctmgr_commands.append("modify qos normal set UsageFactor=0")
    names = [f"q{qos}" for qos in range(1, QOS_COUNT + 1)]
    for name in names:
        words = [
            f"add qos {name} Priority={draw.between(0, 100)}",
            f"UsageFactor={draw.pick([0, 0.5, 1, 1, 1, 2]) if has_fair_tree else 0}",
            *draw.maybe(0.2, f"MaxJobsPerUser={draw.between(1, 3)}"),
            *draw.maybe(0.2, f"MaxTRESPerUser=cpu={draw.between(8, 40)}"),
            *draw.maybe(0.15, f"GrpTRES=node={draw.between(2, 8)}"),
            *draw.maybe(0.15, f"MaxWall={draw.between(120, 500)}"),
            *draw.maybe(0.15, f"Flags={draw.pick(['NoReserve', 'DenyOnLimit', 'OverPartQOS'])}"),
        ]
        cluster.sacctmgr_commands.append(" ".join(words))
    cluster.sacctmgr_commands.append("modify account root set QOS=normal," + ",".join(names))


def _add_tree(draw: Draws, cluster: Cluster) -> list[tuple[str, str]]:
    """Returns the user and the account of each association that can submit."""

    def add(association: str) -> None:
        words = [
            f"add {association} Fairshare={draw.pick([0, 'parent', 1, 1, 1, 2, 10, 10, 37, 500])}",
            *draw.maybe(0.3, f"Priority={draw.between(1, 50)}"),
            *draw.maybe(0.08, f"MaxJobs={draw.between(1, 3)}"),
            *draw.maybe(0.04, f"GrpJobs={draw.between(2, 6)}"),
            *draw.maybe(0.06, f"GrpTRES=cpu={draw.between(8, 48)}"),
        ]
        cluster.sacctmgr_commands.append(" ".join(words))

    accounts = draw.between(2, 10)
    for account in range(1, accounts + 1):
        parent = "root" if account == 1 or draw.chance(0.35) else f"a{draw.between(1, account - 1)}"
        add(f"account a{account} Parent={parent}")

    associations = []
    cluster.users = [f"u{user}" for user in range(draw.between(4, 12), 0, -1)]
    for user in cluster.users:
        account = draw.between(1, accounts)
        for _ in range(draw.between(1, 2)):
            account = account % accounts + 1
            add(f"user {user} Account=a{account}")
            associations.append((user, f"a{account}"))
    return associations


def _job_shape(draw: Draws, cluster: Cluster, most_nodes: int, weighs_size: bool) -> list[str]:
    cpus = min(group.cpus for group in cluster.node_groups)
    nodes = 1 if draw.chance(0.45) else draw.between(1, min(most_nodes, 6))
    luck = draw.uniform()
    if luck < 0.3:
        return [f"--ntasks={draw.between(1, nodes * cpus)}"]
    if luck < 0.4:
        return [f"--ntasks={nodes}", f"--cpus-per-task={draw.between(2, 4)}"]
    # No output has the size that Slurm gives a job that is exclusive or asks for a range of nodes.
    if luck < 0.5 and not weighs_size:
        return [f"--nodes={nodes}-{nodes + draw.between(1, 2)}"]
    if luck < 0.7 and not weighs_size:
        return [f"--nodes={nodes}", "--exclusive"]
    return [f"--nodes={nodes}", f"--ntasks-per-node={draw.between(1, cpus)}"]


def _job_constraint(draw: Draws, cluster: Cluster) -> list[str]:
    # A trial of a job with GPUs changes the weights of their nodes for the next trial, so the other
    # jobs keep to the first group, which has none.
    if any(group.gpus for group in cluster.node_groups):
        return [f"--gres=gpu:{draw.between(1, 4)}" if draw.chance(0.5) else "--constraint=f1"]
    return draw.maybe(0.08, f"--constraint={draw.pick(cluster.node_groups).feature}")


def _job(
    draw: Draws,
    cluster: Cluster,
    partition_sizes: list[int],
    associations: list[tuple[str, str]],
    weighs_size: bool,
) -> Job:
    partition = draw.between(1, len(partition_sizes))
    user, account = draw.pick(associations)
    partitions = [f"p{partition}", *draw.maybe(0.2 if partition > 1 else 0, "p1")]
    memory = ["--mem=3000", "--mem=7000", "--mem-per-cpu=500", "--mem-per-cpu=2000"]
    options = [
        f"--account={account}",
        "--partition=" + ",".join(partitions),
        *_job_shape(draw, cluster, partition_sizes[partition - 1], weighs_size),
        f"--time={draw.pick([30, 60, 120, 240]) if draw.chance(0.5) else draw.between(20, 560)}",
        *draw.maybe(0.4, f"--qos=q{draw.between(1, QOS_COUNT)}"),
        *draw.maybe(0.2, draw.pick(memory)),
        *_job_constraint(draw, cluster),
        *draw.maybe(0.04, f"--exclude=n{draw.between(1, cluster.nodes)}"),
        *draw.maybe(0.04, f"--licenses=solver:{draw.between(1, 3)}"),
        *draw.maybe(0.1, f"--nice={draw.between(1, 3000)}"),
        *draw.maybe(0.03, "--time-min=15"),
    ]
    if draw.chance(0.06):
        options.append(draw.pick(["--hold", "--begin=now+2hours", "--dependency=afterany:1"]))
    return Job(user, options)
