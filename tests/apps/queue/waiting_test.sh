# shellcheck shell=bash
# What keeps a job from starting although nodes are free, apart from limits.

test_holds_and_begin_times() {
  site NodeName=n1
  job 1 Priority=0 Reason=JobHeldUser
  job 2 Priority=0 Reason=JobHeldAdmin
  job 3 EligibleTime=2026-03-03T10:00:01
  job 4 EligibleTime=2026-03-03T10:00:00
  plan_is <<<$'1 JobHeldUser\n2 JobHeldAdmin\n3 BeginTime 10:00:01\n4 now n1'
  plan_is -j 3 --now 2026-03-03T10:00:01 <<<'3 now n1'
  says 'BeginTime: it may not begin before 2026-03-03T11:00:00' sbatch --test-only --begin=now+1hour
}

test_each_kind_of_dependency() {
  site NodeName=n1
  running 1 n1 1 12:00:00 JobName=one
  running 2 n1 1 09:30:00 JobState=COMPLETED
  running 3 n1 1 09:30:00 JobState=FAILED
  local condition outcome
  while read -r condition outcome; do
    says "$outcome" sbatch --test-only --job-name=one --dependency="$condition"
  done <<'CASES'
after:1             to start at
after:1+60          to start at
after:1+61          Dependency: it waits for after:1+61
afterany:1          Dependency:
afterany:2:3        to start at
afterok:2           to start at
afterok:3           DependencyNeverSatisfied:
afternotok:2        DependencyNeverSatisfied:
afternotok:3        to start at
afterok:2,afterok:1 Dependency:
afterok:1?afterok:2 to start at
afterok:1?afterok:3 Dependency:
singleton           Dependency:
afterok:99          the site has no job 99, so that dependency is taken as met
CASES
  lands_on n1 --job-name=two --dependency=singleton
  lands_on n1 --job-name=one --dependency=singleton --uid u2
}

test_aftercorr_follows_the_task_of_the_same_index() {
  site NodeName=n1
  running 1 n1 1 09:30:00 ArrayTaskId=1 JobState=COMPLETED
  running 2 n1 1 12:00:00 ArrayJobId=1 ArrayTaskId=2
  job 3 ArrayTaskId=1-3 Dependency=aftercorr:1
  plan_is <<<$'3_1 now n1\n3_[2-3] Dependency'
}

test_an_array_starts_its_tasks_in_order_up_to_its_throttle() {
  site 'NodeName=n[1-3]'
  running 1 n1 8 12:00:00 ArrayJobId=2 ArrayTaskId=1
  wide 2 1 60 ArrayTaskId=2-9%2
  wide 3 1 30 ArrayTaskId=1-3
  plan_is <<'PLAN'
2_2 now n2
2_[3-9%2] JobArrayTaskLimit
3_1 now n3
3_[2-3] Resources 11:00:00 n2
PLAN
  refuses 'Invalid job array specification' --array=1001
}

test_a_job_that_lacks_licences_blocks_nothing() {
  site NodeName=n1 Licenses=solver:4 SchedulerType=sched/builtin
  running 1 n1 1 12:00:00 TRES=cpu=1,license/solver=2 Licenses=solver:2
  job 2 Licenses=solver:3
  job 3 Licenses=solver:2
  job 4 Licenses=solver
  job 5 Licenses=remote@server:9
  plan_is <<<$'2 Licenses\n3 now n1\n4 Licenses\n5 now n1'
  refuses 'Invalid license specification' -L solver:5
}

test_a_running_job_holds_licences_that_accounting_does_not_track() {
  site NodeName=n1 Licenses=solver:4
  running 1 n1 1 12:00:00 Licenses=solver:3
  job 2 Licenses=solver:2
  plan_is <<<'2 Licenses'
}

test_other_jobs_keep_clear_of_a_reservation() {
  site 'NodeName=n[1-2]'
  reservation course n1 11:00:00 13:00:00 Users=u2
  wide 1 1 61
  wide 2 2 61
  wide 3 1 59
  plan_is <<<$'1 now n2\n2 Resources 13:00:01 n[1-2]\n3 now n1'
}

