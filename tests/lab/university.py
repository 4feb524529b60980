"""An ordinary university cluster: hyperthreads, typed GPUs, tiers and a scavenger partition."""

from cluster import Cluster, Job, NodeGroup
from draws import Draws

INTEL = "Sockets=2 CoresPerSocket=8 ThreadsPerCore=2"
AMD = "Sockets=2 CoresPerSocket=16 ThreadsPerCore=1"
BIG = "Sockets=2 CoresPerSocket=12 ThreadsPerCore=2"
NODE_GROUPS = [
    NodeGroup(1, 4, f"{INTEL} RealMemory=128000 MemSpecLimit=4000 Features=intel,rack1 Weight=10"),
    NodeGroup(5, 8, f"{INTEL} RealMemory=128000 MemSpecLimit=4000 Features=intel,rack2 Weight=10"),
    NodeGroup(9, 10, f"{AMD} RealMemory=128000 Features=amd,rack3 Weight=20"),
    NodeGroup(11, 12, f"{BIG} RealMemory=1024000 Features=intel,bigmem,rack3 Weight=50"),
    NodeGroup(
        13,
        14,
        f"{AMD} RealMemory=256000 Gres=gpu:a100:4 Features=amd,a100 Weight=100",
        [f"Name=gpu Type=a100 File=gpu{on}" for on in ("[0-1] Cores=0-15", "[2-3] Cores=16-31")],
    ),
    NodeGroup(
        15,
        16,
        f"{INTEL} RealMemory=192000 Gres=gpu:l40s:4 Features=intel,l40s Weight=80",
        [f"Name=gpu Type=l40s File=gpu{on}" for on in ("[0-1] Cores=0-7", "[2-3] Cores=8-15")],
    ),
]

SLURM_CONF = """\
AccountingStorageTRES=gres/gpu,gres/gpu:a100,gres/gpu:l40s,license/matlab
AccountingStorageEnforce=associations,limits,qos,safe
Licenses=matlab:4
DefMemPerCPU=2000
EnforcePartLimits=ALL
MinJobAge=5
KillWait=5
DependencyParameters=kill_invalid_depend
SchedulerParameters=bf_continue,bf_interval=5,bf_window=10080,bf_max_job_test=1000,\
bf_max_job_user=50,default_queue_depth=200,sched_interval=12,batch_sched_delay=0
PriorityDecayHalfLife=14-0
PriorityMaxAge=7-0
PriorityWeightAge=10000
PriorityWeightFairshare=100000
PriorityWeightJobSize=5000
PriorityWeightPartition=10000
PriorityWeightQOS=20000
PriorityWeightTRES=CPU=1000,Mem=1000,GRES/gpu=4000
PriorityFlags=MAX_TRES
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
PartitionName=DEFAULT PriorityTier=10 PriorityJobFactor=10 PreemptMode=OFF
PartitionName=cpu Nodes=n[1-8] Default=YES MaxTime=3-0 DefMemPerCPU=3800 MaxMemPerCPU=7750 \
TRESBillingWeights=CPU=1.0,Mem=0.25G
PartitionName=short Nodes=n[1-8,11-12] MaxTime=240 PriorityJobFactor=20 DefMemPerCPU=3800 \
TRESBillingWeights=CPU=1.0,Mem=0.25G
PartitionName=bigmem Nodes=n[11-12] MaxTime=3-0 DefMemPerCPU=20000 \
TRESBillingWeights=CPU=1.0,Mem=0.05G
PartitionName=gpu Nodes=n[13-16] MaxTime=2-0 DefCpuPerGPU=8 DefMemPerGPU=45000 QOS=gpupart \
TRESBillingWeights=CPU=1.0,Mem=0.125G,GRES/gpu:a100=32,GRES/gpu:l40s=16
PartitionName=chem Nodes=n[9-10,14] AllowAccounts=chem MaxTime=14-0 PriorityTier=20 \
TRESBillingWeights=CPU=0.0
PartitionName=scavenger Nodes=ALL MaxTime=1-0 PriorityTier=1 PriorityJobFactor=1 \
PreemptMode=REQUEUE TRESBillingWeights=CPU=0.1"""

