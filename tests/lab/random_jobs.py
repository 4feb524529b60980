"""Makes up the jobs of a round, from the kinds of request that its cluster's features allow."""

from cluster import Job
from draws import Draws
from random_cluster import QOS_NAMES, Hardware, Partition, RandomCluster

# Each is a feature or "", a weight, and a pattern. $N is a count of nodes, $C of a node's CPUs, $T
# of the CPUs of a few nodes, $S of a socket's cores, $G of a node's GPUs, and $K is a type of GPU.
SHAPES = [
    ("", 5, "-n$T"),
    ("", 6, "-c$C"),
    ("", 5, "-N$N --ntasks-per-node=$C"),
    ("", 2, "-n{2|3|4|6} -c{2|3|4}"),
    ("", 2, "-N$N --ntasks-per-node={1|2} -c$S"),
    ("", 1, "-N2 -n{3|5|8}"),
    ("exclusive", 4, "-N$N --exclusive"),
    ("exclusive", 1, "-n$T --exclusive"),
    ("node-ranges", 3, "-N{1-2|1-3|2-4}{| -n8| --ntasks-per-node=4}"),
    ("node-count-lists", 3, "--nodes={1,3|2,4|1-5:2|1,2,4}{| --ntasks-per-node=4}"),
    ("hints", 3, "-N$N --ntasks-per-node=$S --hint=nomultithread"),
    ("hints", 2, "{-c$S|-n$S|-n2 -c3} {--hint=nomultithread|--threads-per-core=1}"),
    ("hints", 1, "-n$C {--hint=multithread|--threads-per-core=2|--hint=compute_bound}"),
    ("task-layout", 2, "-n$C --ntasks-per-core={1|1|2}"),
    ("task-layout", 2, "{-N$N|-n4|-n8} --ntasks-per-socket={2|4}"),
    ("task-layout", 1, "-N$N {--sockets-per-node=2|--cores-per-socket=4|--mincpus=$C}"),
    ("tres-per-task", 2, "-n{1|2|4} --tres-per-task=cpu={2|3}"),
    ("segments", 5, "{-N4 --segment=2|-N2 --segment=1|-N3 --segment=1|-N2 --segment=2} -c$C"),
    ("switches", 4, "-N{2|3|4} --ntasks-per-node=$C --switches={1|1|2}{|@600}"),
]
GPU_SHAPES = [
    ("", 6, "--gres=gpu:$K$G{| -c$S| -c$S| -n2}"),
    ("", 1, "-N2 --gres=gpu:$K$G{| --ntasks-per-node=2}"),
    ("exclusive", 1, "--gres=gpu:$K$G --exclusive"),
    ("hints", 1, "--gres=gpu:$K$G -c$S --hint=nomultithread"),
    ("gpu-counts", 4, "--gpus=$K{1|1|2|3|6}{|| -c2| -n2}"),
    ("gpu-counts", 2, "-n{1|2|4} --gpus-per-task=$K1{| -c2| -c4}"),
    ("gpu-counts", 1, "-N{1|2} --gpus-per-node=$K$G"),
    ("gpu-counts", 1, "--sockets-per-node={1|2} --gpus-per-socket=1{| -n2}"),
    ("per-gpu", 3, "{--gpus=|--gres=gpu:}$K$G --cpus-per-gpu={1|2|3}{| --mem-per-gpu=3G}"),
    ("per-gpu", 1, "{--gpus=|--gres=gpu:}$K$G --mem-per-gpu={2|6}G"),
    ("per-gpu", 1, "--gpus=$K$G --ntasks-per-gpu={1|2}"),
    ("gpu-binding", 3, "--gres=gpu:$K{1|2} -c$S --gres-flags={enforce|enforce|disable}-binding"),
    ("tres-per-task", 1, "-n{1|2} --tres-per-task=cpu=2,gres/gpu=1"),
    ("shards", 8, "--gres=shard:{1|2|3|4}{| -c2}"),
    ("mps", 8, "--gres=mps:{25|50|60|100}{| -c2}"),
]
# Each is a feature or "", the share of jobs, and a pattern. $F is a feature, and $H a node.
EXTRAS = [
    ("", 0.05, "--nice={10|500|3000}"),
    ("constraints", 0.15, "-C{$F|$F|old|new}"),
    ("prefer", 0.2, "--prefer={$F|old|new}"),
    ("node-lists", 0.15, "{--exclude=$H|--nodelist=$H|--nodelist=$H|--nodelist=n[1-3]}"),
    ("node-order", 0.15, "{--contiguous|--spread-job}"),
    ("licenses", 0.15, "-Lsolver:{1|2|3}"),
    ("deadlines", 0.15, "--deadline=now+{10|12|20}hours"),
    ("time-min", 0.1, "--time-min=15"),
    ("arrays", 0.06, "--array={0-2|1-3|0-4%2}"),
]
MEMORY = "{--mem=3000|--mem=7000|--mem=15G|--mem-per-cpu=500|--mem-per-cpu=2000|--mem-per-cpu=5G}"


