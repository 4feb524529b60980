# shellcheck shell=bash
# The main scheduler's blocking, and backfill's plans.

test_the_worked_example_in_both_releases() {
  site
  running 1 'n[1-2]' 16 11:45:47
  running 2 n3 4 11:15:47
  job 3 NumNodes=4-4 NumCPUs=4
  job 4 TimeLimit=120
  job 5 TimeLimit=50
  job 6 TimeLimit=120 TimeMin=20
  captured 22.05.8 10:45:47
  plan_is <<'PLAN'
3 Resources 11:45:47 n[1-4]
4 Priority 12:45:00 n3
5 now n3
6 now n3
PLAN
  captured 26.05.3 10:45:47
  plan_is <<'PLAN'
3 Resources 11:45:47 n[1-4]
4 Priority 12:46:00 n1
5 now n3
6 now n3
PLAN
}

# n3 is idle, and job 2 waits for all three nodes.
behind_a_wide_job() {
  site 'NodeName=n[1-3]'
  running 1 'n[1-2]' 16 11:00:47
  wide 2 3 60
}

test_a_job_that_would_end_just_as_a_promise_begins_waits() {
  behind_a_wide_job
  lands_on n3 -t 59
  says 'to start at 2026-03-03T12:00:00' sbatch --test-only -t 60
  says 'to start at 2026-03-03T12:01:00' sbatch --test-only -t 60 --slurm-version 24.11
}

test_a_minimum_time_is_stretched_from_25_05_3() {
  site 'NodeName=n[1-3]'
  running 1 'n[1-2]' 16 11:00:47
  wide 2 3 60
  wide 3 1 120 TimeMin=20
  wide 4 1 10
  plan_is -j 3,4 --slurm-version 25.05.2 <<<$'3 now n3\n4 Priority 10:20:00 n3'
  plan_is -j 3,4 --slurm-version 25.05.3 <<<$'3 now n3\n4 Priority 12:01:00 n1'
}

test_a_job_that_keeps_no_nodes_holds_nobody_back() {
  behind_a_wide_job
  wide 3 1 120
  plan_is --set bf_window=30 <<<$'2 Resources 11:00:47\n3 now n3'
  plan_is --set bf_min_prio_reserve=2 <<<$'2 Resources\n3 now n3'
  plan_is --set bf_min_age_reserve=3601 <<<$'2 Resources\n3 now n3'
  plan_is --set qos.normal.Flags=NoReserve <<<$'2 Resources 11:00:47\n3 now n3'
  plan_is --set SchedulerType=sched/builtin <<<$'2 Resources\n3 Priority'
}

test_each_cap_keeps_the_cycle_from_a_short_job_and_all_jobs_lifts_it() {
  behind_a_wide_job
  wide 3 3 60
  wide 4 1 5
  plan_is -j 4 <<<'4 now n3'
  for cap in bf_max_job_{test,user,part,assoc,user_part} bf_node_space_size; do
    plan_is -j 4 --set bf_node_space_size=100 --set "$cap=2" <<<'4 Priority'
    plan_is -j 4 --set "$cap=2" --all-jobs <<<'4 now n3'
  done
}

test_all_jobs_plans_past_the_window() {
  behind_a_wide_job
  wide 3 3 2-00:00:00
  wide 4 3 60
  plan_is -j 4 <<<'4 Priority'
  plan_is -j 4 --all-jobs <<<'4 Priority 2026-03-05T12:00:00 n[1-3]'
}

test_cons_tres_waits_for_a_whole_batch_of_ends_until_25_05_1() {
  site 'NodeName=n[1-3]'
  running 1 n1 8 10:16:40
  running 2 n3 8 10:17:20
  running 3 n2 8 12:30:00
  wide 4 1 9
  plan_is --set SelectType=select/linear <<<'4 Resources 10:16:40 n1'
  plan_is --slurm-version 25.05.0 <<<'4 Resources 10:17:20 n1'
  plan_is --slurm-version 25.05.1 <<<'4 Resources 10:16:40 n1'
}

test_a_job_that_has_overrun_is_given_its_time_to_be_killed() {
  site NodeName=n1 OverTimeLimit=10
  running 1 n1 8 09:59:00
  job 2
  plan_is <<<'2 Resources 10:09:30 n1'
}