ACCOUNTS = """\
add qos gpupart
add qos high Priority=100 MaxJobsPU=2 MaxWall=1-0 UsageFactor=2
add qos long Priority=0 MaxTRESPU=cpu=64
modify qos normal set Priority=10 MaxTRESPU=cpu=160 MaxJobsPU=20 MaxJobsAccruePU=10
add account sci Fairshare=60
add account eng Fairshare=30
add account phys parent=sci Fairshare=3
add account chem parent=sci Fairshare=2
add account cs parent=eng Fairshare=2
add account bio Fairshare=10
add user u1,u2,u3 account=phys qos=normal,high,long defaultqos=normal
add user u4,u5 account=chem qos=normal,high,long defaultqos=normal
add user u6,u7,u8,u9 account=cs qos=normal,high,long defaultqos=normal
add user u10,u11,u12 account=bio qos=normal,high,long defaultqos=normal"""

LIMITS = """\
modify qos gpupart set MaxTRESPU=gres/gpu=6 MinTRESPerJob=gres/gpu=1
modify account bio set GrpTRES=cpu=128"""

REQUESTS = [
    (4, "-N{1|2|3} --ntasks-per-node={8|16|32}"),
    (3, "-N{1|2} --ntasks-per-node={4|8|16} --hint=nomultithread"),
    (3, "-n{3|12|48|80}"),
    (5, "-c{1|3|8|16} --mem={4|24|60}G"),
    (2, "-c{2|4} --mem-per-cpu={6|12|30}G"),
    (2, "-N{1|2|4} --exclusive"),
    (2, "-N2 --ntasks-per-node=2 -c{4|7|16}"),
    (1, "-C{rack1|rack2} -n{16|32}"),
    (2, "-pshort -c{4|9}"),
    (1, "-pshort -Lmatlab:{1|2|3} -c2"),
    (1, "-pshort,bigmem -c{16|40}"),
    (2, "-pbigmem -c{8|24} --mem={300|800}G"),
    (1, "-qhigh -c{8|32}"),
    (1, "-qlong -n{32|64}"),
    (3, "-pgpu --gpus={1|1|2|3|6}"),
    (2, "-pgpu --gres=gpu:{a100:|l40s:|}{1|2|4}"),
    (1, "-pgpu -n{2|4} --gpus-per-task=1 -c{4|8}"),
    (1, "-pgpu --gpus=l40s:2 --cpus-per-gpu={4|6} --mem-per-gpu=30G"),
    (1, "-pgpu --gres=gpu:{1|2} --gres-flags=enforce-binding -c{8|12}"),
    (1, "-pgpu -N2 --gpus-per-node={1|2}"),
    (2, "-pchem -N{1|2} --ntasks-per-node={16|32}"),
    (2, "-pscavenger -c{4|16}"),
    (1, "-pscavenger --gpus=1 -c4"),
]


class University:
    """The seed changes only the usage and the jobs."""

    def __init__(self, seed: int) -> None:
        self.cluster = Cluster(
            seed,
            frozenset({"university"}),
            NODE_GROUPS,
            users=[f"u{user}" for user in range(1, 13)],
            slurm_conf=SLURM_CONF.splitlines(),
            accounts=ACCOUNTS.splitlines(),
            limits=LIMITS.splitlines(),
        )

    def jobs(self, draw: Draws) -> list[Job]:
        return [self._job(draw, number) for number in range(70)]

    def _job(self, draw: Draws, number: int) -> Job:
        options = draw.fill(draw.weighted(REQUESTS))
        user = draw.between(4, 5) if "chem" in options else draw.between(1, 12)
        minutes = min(30 * draw.between(2, 48), 240 if "short" in options else 1440)
        return Job(f"u{user}", f"{options} -t{minutes}", number)