def random_jobs(draw: Draws, cluster: RandomCluster) -> list[Job]:
    count = min(3 * cluster.nodes + draw.between(20, 30), 65)
    return [_job(draw, cluster, number) for number in range(count)]


def _job(draw: Draws, cluster: RandomCluster, number: int) -> Job:
    user, account = draw.pick(cluster.associations)
    words = [
        f"-A{account}",
        *_request(draw, cluster),
        f"-t{draw.pick([30, 60, 120, 240]) if draw.chance(0.4) else draw.between(20, 560)}",
    ]
    if cluster.has("limits") or cluster.has("accounts"):
        words += draw.maybe(0.4, f"-q{draw.pick(QOS_NAMES)}")
    if cluster.has("dependencies") and number > 0 and draw.chance(0.1):
        earlier = draw.between(0, number - 1)
        words.append(
            draw.fill(f"{{--begin=now+2hours|-dafterany:@{earlier}|-dafterok:@{earlier}}}")
        )
    if cluster.has("heterogeneous") and draw.chance(0.1):
        words = [word for word in words if not word.startswith("--array")]
        words += [":", draw.fill("{-c2|-n4|-N2}")]
    return Job(user, " ".join(words), number)


def _request(draw: Draws, cluster: RandomCluster) -> list[str]:
    with_gpus = [each for each in cluster.hardware if each.gpus]
    wants_gpus = bool(with_gpus) and draw.chance(0.4)
    aim = draw.pick(with_gpus if wants_gpus else cluster.hardware)
    partition = draw.pick([each for each in cluster.partitions if _shared_nodes(each, aim)])
    shapes = GPU_SHAPES if wants_gpus else SHAPES
    shape = draw.weighted([(n, text) for need, n, text in shapes if not need or cluster.has(need)])

    words = [f"-p{partition.name}", shape]
    if cluster.has("several-partitions") and partition.name != "p1" and draw.chance(0.2):
        words[0] += ",p1"
    if "--mem" not in shape:
        words += draw.maybe(0.35, MEMORY)
    if "--gres" not in shape and cluster.has("count-only-gres"):
        words += draw.maybe(0.25, "--gres=scratch:{30|60|100}")
    if "--exclusive" not in shape:
        words += draw.maybe(0.15 * cluster.has("exclusive-user"), "--exclusive=user")
        if cluster.has("oversubscribe") and "--exclusive=user" not in words:
            words += draw.maybe(0.3, "--oversubscribe")
    for need, rate, pattern in EXTRAS:
        words += draw.maybe(rate if not need or cluster.has(need) else 0, pattern)
    words += draw.maybe(0.3, "--reservation=r{0|1}") if cluster.has("reservations") else []
    return [_sized(draw, draw.fill(word), aim, partition) for word in words]


def _shared_nodes(partition: Partition, hardware: Hardware) -> range:
    group = hardware.group
    return range(max(partition.first, group.first), min(partition.last, group.last) + 1)


def _sized(draw: Draws, pattern: str, aim: Hardware, partition: Partition) -> str:
    """Fills in sizes that suit the nodes that the user has in mind."""
    nodes = _shared_nodes(partition, aim)
    count = 1 if draw.chance(0.4) else draw.between(1, min(len(nodes), 4))
    cpus = draw.pick([aim.cpus, aim.cpus // 2, aim.cpus // 4, draw.between(1, aim.cpus)])
    sizes = {
        "$N": count,
        "$C": cpus,
        "$T": draw.between(1, count * aim.cpus),
        "$S": draw.pick([aim.cores, aim.cores // 2, draw.between(1, aim.cores)]),
        "$G": draw.pick([1, 1, 1, 2, 2, aim.gpus]),
        "$K": f"{aim.gpu_type}:" if aim.gpu_type and draw.chance(0.4) else "",
        "$F": aim.feature,
        "$H": f"n{draw.pick(nodes)}",
    }
    for mark, size in sizes.items():
        pattern = pattern.replace(mark, str(size))
    return pattern
