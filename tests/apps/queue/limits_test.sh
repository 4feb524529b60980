# shellcheck shell=bash disable=SC2154
# The limits of associations and QOS.

# u1 runs a job of 2 CPUs with two hours left, and has an equal one waiting.
one_running_one_waiting() {
  site GresTypes=gpu AccountingStorageTRES=gres/gpu 'NodeName=n[1-2] Gres=gpu:4'
  running 1 n1 2 12:00:00 TRES=cpu=2,mem=2000M,node=1,billing=2,gres/gpu=1
  job 2 NumCPUs=2 MinMemoryCPU=1000M TresPerNode=gres:gpu:1 ReqNodeList=n2 "$@"
}

# reasons_are <LINES: each has job 2's Reason, or None if it starts, and the settings that cause it.
reasons_are() {
  local reason settings
  while read -r reason settings; do
    read -ra settings <<<"--set ${settings// / --set }"
    "$fairwarp" squeue --site . -j 2 --csv "${settings[@]}" >output
    [[ $(tail -n 1 output | cut -d, -f5) == "$reason" ]] || ! cat output
  done
}

test_each_limit_gives_its_reason_and_holds_to_the_unit() {
  one_running_one_waiting
  reasons_are <<'CASES'
AssocGrpJobsLimit               account.top.GrpJobs=1
None                            account.top.GrpJobs=2
QOSGrpJobsLimit                 qos.normal.GrpJobs=1
AssocGrpWallLimit               account.a.GrpWall=0
QOSGrpWallLimit                 qos.normal.GrpWall=0
AssocMaxJobsLimit               account.top.MaxJobs=1
QOSMaxJobsPerUserLimit          qos.normal.MaxJobsPU=1
MaxJobsPerAccount               qos.normal.MaxJobsPA=1
AssocMaxWallDurationPerJobLimit user.u1.MaxWall=59
QOSMaxWallDurationPerJobLimit   qos.normal.MaxWall=59
None                            qos.normal.MaxWall=60
AssocGrpCPUMinutesLimit         account.a.GrpTRESMins=cpu=0
AssocGrpBillingMinutes          account.a.GrpTRESMins=billing=0
QOSGrpCPUMinutesLimit           qos.normal.GrpTRESMins=cpu=0
AssocGrpCpuLimit                account.a.GrpTRES=cpu=3
None                            account.a.GrpTRES=cpu=4
AssocGrpMemLimit                account.a.GrpTRES=mem=3999
AssocGrpNodeLimit               account.a.GrpTRES=node=1
AssocGrpGRES                    account.a.GrpTRES=gres/gpu=1
AssocGrpBilling                 account.a.GrpTRES=billing=3
QOSGrpCpuLimit                  qos.normal.GrpTRES=cpu=3
QOSGrpMemLimit                  qos.normal.GrpTRES=mem=3999
AssocGrpCPURunMinutesLimit      account.a.GrpTRESRunMins=cpu=359
None                            account.a.GrpTRESRunMins=cpu=360
QOSGrpCPURunMinutesLimit        qos.normal.GrpTRESRunMins=cpu=359
AssocMaxCpuMinutesPerJobLimit   account.a.MaxTRESMins=cpu=119
None                            account.a.MaxTRESMins=cpu=120
AssocMaxCpuPerJobLimit          account.a.MaxTRES=cpu=1
AssocMaxMemPerJob               account.a.MaxTRES=mem=1999
QOSMaxMemoryPerJob              qos.normal.MaxTRES=mem=1999
QOSMaxNodePerJobLimit           qos.normal.MaxTRES=node=0
QOSMaxGRESPerJob                qos.normal.MaxTRES=gres/gpu=0
QOSMaxCpuPerNode                qos.normal.MaxTRESPerNode=cpu=1
QOSMinCpuNotSatisfied           qos.normal.MinTRES=cpu=3
MaxCpuPerAccount                qos.normal.MaxTRESPA=cpu=3
QOSMaxCpuPerUserLimit           qos.normal.MaxTRESPU=cpu=3
QOSMaxMemoryPerUser             qos.normal.MaxTRESPU=mem=3999
QOSMaxNodePerUserLimit          qos.normal.MaxTRESPU=node=1
MaxCpuRunMinsPerUser            qos.normal.MaxTRESRunMinsPU=cpu=359
None                            account.a.GrpTRESMins=cpu=359
AssocGrpCPUMinutesLimit         account.a.GrpTRESMins=cpu=359 AccountingStorageEnforce=safe
None                            account.top.GrpJobs=1 AccountingStorageEnforce=associations
CASES
}