test_a_job_waits_for_its_reservation_and_then_goes_first() {
  site 'NodeName=n[1-2]'
  reservation course n2 11:00:00 13:00:00 Users=u1
  running 1 n1 8 14:00:00
  job 2 TimeLimit=90
  job 3 Reservation=course
  plan_is <<<$'2 Resources 13:00:01 n2\n3 Reservation'
  plan_is --now 2026-03-03T11:00:00 <<<$'2 Resources 13:00:01 n2\n3 now n2'
}

test_a_daily_reservation_leaves_no_room_for_a_longer_job() {
  site NodeName=n1
  reservation nightly n1 08:00:00 09:00:00 Users=root Flags=DAILY
  lands_on n1 -t 21:00:00
  says 'to start at 2026-03-04T09:00:01' sbatch --test-only -t 22:30:00
  says '1 now 23.0 h never' availability -t 21:00:00,22:30:00,2-0
}

test_a_reservation_is_for_its_users_and_accounts() {
  site
  reservation named n1 09:00:00 13:00:00 Users=u1,u3
  reservation denied n2 09:00:00 13:00:00 Users=-u1
  reservation above n3 09:00:00 13:00:00 Accounts=top
  reservation both n4 09:00:00 13:00:00 Users=u1,u3 Accounts=b Flags=MAGNETIC
  lands_on n1 --reservation=named
  refuses 'Access denied to requested reservation' --reservation=named --uid u2
  refuses 'reservation denied is for other users or accounts' --reservation=denied
  lands_on n2 --reservation=denied --uid u2
  lands_on n3 --reservation=above
  refuses 'Access denied' --reservation=both
  lands_on n4 --reservation=both --uid u3
  has_text "a reservation's MAGNETIC is not modelled"
}

test_the_state_limits_and_lists_of_a_partition() {
  site
  job 1 NumNodes=2-2 NumCPUs=2
  local setting reason
  while read -r setting reason; do
    plan_is --set "partition.p.$setting" <<<"1 $reason"
  done <<'CASES'
State=DOWN        PartitionDown
State=INACTIVE    PartitionInactive
State=DRAIN       now n[1-2]
MaxTime=59        PartitionTimeLimit
MaxNodes=1        PartitionNodeLimit
MinNodes=3        PartitionNodeLimit
AllowAccounts=b   AccountNotAllowed 10:00:00 n[1-2]
AllowAccounts=top AccountNotAllowed 10:00:00 n[1-2]
DenyAccounts=a    AccountNotAllowed 10:00:00 n[1-2]
DenyQos=normal    QOSNotAllowed
ReqResv=YES       Reservation
CASES
  plan_is --set partition.p.DenyAccounts=a --set EnforcePartLimits=ANY <<<'1 AccountNotAllowed'
  plan_is --set partition.p.AllowAccounts=top --slurm-version 23.02 <<<'1 now n[1-2]'
  plan_is --set partition.p.MaxTime=59 --set qos.normal.Flags=PartitionTimeLimit <<<'1 now n[1-2]'
}

test_enforce_part_limits_refuses_what_would_otherwise_wait() {
  site 'PartitionName=p Nodes=n1 MaxTime=30 Default=YES' 'PartitionName=q Nodes=n2'
  says 'accepted, and wait PartitionTimeLimit: partition p has MaxTime=00:30:00' \
    sbatch --test-only -t 60
  refuses 'Requested time limit is invalid' -t 60 --set EnforcePartLimits=ANY
  lands_on n2 -t 60 -p p,q --set EnforcePartLimits=ANY
  refuses 'Requested time limit is invalid' -t 60 -p p,q --set EnforcePartLimits=ALL
  says 'accepted, and wait AccountNotAllowed' sbatch --test-only --set partition.p.DenyAccounts=a
  refuses 'closed to account a' --set partition.p.DenyAccounts=a --set EnforcePartLimits=ANY
  refuses 'Required partition not available' --set partition.p.State=DRAIN
}

test_a_job_without_an_association_is_listed_and_stops_no_other() {
  site NodeName=n1
  job 1 UserId=gone
  running 2 n1 7 12:00:00 UserId=gone
  job 3
  job 4
  plan_is <<<$'1 InvalidAccount\n3 now n1\n4 Resources 11:00:00 n1'
  says 'InvalidAccount: the site has no association' explain 1
  says 'JOBID PARTITION PRIORITY SITE 3 p 1 0 4 p 1 0' sprio
  refuses "user 'gone' has no association" --uid gone
}