test_a_blocked_partition_takes_its_nodes_from_those_that_overlap_it() {
  site SchedulerType=sched/builtin 'PartitionName=p Nodes=n[1-2]' 'PartitionName=q Nodes=n[2-3]' \
    'PartitionName=r Nodes=n4'
  running 1 n1 8 12:00:00
  wide 2 2 60
  wide 3 2 60 Partition=q
  job 4 Partition=q
  job 5 Partition=r
  plan_is <<<$'2 Resources\n3 Resources\n4 Priority\n5 now n4'
  plan_is --set partition.q.PriorityTier=2 <<<$'2 Resources\n3 now n[2-3]\n4 Resources\n5 now n4'
}

test_a_job_that_names_its_nodes_blocks_only_those() {
  site SchedulerType=sched/builtin
  running 1 n1 8 12:00:00
  wide 2 2 60 'ReqNodeList=n[1-2]'
  wide 3 2 60
  plan_is <<<$'2 Resources\n3 now n[3-4]'
}

test_a_job_in_several_partitions_shows_its_earliest_plan_and_keeps_nodes_in_each() {
  site 'PartitionName=p Nodes=n1' 'PartitionName=q Nodes=n2' 'PartitionName=r Nodes=n3'
  running 1 n1 8 12:00:00
  running 2 n2 8 11:00:00 Partition=q
  job 3 Partition=p,r
  job 4 Partition=p,q
  job 5
  plan_is <<<$'3 now n3\n4 Resources 11:00:00 n2\n5 Priority 13:00:00 n1'
  plan_is -j 5 --set bf_one_resv_per_job=yes --set partition.q.PriorityTier=2 \
    <<<'5 Priority 12:00:00 n1'
}

test_an_array_keeps_nodes_for_its_tasks_and_later_heeds_its_throttle() {
  site NodeName=n1
  running 1 n1 8 11:00:00
  job 2 ArrayTaskId=1-5%2
  job 3
  plan_is <<<$'2_[1-5%2] Resources 15:00:00 n1\n3 Priority 16:00:00 n1'
  plan_is --slurm-version 23.02.3 <<<$'2_[1-5%2] Resources 11:00:00 n1\n3 Priority 16:00:00 n1'
  plan_is --slurm-version 23.02.4 <<<$'2_[1-5%2] Resources 11:00:00 n1\n3 Priority 13:00:00 n1'
  plan_is --all-jobs -j 2 <<<'2_[1-5%2] Resources 11:00:00 n1'
  plan_is -j 3 --set bf_max_job_array_resv=3 <<<'3 Priority 14:00:00 n1'
}

# Jobs 2 to 1201 take turns on one node, for an hour each.
deep_queue() {
  site NodeName=n1
  running 1 n1 8 11:00:00
  wide 2 1 60
  tail -n 1 scontrol-job.txt >last
  awk '{ for (id = 3; id <= 1201; id++) { $1 = "JobId=" id; print } }' last >>scontrol-job.txt
}

test_all_jobs_plans_the_back_of_a_deep_queue_by_the_slot_search() {
  deep_queue
  job 1202 Account=b UserId=u3 NumCPUs=9
  job 1203 ArrayTaskId=1-5%2
  job 1204
  says 'past the first 1000 in the queue' squeue --start --all-jobs -j 1201,1202,1203,1204
  has_text '1201 p job u1 PD 2026-04-22T10:00:00 1 n1'
  has_text '1202 p job u3 PD N/A'
  has_text '1203_[1-5%2] p job u1 PD 2026-04-22T11:00:00 1 n1'
  has_text '1204 p job u1 PD 2026-04-22T16:00:00 1 n1'
}

test_a_job_behind_a_deep_queue_is_planned_only_when_asked() {
  deep_queue
  says 'Start not planned: it is further back than backfill plans; --all-jobs' explain 1201
  says 'would be accepted, and wait it is further back' sbatch --test-only
  says 'Start 2026-03-05T11:00:00' explain 50
  has_text "this site's backfill does not plan so far"
  # Jobs that a limit holds back are not tested, and so do not count.
  accounts 'modify user u1 set MaxJobs=1'
  says 'to start at 2026-03-03T11:00:00' sbatch --test-only --uid u2
}

test_with_one_reservation_a_job_may_still_start_in_its_other_partition() {
  site 'NodeName=n[1-3]' 'PartitionName=p Nodes=n1 PriorityTier=2' 'PartitionName=q Nodes=n[2-3]' \
    SchedulerParameters=bf_one_resv_per_job
  running 1 n1 8 12:00:00
  running 2 n2 8 12:00:00 Partition=q
  wide 3 2 60 Partition=q
  job 4 Partition=p,q
  plan_is <<<$'3 Resources 12:00:00 n[2-3]\n4 now n3'
}

