# shellcheck shell=bash disable=SC2154 # run.sh sets fairwarp.
# Jobs whose fate hangs on others or on the clock: heterogeneous jobs, deadlines, failed dependencies.

# ran ID SUBMIT MINUTES LIMIT NODES [STATE [SBATCH_OPTIONS]]: a row of u1's on whole nodes.
ran() {
  [[ -e sacct.psv ]] ||
    echo 'JobID|User|Account|Submit|Elapsed|Timelimit|NNodes|NCPUS|State|SubmitLine' >sacct.psv
  echo "$1|u1|a|2026-03-03T$2:00|$(($3 * 60))|$4|$5|$(($5 * 8))|${6:-COMPLETED}|sbatch ${7:-} x.sh" \
    >>sacct.psv
}

# replay_is [OPTION...] <LINES: on both back ends, each job's `ID STATE START END`, in minutes after 08:00.
replay_is() {
  local backend
  cat >expected
  for backend in reference cpu; do
    rm -rf out
    "$fairwarp" simulate --site . --out out --backend "$backend" "$@" >output 2>&1 || ! cat output
    awk -F, -v eight="$(date -ud 2026-03-03T08:00 +%s)" '
      function minutes(time) { return time == "" ? "-" : int((time - eight) / 60) }
      NR == 1 { for (i = 1; i <= NF; ++i) column[$i] = i; next }
      { print $1, $column["state"], minutes($column["start"]), minutes($column["end"]) }
    ' out/jobs.csv | LC_ALL=C sort | diff expected -
  done
}

test_components_start_together_or_not_at_all() {
  site 'PartitionName=p Nodes=n[1-2]' 'PartitionName=q Nodes=n[3-4]'
  wide 2 2 60 HetJobId=2
  wide 3 1 60 HetJobId=2 Partition=q
  plan_is <<<$'2+0 now n[1-2]\n2+1 now n3'
  running 1 n1 8 11:00:00
  plan_is <<<$'2+0 Resources 11:00:00 n[1-2]\n2+1 Resources 11:00:00 n3'
  plan_is -j 2+1 <<<'2+1 Resources 11:00:00 n3'
  says 'only together with the rest of its job' explain 2+1
}

test_a_component_that_comes_first_shows_its_own_start() {
  site 'PartitionName=p Nodes=n[1-2]' 'PartitionName=q Nodes=n[3-4]'
  running 1 n3 8 11:00:00 Partition=q
  wide 2 1 60 HetJobId=2
  wide 3 2 60 HetJobId=2 Partition=q
  plan_is <<<$'2+0 Resources 10:00:00 n1\n2+1 Resources 11:00:00 n[3-4]'
  says 'Start 2026-03-03T11:00:00' explain 2+0
}

# Backfill stops short of job 4, so only the main scheduler can start it.
test_from_24_11_a_component_in_a_closed_partition_ends_the_main_pass() {
  site 'PartitionName=p Nodes=n[1-2]' 'PartitionName=q Nodes=n[3-4]' SchedulerParameters=bf_max_job_test=1
  wide 2 1 60 HetJobId=2
  wide 3 1 60 HetJobId=2
  wide 4 1 60 Partition=q
  plan_is -j 4 <<<'4 now n3'
  plan_is -j 4 --slurm-version 24.11 <<<'4 Priority'
}

test_a_held_component_or_a_shared_limit_keeps_all_waiting() {
  site
  job 1 HetJobId=1
  job 2 HetJobId=1
  says '(AssocMaxJobsLimit)' squeue -j 1+0 --set user.u1.MaxJobs=1
  job 3 HetJobId=1 Priority=0
  says '1+0 p job u1 PD' squeue
  says 'not all the components of its job have a start' explain 1+0
}

test_a_replay_keeps_the_ids_of_components_and_starts_them_together() {
  site
  ran 1 08:00 60 60 2
  ran 2+0 08:10 30 60 1
  ran 2+1 08:10 20 60 3
  replay_is <<<$'1 COMPLETED 0 60\n2+0 COMPLETED 60 90\n2+1 COMPLETED 60 80'
  replay_is --set partition.p.MaxNodes=2 --set EnforcePartLimits=ALL \
    <<<$'1 COMPLETED 0 60\n2+0 REJECTED - -\n2+1 REJECTED - -'
}

test_a_job_leaves_the_queue_when_it_can_no_longer_meet_its_deadline() {
  site
  ran 1 08:00 60 60 4
  ran 2 08:10 30 30 1 COMPLETED --deadline=2026-03-03T09:15
  ran 3 08:10 30 30 1 COMPLETED '--deadline=2026-03-03T09:15 --time-min=10'
  replay_is <<<$'1 COMPLETED 0 60\n2 DEADLINE - -\n3 TIMEOUT 60 75'
}

test_a_failed_dependency_kills_a_job_where_the_site_or_the_job_says_so() {
  site
  ran 1 08:00 10 60 1 FAILED
  ran 2 08:01 10 60 1 COMPLETED '-d afterok:1'
  ran 3 08:01 10 60 1 COMPLETED '-d afterany:2'
  ran 4 08:01 10 60 1 COMPLETED '-d afterok:1 --kill-on-invalid-dep=no'
  ran 5 08:01 10 60 1 COMPLETED '-d afterok:1 --kill-on-invalid-dep=yes'
  replay_is <<<$'1 FAILED 0 10\n2 PENDING - -\n3 PENDING - -\n4 PENDING - -\n5 CANCELLED - -'
  local setting
  for setting in DependencyParameters SchedulerParameters; do
    replay_is --set "$setting=kill_invalid_depend" \
      <<<$'1 FAILED 0 10\n2 CANCELLED - -\n3 COMPLETED 10 20\n4 PENDING - -\n5 CANCELLED - -'
  done
}

test_a_captured_job_says_itself_whether_it_is_killed() {
  site
  job 1 'Dependency=afterok:9(failed)' KillOInInvalidDependent=Yes
  job 2 'Dependency=afterok:9(failed)'
  replay_is --queue <<<$'1 CANCELLED - -\n2 PENDING - -'
}

test_a_replay_counts_recent_jobs_towards_max_job_count() {
  site MaxJobCount=3 MinJobAge=600
  ran 1 08:00 5 60 1
  ran 2 08:00 60 60 1
  ran 3 08:10 5 60 1
  ran 4 08:16 5 60 1
  replay_is <<<$'1 COMPLETED 0 5\n2 COMPLETED 0 60\n3 REJECTED - -\n4 COMPLETED 16 21'
}