test_maintenance_moves_a_trial_to_its_very_end() {
  site NodeName=n1
  reservation down n1 10:30:00 12:00:30 Users=root Flags=MAINT
  job 1
  plan_is <<<'1 ReqNodeNotAvail 12:00:30 n1'
}

test_an_estimate_can_run_into_a_reservation_unless_all_jobs_are_planned() {
  site NodeName=n1
  reservation course n1 12:00:00 13:00:00 Users=root
  running 1 n1 8 11:30:00
  job 2
  plan_is <<<'2 Resources 11:30:00 n1'
  plan_is --all-jobs <<<'2 Resources 13:00:01 n1'
}

test_a_preference_is_tried_first_but_keeps_no_nodes() {
  site NodeName=n1 'NodeName=n2 Features=fast'
  job 1 Prefer=fast NumCPUs=8
  job 2 Prefer=fast NumCPUs=8
  job 3 Prefer=fast NumCPUs=8
  plan_is <<<$'1 now n2\n2 now n1\n3 Priority 11:00:00 n1'
  plan_is --set SchedulerType=sched/builtin -j 2 <<<'2 Priority'
  plan_is --set SchedulerType=sched/builtin -j 2 --slurm-version 25.11.1 <<<'2 now n1'
  refuses 'Requested node configuration is not available' -N2 --prefer=fast
  says 'on nodes' sbatch --test-only -N2 --prefer=fast --set ignore_prefer_validation=yes
}

test_allow_groups_goes_by_what_the_records_show() {
  site 'PartitionName=p Nodes=n1 Default=YES' 'PartitionName=own Nodes=n[2-4] AllowGroups=chem'
  running 1 n1 8 11:00:00
  running 2 n2 8 11:00:00 Partition=own UserId=u2 'GroupId=u2(2)'
  job 3 Partition=own,p 'GroupId=u1(1)'
  job 4 Partition=own,p NumCPUs=8 UserId=u2 'GroupId=u2(2)'
  job 5 Partition=own,p NumCPUs=8 UserId=u3 Account=b 'GroupId=chem(7)'
  plan_is <<<$'3 Resources 11:00:00 n1\n4 now n3\n5 now n4'
  says 'AllowGroups of own' squeue
  refuses "User's group not permitted" -p own
}

test_a_job_that_cannot_meet_its_deadline_gets_no_start() {
  site
  job 1 Deadline=2026-03-03T10:59:59
  job 2 Deadline=2026-03-03T11:00:00
  job 3 Deadline=2026-03-03T10:30:00 TimeMin=00:10:00
  plan_is <<<$'1 DeadLine\n2 now n1\n3 now n1'
  refuses 'Requested time limit is invalid' -t 60 --deadline=now+30minutes
  lands_on n1 --deadline=now+30minutes
}

test_a_node_is_kept_to_one_user() {
  site 'NodeName=n[1-2]'
  running 1 n1 1 11:00:00 OverSubscribe=USER
  running 2 n2 1 12:00:00 UserId=u3 Account=b
  job 3
  job 4 UserId=u2
  job 5 UserId=u2 OverSubscribe=USER
  plan_is <<<$'3 now n1\n4 now n2\n5 Resources'
  plan_is --slurm-version 24.11 <<<$'3 now n1\n4 now n2\n5 Resources 11:00:00 n1'
  plan_is --set partition.p.ExclusiveUser=YES -j 4 <<<'4 Resources'
  says "run other users' jobs" explain 5
}

test_a_job_whose_nodes_are_withheld_says_which_and_closes_no_partition() {
  site 'NodeName=n1 Features=big' NodeName=n2 'PartitionName=top Nodes=n1 PriorityTier=2' \
    'PartitionName=p Nodes=ALL' SchedulerType=sched/builtin
  running 1 n1 4 11:00:00
  job 2 Partition=top NumCPUs=8
  job 3 Features=big
  job 4
  plan_is <<<$'2 Resources\n3 ReqNodeNotAvail\n4 now n2'
  says '(ReqNodeNotAvail, UnavailableNodes:n1)' squeue
  says '(ReqNodeNotAvail, May be reserved for other job)' squeue --slurm-version 24.11.2
  reservation all 'n[1-2]' 10:30:00 12:00:00 Users=root Flags=MAINT
  says '(ReqNodeNotAvail, Reserved for maintenance)' squeue
}
