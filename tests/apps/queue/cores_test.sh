# shellcheck shell=bash
# Sockets, cores, threads and the places of GPUs. run.sh has the helpers.

# threaded [LINE...]: under 24.11, nodes of two sockets with 4 cores of two threads. The nodes g[1-2]
# have two GPUs on each socket.
threaded() {
  local shape='CPUs=16 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=16000'
  site "NodeName=n[1-2] $shape" "NodeName=g[1-2] $shape Gres=${gres:-gpu:4} ${gpu_node:-}" \
    'PartitionName=p Nodes=n[1-2] Default=YES' "PartitionName=gpu Nodes=g[1-2] ${gpu_partition:-}" "$@"
  printf '%s\n' 'NodeName=g[1-2] Name=gpu File=/dev/g[0-1] Cores=0-3' \
    'NodeName=g[1-2] Name=gpu File=/dev/g[2-3] Cores=4-7' >gres.conf
  captured 24.11.5
}

# holding ID NODE CPU_IDS [GRES [FIELD=VALUE...]]: a job that runs until noon, as `scontrol -d` shows it.
holding() {
  running "$1" "$2" 1 12:00:00 "Partition=$([[ $2 == g* ]] && echo gpu || echo p)" "${@:5}"
  sed -i "\$s| WorkDir| Nodes=$2 CPU_IDs=$3 Mem=1 GRES=${4:-} WorkDir|" scontrol-job.txt
}

# gets CPUS NODES SBATCH_OPTION...: a new job starts at once.
gets() {
  lands_on "$2" "${@:3}"
  has_text "using $1 processors"
}

waits_until_noon() { says 'to start at 2026-03-03T12:00:00' sbatch --test-only -t 10 "$@"; }

test_a_job_is_charged_for_whole_cores() {
  threaded
  gets 4 n1 -c3
  gets 8 n1 -n4 --hint=nomultithread
  gets 8 n1 -n4 --ntasks-per-core=1
  gets 8 n1 -n2 -c3 --ntasks-per-core=1
  gets 32 'n[1-2]' -n16 --threads-per-core=1
  refuses 'not available' -N1 -n9 --hint=nomultithread
  refuses 'not available' --threads-per-core=4
}

test_one_task_per_core_is_a_default_that_a_hint_lifts() {
  threaded SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE
  gets 8 n1 -n4
  gets 4 n1 -n4 --hint=multithread
  gets 4 n1 -n2 -c2
}

test_under_cr_cpu_a_job_pays_for_its_threads_and_keeps_its_cores() {
  threaded SelectTypeParameters=CR_CPU_Memory
  gets 3 n1 -c3
  job 1 NumNodes=1-1 NumCPUs=15 CPUs/Task=15 ReqNodeList=n1
  job 2 ReqNodeList=n1
  plan_is <<<$'1 now n1\n2 Resources 11:00:00 n1'
}

test_under_cr_socket_a_job_takes_untouched_sockets() {
  threaded SelectTypeParameters=CR_Socket_Memory
  holding 1 n1 0-7
  gets 8 n1 -c1
  gets 16 n2 -c9
}

test_sockets_must_have_the_cores_that_are_asked_of_each() {
  threaded
  holding 1 n1 0-3,8-11
  holding 2 n2 0-7
  gets 6 n2 -n1 -c6 --cores-per-socket=3
  gets 4 n1 -N1 -n2 -c2 --ntasks-per-socket=1
  gets 2 n1 -n2 --sockets-per-node=2
}

test_specialised_cores_are_the_last_of_each_socket() {
  gpu_node=CoreSpecCount=2 threaded
  gets 6 g1 -p gpu -n1 -c6 --gres=gpu:1 --gres-flags=enforce-binding
  refuses 'not available' -p gpu -n1 -c7 --gres=gpu:1 --gres-flags=enforce-binding
}

test_cpu_ids_are_threads_even_where_cpus_counts_cores() {
  site 'NodeName=n1 CPUs=8 Sockets=1 CoresPerSocket=8 ThreadsPerCore=2'
  holding 1 n1 0-7
  gets 4 n1 -n4
  waits_until_noon -n5
}

