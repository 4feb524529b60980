"""Makes up the nodes, settings and accounts that a seed gives to a real controller."""

from dataclasses import dataclass, field

from cluster import Cluster, NodeGroup
from draws import Draws

QOS_NAMES = ("q1", "q2", "q3")
GPU_TYPES = ("a100", "v100")


@dataclass(frozen=True)
class Hardware:
    """What a user who writes a job knows of a group of nodes."""

    group: NodeGroup
    feature: str
    sockets: int
    cores: int
    """On each socket."""

    cpus: int
    memory_mib: int
    gpus: int
    gpu_type: str


@dataclass(frozen=True)
class Partition:
    name: str
    first: int
    last: int


@dataclass
class RandomCluster(Cluster):
    hardware: list[Hardware] = field(default_factory=list)
    partitions: list[Partition] = field(default_factory=list)
    associations: list[tuple[str, str]] = field(default_factory=list)
    """The user and the account of each that can submit."""


def random_cluster(draw: Draws, seed: int, features: frozenset[str]) -> RandomCluster:
    cluster = RandomCluster(seed, features)
    for add in (
        _add_nodes,
        _add_topology,
        _add_selection,
        _add_qos,
        _add_tree,
        _add_partitions,
        _add_priority,
        _add_scheduling,
        _add_reservations,
    ):
        add(draw, cluster)
    return cluster