test_with_one_reservation_a_start_past_the_window_is_the_only_plan() {
  site 'NodeName=n[1-2]' 'PartitionName=p Nodes=n1 PriorityTier=2' 'PartitionName=q Nodes=n2' \
    SchedulerParameters=bf_one_resv_per_job,bf_window=120
  running 1 n1 8 15:00:00
  running 2 n2 8 11:00:00 Partition=q
  job 3 Partition=p,q
  plan_is <<<'3 Resources 15:00:00'
}

test_the_job_that_finds_the_map_full_still_shows_its_plan() {
  site NodeName=n1 SchedulerParameters=bf_node_space_size=2
  running 1 n1 8 11:00:00
  for id in 2 3 4; do job $id; done
  plan_is <<<$'2 Resources 11:00:00 n1\n3 Priority 12:00:00 n1\n4 Priority'
}

test_within_a_qos_only_a_higher_priority_preempts() {
  site NodeName=n1 PreemptType=preempt/qos PreemptMode=REQUEUE PriorityWeightPartition=1000 \
    'PartitionName=p Nodes=n1 Default=YES' 'PartitionName=high Nodes=n1 PriorityJobFactor=10'
  accounts 'modify qos normal set PreemptMode=within,requeue'
  running 1 n1 8 11:00:00 Partition=high
  wide 2 1 60
  plan_is <<<'2 Resources 11:00:00 n1'

  : >scontrol-job.txt
  running 1 n1 8 11:00:00
  wide 2 1 60 Partition=high
  plan_is <<<'2 now n1'
}

test_a_user_has_one_count_for_the_default_account_and_one_for_the_others() {
  site NodeName=n1 SchedulerParameters=bf_max_job_user=1
  accounts 'add account c' 'add user u1 account=b,c'
  running 1 n1 8 11:00:00
  job 2
  job 3
  job 4 Account=b
  job 5 Account=c
  plan_is <<<$'2 Resources 11:00:00 n1\n3 Priority\n4 Priority 12:00:00 n1\n5 Priority'
}

test_a_limit_in_the_second_partition_leaves_that_start_on_show() {
  site 'PartitionName=p Nodes=n1 PriorityTier=2' 'PartitionName=q Nodes=n2 QOS=small'
  accounts 'add qos small GrpTRES=cpu=8'
  running 1 n1 8 11:00:00
  running 2 n2 8 12:00:00 Partition=q
  job 3 Partition=p,q
  plan_is <<<'3 QOSGrpCpuLimit 12:00:00 n1'
  says 'Start 2026-03-03T11:00:00' explain 3
}

test_licences_are_planned_only_under_bf_licenses() {
  site Licenses=matlab:4
  running 1 n1 1 12:00:00 Licenses=matlab:3
  job 2 Licenses=matlab:4
  job 3 Licenses=matlab:1 TimeLimit=03:00:00
  job 4 Licenses=matlab:1
  plan_is <<<$'2 Licenses\n3 now n1\n4 Licenses'
  plan_is --set bf_licenses=yes <<<$'2 Licenses 12:00:00 n1\n3 Priority 13:00:00 n1\n4 now n1'
}

test_running_jobs_of_whole_nodes_can_be_entered_in_the_map() {
  site 'NodeName=n[1-2]'
  running 1 n1 8 11:00:30 OverSubscribe=NO
  running 2 n2 8 13:00:00 OverSubscribe=NO
  job 3
  plan_is --slurm-version 24.11 <<<'3 Resources 11:00:30 n1'
  plan_is --slurm-version 24.11 --set bf_running_job_reserve=yes <<<'3 Resources 11:01:00 n1'
}

test_a_job_keeps_its_nodes_through_its_victims_grace_time() {
  site 'NodeName=n[1-2]' PreemptType=preempt/partition_prio PreemptMode=CANCEL \
    'PartitionName=p Nodes=ALL PriorityTier=2' 'PartitionName=low Nodes=ALL GraceTime=300'
  running 1 n1 8 15:00:00 Partition=low
  wide 2 2 60
  job 3 Partition=low
  plan_is -j 2 <<<'2 Resources 10:05:00 n[1-2]'
  plan_is -j 3 <<<'3 Resources 11:00:00 n2'
  says 'the jobs that it preempts have their grace time first' explain 2
}