test_cores_beside_a_gpu_are_preferred_and_can_be_required() {
  threaded
  # Each node has free GPUs only on its first socket. g1 has no free core there, and g2 has two.
  holding 1 g1 0-7 'gpu:2(IDX:2-3)'
  holding 2 g2 0-3 'gpu:2(IDX:2-3)'
  gets 4 g2 -p gpu -n1 -c4 --gres=gpu:1
  gets 8 g1 -p gpu -n1 -c8 --gres=gpu:1 --exclude=g2
  gets 4 g1 -p gpu -n1 -c4 --gres=gpu:1 --gres-flags=disable-binding
  waits_until_noon -p gpu -n1 -c8 --gres=gpu:1 --gres-flags=enforce-binding
}

test_scontrol_gives_the_sockets_of_gpus_that_were_detected() {
  threaded
  echo AutoDetect=nvml >gres.conf
  gets 12 g1 -p gpu -n1 -c12 --gres=gpu:1 --gres-flags=enforce-binding
  printf 'NodeName=g%s Gres=gpu:4(S:0-1) State=IDLE\n' 1 2 >scontrol-node.txt
  refuses 'not available' -p gpu -n1 -c12 --gres=gpu:1 --gres-flags=enforce-binding
}

test_defaults_for_each_gpu_give_way_to_the_jobs_own() {
  gpu_partition=DefCpuPerGPU=4 threaded DefCpuPerGPU=2 DefMemPerGPU=4000
  gets 12 g1 -p gpu --gpus=3
  gets 2 g1 -p gpu --gpus=3 -c2
  gets 6 g1 -p gpu --gpus=3 --cpus-per-gpu=2
  gets 8 g1 -p gpu -n2 --gpus-per-task=1
  gets 8 'g[1-2]' -p gpu --gpus=4 --cpus-per-gpu=2 --mem-per-gpu=8000
  refuses 'not available' -p gpu --gres=gpu:2 --mem-per-gpu=9000
}

test_gpus_for_the_job_span_nodes_only_if_they_must() {
  threaded
  lands_on g1 -p gpu --gpus=4
  lands_on 'g[1-2]' -p gpu --gpus=6
  lands_on 'g[1-2]' -p gpu --gpus=4 --gpus-per-node=2
  refuses 'not available' -p gpu --gpus=6 -n1
  gets 6 g1 -p gpu --gpus=2 --ntasks-per-gpu=3
  gets 4 g1 -p gpu -n2 --tres-per-task=cpu=2,gres/gpu=1
}

test_gpus_for_each_socket_need_them_on_each() {
  threaded
  holding 1 g1 0-1 'gpu:2(IDX:0-1)'
  lands_on g2 -p gpu -n2 --sockets-per-node=2 --gpus-per-socket=1
  refuses 'gres' -p gpu --gpus-per-socket=1
}

test_restricted_cores_go_only_with_their_gpus() {
  gpu_node=RestrictedCoresPerGPU=1 threaded
  gets 8 g1 -p gpu -c8
  refuses 'not available' -p gpu -c9
  gets 10 g1 -p gpu -n1 -c10 --gres=gpu:1
  refuses 'not available' -p gpu -n1 -c11 --gres=gpu:1
  gets 16 g1 -p gpu --exclusive
}

test_a_gpu_is_either_whole_or_shared() {
  gres=gpu:4,shard:16 threaded
  holding 1 g1 0-1 'gpu:3(IDX:0-2)'
  holding 2 g1 8-9 'shard:1(0/4,0/4,0/4,1/4)'
  lands_on g1 -p gpu -w g1 --gres=shard:3
  waits_until_noon -p gpu -w g1 --gres=shard:4
  waits_until_noon -p gpu -w g1 --gres=gpu:1
  refuses 'not available' -p gpu --gres=shard:5
  lands_on g2 -p gpu --gres=shard:5 --set SelectTypeParameters=CR_Core,MULTIPLE_SHARING_GRES_PJ
}