def _add_nodes(draw: Draws, cluster: RandomCluster) -> None:
    groups = draw.between(2, 3) if cluster.has("gpus") else draw.between(1, 3)
    for index in range(groups):
        has_gpus = cluster.has("gpus") and (index == groups - 1 or (index > 0 and draw.chance(0.6)))
        count = draw.between(2, 3) if has_gpus else draw.between(2 + 2 // groups, 12 // groups)
        hardware = _hardware(draw, cluster, count, has_gpus)
        cluster.hardware.append(hardware)
        cluster.node_groups.append(hardware.group)

    others = {"shards": "shard", "mps": "mps", "count-only-gres": "scratch"}
    names = ["gpu", *(name for feature, name in others.items() if cluster.has(feature))]
    typed = sorted({f"gpu:{each.gpu_type}" for each in cluster.hardware if each.gpu_type})
    tracked = names + (typed if draw.chance(0.7) else [])
    cluster.slurm_conf += [
        "GresTypes=" + ",".join(names),
        "AccountingStorageTRES=" + ",".join(f"gres/{name}" for name in tracked),
    ]


def _hardware(draw: Draws, cluster: RandomCluster, count: int, has_gpus: bool) -> Hardware:
    is_first = not cluster.node_groups
    sockets = draw.pick([2, 2, 2, 2, 2, 4]) if cluster.has("sockets") else 1
    cores = draw.pick([4, 6, 8] if sockets > 1 else [4, 8, 8, 16])
    threads = 2 if cluster.has("threads") and (is_first or draw.chance(0.65)) else 1
    cpus = sockets * cores * (1 if cluster.has("cpus-count-cores") else threads)
    memory_mib = cpus * draw.pick([2000, 4000, 4000, 8000])
    feature = f"f{len(cluster.node_groups) + 1}"
    words = [
        f"CPUs={cpus} Sockets={sockets} CoresPerSocket={cores} ThreadsPerCore={threads}",
        f"RealMemory={memory_mib} Features={feature},{draw.pick(['old', 'new'])}",
    ]
    if cluster.has("weights"):
        words.append(f"Weight={draw.between(1, 3) + 10 * has_gpus}")
    if cluster.has("memory-spec") and (is_first or draw.chance(0.7)):
        words.append(draw.fill("MemSpecLimit={1000|2048}"))
    if cluster.has("core-spec") and (is_first or draw.chance(0.7)):
        words.append(draw.fill("{CoreSpecCount=1|CoreSpecCount=2|CpuSpecList=0-1}"))

    gpus = draw.pick([2, 4, 4, 8] if sockets < 4 else [4, 8]) if has_gpus else 0
    earlier = sum(each.gpus > 0 for each in cluster.hardware)
    gpu_type = GPU_TYPES[earlier] if has_gpus and cluster.has("gpu-types") else ""
    gres, lines = _gpus(draw, cluster, gpus, gpu_type, sockets, cores) if gpus else ([], [])
    if gpus and cluster.has("restricted-cores"):
        words.append(f"RestrictedCoresPerGPU={2 if 2 * gpus < sockets * cores else 1}")
    if cluster.has("count-only-gres") and (is_first or draw.chance(0.5)):
        amount = draw.pick([100, 400])
        gres.append(f"scratch:{amount}")
        lines.append(f"Name=scratch Count={amount} Flags=CountOnly")
    if gres:
        words.append("Gres=" + ",".join(gres))
    group = NodeGroup(cluster.nodes + 1, cluster.nodes + count, " ".join(words), lines)
    return Hardware(group, feature, sockets, cores, cpus, memory_mib, gpus, gpu_type)


def _gpus(
    draw: Draws, cluster: RandomCluster, gpus: int, gpu_type: str, sockets: int, cores: int
) -> tuple[list[str], list[str]]:
    """Returns the items of the nodes' `Gres`, and their lines of gres.conf."""
    name = f"Name=gpu Type={gpu_type}" if gpu_type else "Name=gpu"
    lines = [f"{name} File=gpu[0-{gpus - 1}]"]
    if cluster.has("gpu-sockets"):
        # On some machines all the GPUs hang on the first socket.
        each = gpus if draw.chance(0.15) and gpus <= cores else gpus // sockets
        lines = [
            f"{name} File=gpu[{first}-{first + each - 1}] "
            f"Cores={socket * cores}-{(socket + 1) * cores - 1}"
            for socket, first in enumerate(range(0, gpus, each))
        ]
    gres = [f"gpu:{gpu_type}:{gpus}" if gpu_type else f"gpu:{gpus}"]
    for feature, shared, for_each in (("shards", "shard", 4), ("mps", "mps", 100)):
        if cluster.has(feature):
            gres.append(f"{shared}:{for_each * gpus}")
            lines.append(f"Name={shared} Count={for_each * gpus}")
    return gres, lines


def _add_topology(draw: Draws, cluster: RandomCluster) -> None:
    def runs(width: int, least: int = 1) -> list[str]:
        firsts = range(1, cluster.nodes + 2 - least, width)
        lasts = [*(first - 1 for first in firsts[1:]), cluster.nodes]
        return [f"Nodes=n[{first}-{last}]" for first, last in zip(firsts, lasts, strict=True)]

    if cluster.has("tree"):
        leaves = runs(draw.between(2, 4))
        lines = [f"SwitchName=s{leaf} {nodes}" for leaf, nodes in enumerate(leaves, start=1)]
        if len(leaves) >= 4 and draw.chance(0.5):
            lines += ["SwitchName=m1 Switches=s[1-2]", f"SwitchName=m2 Switches=s[3-{len(leaves)}]"]
            lines.append("SwitchName=top Switches=m[1-2]")
        else:
            lines.append(f"SwitchName=top Switches=s[1-{len(leaves)}]")
        cluster.slurm_conf.append("TopologyPlugin=topology/tree")
        cluster.topology_conf = lines
    elif cluster.has("blocks"):
        width = draw.pick([2, 4]) if cluster.nodes >= 8 else 2
        # No block may be smaller than the first of the sizes.
        blocks = runs(width, least=width)
        lines = [f"BlockName=b{block} {nodes}" for block, nodes in enumerate(blocks, start=1)]
        sizes = [width, *draw.maybe(0.5, 2 * width)]
        cluster.slurm_conf.append("TopologyPlugin=topology/block")
        cluster.topology_conf = [*lines, "BlockSizes=" + ",".join(map(str, sizes))]


def _add_selection(draw: Draws, cluster: RandomCluster) -> None:
    memory = "" if cluster.has("no-memory") else "_Memory"
    if cluster.has("linear"):
        # The lab's own line would hold if this had no value.
        parameters = ["CR_Memory" if memory else "CR_ONE_TASK_PER_CORE"]
    elif cluster.has("cr-cpu"):
        parameters = [f"CR_CPU{memory}"]
    else:
        parameters = [f"CR_{'Socket' if cluster.has('cr-socket') else 'Core'}{memory}"]
    flags = {"lln": "CR_LLN", "one-task-per-core": "CR_ONE_TASK_PER_CORE"}
    parameters += [flag for feature, flag in flags.items() if cluster.has(feature)]
    cluster.slurm_conf += [
        f"SelectType=select/{'linear' if cluster.has('linear') else 'cons_tres'}",
        "SelectTypeParameters=" + ",".join(parameters),
        draw.fill("DefMemPerCPU={1000|1000|1800}"),
    ]


def _add_qos(draw: Draws, cluster: RandomCluster) -> None:
    # Without Fair Tree, Slurm mixes the usage before a pass with that after it, and a capture has
    # only the latter. So no job of such a cluster is charged.
    is_free = cluster.has("classic-fairshare")
    if is_free:
        cluster.accounts.append("modify qos normal set UsageFactor=0")
    if not (cluster.has("limits") or cluster.has("accounts")):
        return
    gpus = ["gres/gpu"]
    gpus += [f"gres/gpu:{GPU_TYPES[0]}"] * (f"gpu:{GPU_TYPES[0]}" in "".join(cluster.slurm_conf))
    for name in QOS_NAMES:
        factor = 0 if is_free else draw.pick([0, 0.5, 1, 1, 1, 2])
        cluster.accounts.append(
            f"add qos {name} Priority={draw.between(0, 100)} UsageFactor={factor}"
        )
        limits = [
            *draw.maybe(0.25, f"MaxJobsPerUser={draw.between(1, 3)}"),
            *draw.maybe(0.3, f"MaxTRESPerUser=cpu={draw.between(16, 64)}"),
            *draw.maybe(0.15, f"GrpTRES=node={draw.between(2, 8)}"),
            *draw.maybe(0.15, f"MaxWall={draw.between(240, 500)}"),
            *draw.maybe(0.15, draw.fill("Flags={NoReserve|DenyOnLimit|OverPartQOS}")),
            *draw.maybe(
                0.5 * cluster.has("gpus"), f"MaxTRESPA={draw.pick(gpus)}={draw.between(1, 4)}"
            ),
        ]
        if limits and cluster.has("limits"):
            cluster.limits.append(f"modify qos {name} set {' '.join(limits)}")
    cluster.accounts.append("modify account root set QOS=normal," + ",".join(QOS_NAMES))


def _add_tree(draw: Draws, cluster: RandomCluster) -> None:
    is_large, is_limited = cluster.has("accounts"), cluster.has("limits")

    def add(association: str) -> None:
        words = [
            draw.fill(f"add {association} Fairshare={{0|parent|1|1|1|2|10|10|37|500}}"),
            *draw.maybe(0.3, f"Priority={draw.between(1, 50)}"),
            *draw.maybe(0.08 * is_limited, f"MaxJobs={draw.between(1, 3)}"),
            *draw.maybe(0.04 * is_limited, f"GrpJobs={draw.between(2, 6)}"),
            *draw.maybe(0.08 * is_limited, f"GrpTRES=cpu={draw.between(24, 96)}"),
        ]
        cluster.accounts.append(" ".join(words))

    accounts = draw.between(3, 7) if is_large else 2
    for account in range(1, accounts + 1):
        parent = "root" if account == 1 or draw.chance(0.35) else f"a{draw.between(1, account - 1)}"
        add(f"account a{account} Parent={parent}")
    cluster.users = [f"u{user}" for user in range(draw.between(4, 10) if is_large else 3, 0, -1)]
    for user in cluster.users:
        account = draw.between(1, accounts)
        for _ in range(2 if is_large and draw.chance(0.3) else 1):
            account = account % accounts + 1
            add(f"user {user} Account=a{account}")
            cluster.associations.append((user, f"a{account}"))


def _add_partitions(draw: Draws, cluster: RandomCluster) -> None:
    """The first has all the nodes. Each other has a group of them, or some run of them."""
    cluster.partitions = [Partition("p1", 1, cluster.nodes)]
    if cluster.has("partitions"):
        spans = [(group.first, group.last) for group in reversed(cluster.node_groups)]
        if len(spans) == 1 or draw.chance(0.4):
            first = draw.between(1, cluster.nodes - 1)
            spans.append((first, draw.between(first + 1, cluster.nodes)))
        cluster.partitions += [Partition(f"p{n}", *span) for n, span in enumerate(spans, start=2)]
    if cluster.has("preemption"):
        cluster.slurm_conf += ["PreemptType=preempt/partition_prio"]
        cluster.slurm_conf += [draw.fill("PreemptMode={REQUEUE|CANCEL}")]
    special = draw.pick(cluster.partitions)
    for partition in cluster.partitions:
        words = [
            f"PartitionName={partition.name} Nodes=n[{partition.first}-{partition.last}]",
            draw.fill("MaxTime={600|1-0|7-0}"),
            f"PriorityJobFactor={draw.between(1, 20)}",
            *_partition_rules(draw, cluster, partition.name == "p1", partition == special),
        ]
        cluster.slurm_conf.append(" ".join(words))


def _partition_rules(
    draw: Draws, cluster: RandomCluster, is_first: bool, is_special: bool
) -> list[str]:
    """The special partition has each of the seed's rules, and the others have some."""

    def rule(feature: str, pattern: str, rate: float = 0.4) -> list[str]:
        applies = cluster.has(feature) and (is_special or draw.chance(rate))
        return [draw.fill(pattern)] if applies else []

    words = [
        *rule("tres-factor", "TRESBillingWeights=CPU=1.5,Mem=0.25G"),
        *rule("oversubscribe", "OverSubscribe={EXCLUSIVE|EXCLUSIVE|YES:2|FORCE:1|FORCE:2}", 0.2),
        *rule("cpu-caps", "MaxCPUsPerNode={6|8|12}", 0.2),
        *rule("exclusive-user", "ExclusiveUser={YES|NO}", 0.2),
        *rule("memory-limits", "{MaxMemPerCPU=2000|MaxMemPerCPU=4000|DefMemPerNode=6000}"),
        *rule(
            "gpu-defaults",
            "{DefCpuPerGPU=2|DefMemPerGPU=4000|DefCpuPerGPU=3 DefMemPerGPU=3000}",
            0.8,
        ),
        *draw.maybe(0.2 * cluster.has("limits"), f"QOS={draw.pick(QOS_NAMES)}"),
    ]
    if is_first:
        return ["Default=YES", *words]
    if cluster.has("preemption"):
        words += [draw.fill("PriorityTier={2|2|3} PreemptMode=OFF")]
    else:
        words += rule("tiers", "PriorityTier={2|3}")
    return words + rule("allow-lists", "{AllowGroups=labstaff|AllowAccounts=a1|DenyAccounts=a2}")


def _add_priority(draw: Draws, cluster: RandomCluster) -> None:
    is_classic = cluster.has("classic-fairshare")
    lines = [
        "PriorityUsageResetPeriod=NONE",
        "PriorityDecayHalfLife=" + ("0" if is_classic else "{0|1-0|7-0}"),
        "PriorityMaxAge={1-0|7-0|7-0}",
        "PriorityWeightFairshare={1000|100000|100000|5000000}",
        *(
            f"PriorityWeight{factor}={{0|100|1000|10000|123457}}"
            for factor in ("Age", "Assoc", "Partition", "QOS")
        ),
    ]
    if cluster.has("size-factor"):
        lines += ["PriorityWeightJobSize={1000|10000|123457}"]
        lines += draw.maybe(0.15, "PriorityFavorSmall=YES")
    if cluster.has("tres-factor"):
        lines += [f"PriorityWeightTRES=CPU={draw.between(1, 5000)},Mem=1000,GRES/gpu=3000"]
    flags = ["{NO_FAIR_TREE|DEPTH_OBLIVIOUS}"] if is_classic else []
    lines += draw.maybe(0.3 * is_classic, "FairShareDampeningFactor=3")
    if cluster.has("priority-flags"):
        normal = "NO_NORMAL_{ASSOC|PART|QOS|TRES|ALL}"
        for flag in ("SMALL_RELATIVE_TO_TIME", "ACCRUE_ALWAYS", "MAX_TRES", normal):
            flags += draw.maybe(0.35, flag)
    if flags:
        lines.append("PriorityFlags=" + ",".join(flags))
    cluster.slurm_conf += map(draw.fill, lines)


def _add_scheduling(draw: Draws, cluster: RandomCluster) -> None:
    # Without bf_continue, a change to a job could end a cycle before every job has its plan.
    parameters = [
        "bf_continue,bf_interval=5,bf_max_time=60,sched_interval=12,batch_sched_delay=0",
        *draw.maybe(0.7, "bf_window={2880|10080|10080|240}"),
        *draw.maybe(0.4, "bf_resolution={30|300|600}"),
    ]
    if cluster.has("backfill-caps"):
        parameters += [
            *draw.maybe(0.3, f"bf_max_job_test={draw.between(10, 30)}"),
            *draw.maybe(0.5, f"bf_max_job_user={draw.between(2, 6)}"),
            *draw.maybe(0.2, f"bf_max_job_part={draw.between(5, 20)}"),
            *draw.maybe(0.15, f"bf_job_part_count_reserve={draw.between(3, 10)}"),
            *draw.maybe(0.25, "bf_one_resv_per_job"),
            *draw.maybe(0.15, "pack_serial_at_end"),
        ]
    flags = {"running-job-reserve": "bf_running_job_reserve", "backfill-licenses": "bf_licenses"}
    parameters += [flag for feature, flag in flags.items() if cluster.has(feature)]
    lines = {
        "licenses": "Licenses=solver:3",
        "kill-invalid-depend": "DependencyParameters=kill_invalid_depend",
        "job-caps": "MaxArraySize=4",
    }
    cluster.slurm_conf += [
        "MinJobAge=5",
        "KillWait=5",
        draw.fill("SchedulerParameters=" + ",".join(parameters)),
        *(line for feature, line in lines.items() if cluster.has(feature)),
    ]


def _add_reservations(draw: Draws, cluster: RandomCluster) -> None:
    """None begins or ends during the rounds. Those that jobs may name begin with `r`."""

    def add(name: str, first: int, last: int, start: int, flags: list[str]) -> None:
        cluster.reservations[name] = (
            f"Nodes=n[{first}-{last}] StartTime=now+{start}minutes "
            f"Duration={draw.between(60, 700)} Users={','.join(cluster.users)} "
            f"Flags={','.join(['IGNORE_JOBS', *flags])}"
        )

    if not cluster.has("reservations"):
        return
    middle = draw.between(2, cluster.nodes - 1)
    spans = [
        (draw.between(1, middle), middle),
        (middle + 1, draw.between(middle + 1, cluster.nodes)),
    ]
    for number, span in enumerate(spans):
        flags = draw.maybe(0.7 * cluster.has("flexible-reservations"), "FLEX")
        flags += draw.maybe(0.3, "OVERLAP") + draw.maybe(0.2, "DAILY")
        add(f"r{number}", *span, 0 if draw.chance(0.7) else draw.between(60, 400), flags)
    if cluster.has("maintenance"):
        first = 1 if draw.chance(0.5) else draw.between(1, cluster.nodes)
        add("maintenance", first, cluster.nodes, draw.between(100, 700), ["MAINT"])