test_the_first_level_that_sets_a_limit_wins_even_if_it_is_looser() {
  one_running_one_waiting
  accounts 'add qos outer'
  reasons_are <<'CASES'
None                   account.top.MaxJobs=1 user.u1.MaxJobs=2
None                   user.u1.MaxJobs=1 qos.normal.MaxJobsPU=2
None                   account.a.GrpJobs=1 qos.normal.GrpJobs=2
AssocGrpJobsLimit      account.top.GrpJobs=1 account.a.GrpJobs=2
AssocGrpMemLimit       account.a.GrpTRES=cpu=1,mem=1 qos.normal.GrpTRES=cpu=4
None                   partition.p.QOS=outer qos.outer.MaxJobsPU=2 qos.normal.MaxJobsPU=1
QOSMaxJobsPerUserLimit partition.p.QOS=outer qos.outer.MaxJobsPU=1 qos.normal.MaxJobsPU=2
None                   partition.p.QOS=outer qos.outer.MaxJobsPU=1 qos.normal.MaxJobsPU=2 qos.normal.Flags=OverPartQOS
AssocGrpJobsLimit      account.a.GrpJobs=1 qos.normal.GrpTRES=cpu=1
QOSGrpCpuLimit         account.a.MaxTRES=cpu=1 qos.normal.GrpTRES=mem=1,cpu=1
CASES
}

test_a_group_limit_counts_other_users_and_a_max_limit_does_not() {
  one_running_one_waiting UserId=u2
  reasons_are <<'CASES'
AssocGrpJobsLimit account.a.GrpJobs=1
MaxJobsPerAccount qos.normal.MaxJobsPA=1
None              account.a.MaxJobs=1
None              qos.normal.MaxJobsPU=1
None              account.b.GrpJobs=0
CASES
}

test_a_shared_node_counts_once() {
  one_running_one_waiting ReqNodeList=n1
  reasons_are <<<'None account.a.GrpTRES=node=1'
}

test_a_job_at_a_limit_blocks_nothing_unless_assoc_limit_stop_is_set() {
  site NodeName=n1 SchedulerType=sched/builtin
  accounts 'modify account a set GrpTRES=cpu=2'
  job 1 NumCPUs=2
  job 2 NumCPUs=7
  job 3 UserId=u3 Account=b
  plan_is <<<$'1 now n1\n2 AssocGrpCpuLimit\n3 now n1'
  plan_is -j 3 --set assoc_limit_stop=yes <<<'3 Priority'
}

test_submit_counts_refuse_a_job_and_count_each_task() {
  one_running_one_waiting
  refuses AssocMaxSubmitJobLimit --set user.u1.MaxSubmitJobs=2
  refuses AssocGrpSubmitJobsLimit --set account.top.GrpSubmitJobs=2 --uid u3
  refuses QOSMaxSubmitJobPerUserLimit --set qos.normal.MaxSubmitPU=4 --array=1-3
  lands_on n1 --set qos.normal.MaxSubmitPU=4 --array=1-2
  lands_on n1 --set user.u1.MaxSubmitJobs=2 --set qos.normal.MaxSubmitPU=10
}

test_a_job_that_can_never_meet_a_limit_waits_unless_the_qos_denies_it() {
  site
  local limit reason
  while read -r limit reason; do
    says "accepted, and wait $reason" sbatch --test-only -c4 -t 60 --set "$limit"
    refuses "$reason" -c4 -t 60 --set "$limit" --set qos.normal.Flags=DenyOnLimit
  done <<'CASES'
qos.normal.MaxWall=30     QOSMaxWallDurationPerJobLimit: QOS normal has MaxWall=00:30:00, and this job alone asks for 01:00:00
account.a.MaxTRES=cpu=2   AssocMaxCpuPerJobLimit: account a has MaxTRES=cpu=2, and this job alone asks for 4
qos.normal.MaxTRESPU=cpu=2 QOSMaxCpuPerUserLimit
CASES
}

# ages_are AGES [OPTION...]: an hour of waiting is worth 60.
ages_are() {
  "$fairwarp" sprio --site . -h --set PriorityWeightAge=1440 --set PriorityMaxAge=1-0 "${@:2}" >output
  [[ $(awk '{ print $5 }' output | xargs) == "$1" ]] || ! cat output
}

test_accrue_limits_cap_the_jobs_that_age() {
  site
  job 1
  job 2
  job 3
  job 4 UserId=u2
  job 5 UserId=u3 Account=b
  ages_are '60 60 60 60 60'
  ages_are '60 60 0 60 60' --set account.top.MaxJobsAccrue=2
  ages_are '60 60 60 0 0' --set account.top.GrpJobsAccrue=3
  ages_are '60 0 0 0 60' --set qos.normal.MaxJobsAccruePA=1
  ages_are '60 60 60 60 60' --set qos.normal.MaxJobsAccruePA=1 --set PriorityFlags=ACCRUE_ALWAYS
  local both=(--set qos.normal.MaxJobsAccruePA=3 --set qos.normal.MaxJobsAccruePU=1)
  ages_are '60 60 60 0 60' "${both[@]}" --slurm-version 24.05.3
  ages_are '60 0 0 60 60' "${both[@]}" --slurm-version 24.05.4
}