test_a_node_runs_mps_on_one_gpu() {
  gres=gpu:4,mps:400 threaded
  holding 1 g1 0-1 'mps:70(IDX:1)'
  lands_on g1 -p gpu -w g1 --gres=mps:30
  waits_until_noon -p gpu -w g1 --gres=mps:31
  lands_on g1 -p gpu -w g1 --gres=gpu:3
}

test_a_gres_without_files_is_held_by_its_count() {
  site 'NodeName=n1 Gres=scratch:100'
  holding 1 n1 0 'scratch(CNT:80)'
  lands_on n1 --gres=scratch:20
  waits_until_noon --gres=scratch:21
}

test_memory_that_is_not_used_up_must_still_be_there() {
  site SelectTypeParameters=CR_Core 'NodeName=n1' 'NodeName=n2 RealMemory=64000 TmpDisk=500'
  lands_on n2 --mem=40G
  lands_on n2 --tmp=100
}

test_a_list_of_node_counts_takes_the_largest_that_fits() {
  site
  wide 1 1 60
  job 2 NumNodes=1,2,4 OverSubscribe=NO
  plan_is <<<$'1 now n1\n2 now n[2-3]'
}

test_a_node_list_longer_than_the_job_is_a_choice() {
  threaded
  holding 1 n1 0-15
  job 2 NumNodes=1-1 'ReqNodeList=n[1-2]'
  plan_is <<<'2 now n2'
}

test_cores_are_oversubscribed_only_when_none_are_idle() {
  site 'NodeName=n[1-2]' 'PartitionName=p Nodes=ALL Default=YES OverSubscribe=FORCE:2' \
    'PartitionName=alone Nodes=ALL'
  for id in 1 2 3 4 5; do job "$id" NumNodes=1-1 NumCPUs=8 CPUs/Task=8; done
  plan_is <<<$'1 now n1\n2 now n2\n3 now n1\n4 now n2\n5 Resources 11:00:00 n1'
  sed -i '/^JobId/d' scontrol-job.txt
  holding 1 n1 0
  lands_on n2 -p alone
}

test_under_oversubscribe_yes_both_jobs_must_agree() {
  site 'NodeName=n[1-2]' 'PartitionName=p Nodes=ALL Default=YES OverSubscribe=YES'
  holding 1 n1 0-7
  holding 2 n2 0-7 '' OverSubscribe=YES
  lands_on n2 --oversubscribe
  waits_until_noon
}

test_a_job_shares_the_cores_that_have_room_whichever_job_came_first() {
  site 'NodeName=n1' 'PartitionName=p Nodes=ALL Default=YES OverSubscribe=FORCE:2'
  holding 1 n1 0-5
  holding 2 n1 0-3
  gets 4 n1 -c4
  waits_until_noon -c5
}

test_force_1_shares_cores_only_with_other_partitions() {
  site 'NodeName=n1' 'PartitionName=p Nodes=ALL Default=YES OverSubscribe=FORCE:1' \
    'PartitionName=q Nodes=ALL OverSubscribe=FORCE:1'
  holding 1 n1 0-7
  gets 8 n1 -c8 -pq
  waits_until_noon
}

test_an_exclusive_job_shares_under_force() {
  site 'NodeName=n1' 'PartitionName=p Nodes=ALL Default=YES OverSubscribe=FORCE:2'
  for id in 1 2 3; do wide "$id" 1 60; done
  plan_is <<<$'1 now n1\n2 now n1\n3 Resources 11:00:00 n1'
  says 'run at full speed' simulate --queue
}

test_max_cpus_per_node_counts_only_the_partitions_own_jobs() {
  site 'NodeName=n1' 'PartitionName=p Nodes=ALL Default=YES' \
    'PartitionName=capped Nodes=ALL MaxCPUsPerNode=4'
  holding 1 n1 0-2
  holding 2 n1 3 '' Partition=capped
  gets 3 n1 -c3 -p capped
  waits_until_noon -c4 -p capped
  refuses 'MaxCPUsPerNode=4' --exclusive -p capped
  job 3 Partition=capped NumCPUs=4 CPUs/Task=4
  says 'may have only MaxCPUsPerNode=4' explain 3
}

test_explain_gives_the_real_start_of_a_job_that_sharing_keeps_off_a_node() {
  site 'NodeName=n1' 'PartitionName=p Nodes=ALL Default=YES OverSubscribe=FORCE:2' \
    'PartitionName=alone Nodes=ALL'
  holding 1 n1 0
  job 2 Partition=alone
  plan_is --slurm-version 24.11 <<<'2 Resources 10:00:00 n1'
  says 'the rules of OverSubscribe' explain 2 --slurm-version 24.11
  has_text '12:00:00'
}

test_a_job_in_an_exclusive_partition_and_another_has_one_size_on_both_back_ends() {
  site PriorityWeightJobSize=1000 SchedulerParameters=bf_window=60 'NodeName=n1' \
    'PartitionName=p Nodes=ALL OverSubscribe=EXCLUSIVE' 'PartitionName=q Nodes=ALL'
  holding 1 n1 0-7
  for id in 2 3 4; do job "$id" Partition=p,q NumNodes=1-1; done
  diff <("$fairwarp" sprio --site . --backend reference) <("$fairwarp" sprio --site . --backend cpu)
}

test_gpus_must_go_with_the_number_of_nodes() {
  site 'NodeName=n[1-4] Gres=gpu:2' GresTypes=gpu
  refuses 'generic resource' --gpus=1 -N2
  refuses 'generic resource' --gpus=4 --gpus-per-node=1 -N2
  lands_on 'n[1-4]' --gpus=4 --gpus-per-node=1
}

test_a_list_of_specialized_cpus_names_cores_where_cpus_count_cores() {
  site 'NodeName=n1 CPUs=8 CoresPerSocket=8 ThreadsPerCore=2 CpuSpecList=0-1'
  gets 6 n1 --exclusive
  refuses 'not available' --threads-per-core=2
  site 'NodeName=n1 CPUs=8 CoresPerSocket=8 ThreadsPerCore=2 CoreSpecCount=1 CpuSpecList=14-15'
  gets 7 n1 --exclusive
}

test_without_cr_memory_a_node_needs_only_the_memory_of_one_cpu() {
  site SelectTypeParameters=CR_Core 'NodeName=n1'
  gets 4 n1 -c4 --mem-per-cpu=5000
  refuses 'not available' --mem-per-cpu=9000
}

test_the_size_factor_counts_the_cpus_of_the_planned_node() {
  site PriorityWeightJobSize=9601 'NodeName=n1' 'NodeName=n2 CPUs=16 Weight=2'
  running 1 n1 8 12:00:00
  running 2 n2 16 11:00:00
  wide 3 1 60
  job 4 NumNodes=1-1 OverSubscribe=NO Dependency='afterany:1(unfulfilled)'
  # Half of 1 in 2 nodes and 16 in 24 CPUs. The job that was never tried counts its one CPU.
  says '3 5600 4 2600' squeue -h -t PD -o '%i %Q'
}

test_a_job_whose_trials_lead_to_no_plan_is_still_sized_by_them() {
  site PriorityWeightJobSize=1000 SchedulerParameters=bf_window=180 NodeName=n1
  running 1 n1 8 12:00:00
  wide 2 1 600 Nice=-100
  wide 3 1 60
  says '2 1100 3 1000' squeue -h -t PD -o '%i %Q'
}

test_a_limit_goes_by_the_cpus_of_the_trial() {
  threaded
  accounts 'modify qos normal set MaxTRESPerJob=cpu=6'
  job 1 NumCPUs=3 NumTasks=3
  job 2 NumCPUs=4 NumTasks=4 ReqB:S:C:T=0:0:*:1
  plan_is <<<$'1 now n1\n2 QOSMaxCpuPerJobLimit'
}