test_a_plan_is_limited_by_all_the_cpus_of_whole_nodes() {
  site NodeName=n1
  accounts 'modify account a set GrpTRES=cpu=12'
  running 1 n1 8 11:00:00
  wide 2 1 60
  job 3 UserId=u3 Account=b
  plan_is <<<$'2 AssocGrpCpuLimit 11:00:00\n3 Resources 11:00:00 n1'
}

test_a_plan_is_limited_by_the_nodes_that_its_tasks_spread_over() {
  site 'NodeName=n[1-3]'
  accounts 'modify account a set GrpTRES=node=2'
  running 1 n1 8 12:00:00
  running 2 'n[2-3]' 16 11:00:00 UserId=u3 Account=b
  job 3 NumCPUs=16 NumTasks=16
  plan_is <<<'3 AssocGrpNodeLimit 11:00:00'
}

test_a_range_of_nodes_is_cut_to_the_limit() {
  site
  accounts 'modify account a set GrpTRES=node=3'
  lands_on 'n[1-3]' -N2-4
}

test_a_job_of_more_nodes_than_its_limit_gets_no_start() {
  site
  accounts 'modify account a set GrpTRES=node=3'
  running 1 'n[1-4]' 32 11:00:00 UserId=u3 Account=b
  wide 2 4 60
  wide 3 3 60
  plan_is --set bf_max_job_test=1 <<<$'2 AssocGrpNodeLimit\n3 Resources 11:00:00 n[1-3]'
}

test_each_task_of_an_array_needs_a_place_to_age_in() {
  site
  job 1 ArrayTaskId=1-3
  job 2
  ages_are '60 60' --set account.top.MaxJobsAccrue=4
  ages_are '60 0' --set account.top.MaxJobsAccrue=3
}

test_a_typed_limit_holds_only_jobs_that_name_the_type() {
  site GresTypes=gpu AccountingStorageTRES=gres/gpu,gres/gpu:a100 'NodeName=n1 Gres=gpu:a100:4'
  accounts 'modify qos normal set MaxTRESPerUser=gres/gpu:a100=1'
  job 1 TresPerNode=gres:gpu:2
  job 2 TresPerNode=gres:gpu:a100:1
  job 3 TresPerNode=gres:gpu:a100:1 UserId=u2
  plan_is <<<$'1 now n1\n2 QOSMaxGRESPerUser\n3 now n1'
}

test_a_waiting_job_counts_as_submitted_in_each_of_its_partitions() {
  site 'PartitionName=p Nodes=ALL Default=YES' 'PartitionName=q Nodes=ALL QOS=one'
  accounts 'add qos one MaxSubmitJobsPerUser=1'
  job 1 Partition=p,q Priority=0
  refuses QOSMaxSubmitJobPerUserLimit -p q
  lands_on n1 -p p
}

test_the_caps_on_arrays_and_jobs_turn_a_job_away() {
  site MaxJobCount=10 SchedulerParameters=max_array_tasks=8
  job 1 ArrayTaskId=1-3
  lands_on n1 --array=1-6
  refuses 'MaxJobCount=10' --array=1-7
  refuses 'max_array_tasks=8' --array=1-9
  refuses 'MaxArraySize=5' --array=5 --set MaxArraySize=5
}

test_more_cpus_than_the_partition_has_is_its_configuration() {
  site 'NodeName=n[1-2]'
  job 1 NumCPUs=17
  plan_is <<<'1 PartitionConfig'
  refuses 'partition p has 16' -n17 --slurm-version 24.11
  says 'wait PartitionConfig' sbatch --test-only -n17 --slurm-version 22.05
}

test_a_job_whose_cpus_do_not_fit_the_nodes_of_its_limit_is_refused() {
  site 'NodeName=n[1-4]'
  accounts 'modify qos normal set MaxTRES=node=2'
  lands_on 'n[1-2]' -n16
  refuses 'not available' -n17
}

test_deny_on_limit_goes_by_the_request_before_any_rounding() {
  site 'NodeName=n[1-4]'
  accounts 'modify qos normal set MaxTRESPerUser=cpu=10 Flags=DenyOnLimit'
  says 'would be accepted' sbatch --test-only -n9 --exclusive
  refuses 'violates accounting' -n11
}

test_a_job_under_a_limit_on_nodes_prefers_those_of_its_group() {
  site 'NodeName=n[1-3]'
  accounts 'modify qos normal set GrpTRES=node=1'
  running 1 n3 1 12:00:00
  running 2 n1 7 12:00:00 QOS=other
  job 3
  plan_is <<<'3 now n3'
}

test_a_job_that_is_kept_out_closes_a_partition_that_has_too_few_nodes_left() {
  site SchedulerType=sched/builtin 'NodeName=n[1-3]' 'PartitionName=high Nodes=n[1-2] PriorityTier=2' \
    'PartitionName=p Nodes=ALL Default=YES AllowAccounts=a'
  running 1 'n[1-2]' 16 12:00:00
  job 2 Partition=high
  job 3 NumNodes=2-2 NumCPUs=2 UserId=u3 Account=b
  job 4
  plan_is <<<$'2 Resources\n3 AccountNotAllowed\n4 Priority'
}
