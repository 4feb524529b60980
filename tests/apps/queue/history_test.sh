# shellcheck shell=bash disable=SC2154 # run.sh sets fairwarp and root.
# Histories replayed on a site: against real controllers, under the classic policies, and in sweeps.

# recorded HEADER ROW...: an @ stands for 3 March.
recorded() { printf '%s\n' "${@//@/2026-03-03T}" >sacct.psv; }

# waits_are 'WAIT...' OPTION...: by job id, and on both back ends.
waits_are() {
  "$fairwarp" simulate --site . --verify --out out "${@:2}" >output 2>&1
  [[ $(sort -n out/jobs.csv | awk -F, 'NR > 1 { print $6 - $5 }' | paste -sd' ') == "$1" ]]
}

# distance CASE OPTION...: of the simulated waits from those that the real controller gave. The first
# figure is Kolmogorov and Smirnov's, and the second the error of the mean, both in percent.
distance() {
  "$fairwarp" simulate --site "$root/tests/data/golden/$1" --out out "${@:2}" >output
  awk -F, 'NR > 1 { print $6 - $5, 1; print $(NF - 2) - $5, -1 }' out/jobs.csv | sort -n | awk '
    function size(x) { return x < 0 ? -x : x }
    $1 != last && size(lead) > most { most = size(lead) }
    { last = $1; lead += $2; sum[$2] += $1 }
    END { printf "%.0f %.0f\n", 200 * most / NR, 100 * size(sum[1] / sum[-1] - 1) }'
}

# A real controller's threads race, so only the distribution can agree. Without backfill it does not.
test_waits_are_distributed_as_under_a_real_controller() {
  for case in workload-whole-node workload-shared-node; do
    read -r gap error <<<"$(distance $case)"
    [[ $gap && $gap -le 15 && $error -le 15 ]]
    read -r gap error <<<"$(distance $case --set SchedulerType=sched/builtin)"
    ((gap > 30 && error > 30))
  done
}

test_classic_policies_count_cpus_where_jobs_share_nodes() {
  site 'NodeName=n[1-2]' 'NodeName=later State=FUTURE'
  # Sixteen CPUs hold the first three, of which one takes a whole node.
  recorded 'JobID|User|Submit|Elapsed|Timelimit|ReqCPUS|NCPUS|NNodes' '1|u1|@08:00|600|10|4|4|1' \
    '2|u1|@08:00|600|10|4|4|1' '3|u2|@08:00|600|10|1|8|1' '4|u3|@08:00|600|10|2|2|1'
  for policy in fcfs easy conservative; do
    waits_are '0 0 0 600' --policy $policy
    has_text 'one pool of 16 CPUs'
    has_text 'Utilization 56.2%'
  done
  waits_are '0 0 600 600' --policy conservative-nodes
  has_text 'gives each job whole ones'
}

test_classic_policies_see_equal_nodes_and_no_future_ones() {
  site SelectType=select/linear SelectTypeParameters=CR_Memory 'NodeName=big CPUs=56' \
    'NodeName=later State=FUTURE' 'NodeName=n[1-2]'
  recorded 'JobID|User|Submit|Elapsed|Timelimit|NNodes' {1..6}'|u1|@08:00|600|10|1'
  for policy in easy conservative-nodes; do
    waits_are '0 0 0 600 600 600' --policy $policy
    has_text '3 nodes of 24 cores'
    has_text 'Utilization 100.0%'
  done
  [[ $(sort -n out/jobs.csv | sed -n 2,4p | cut -d, -f10 | paste -sd' ') == 'big n1 n2' ]]
}

test_work_that_never_ran_is_shown_and_can_be_left_out() {
  site 'NodeName=n1'
  recorded 'JobID|User|State|Submit|Start|End|Timelimit|NCPUS' \
    '1|u1|CANCELLED|@08:00|None|@08:30|60|8' '2|u2|CANCELLED|@08:04|@08:10|@08:20|60|8'
  waits_are '0 360'
  has_text '50.0% of the CPU time went to 1 job that the history has cancelled while waiting'
  grep -F '"withdrawn_share": 0.5' out/summary.json
  grep -F 'of the CPU time went to 1 job' out/report.html
  waits_are '0 0' --rewrite 'all: time_limit=30m' --rewrite 'withdrawn=yes: run_time=1s'
  has_text 'matches 1 of 2 jobs'
  [[ $(<output) != *Guessed* && $(<output) != *killed* ]]
}

test_a_group_column_does_not_keep_a_row_from_being_mended() {
  site
  recorded 'JobID|JobName|Submit|Group|Resumable|UserPriority|Elapsed|NCPUS|User|Account' \
    '1|a|b|@08:00|domain users|yes|-5|60|32|u1|a' $'2|a\nb|@08:00|staff|no||60|32|u1|a'
  waits_are '0 60'
}

test_a_job_that_failed_at_once_does_not_size_the_nodes() {
  recorded 'JobID|State|Submit|Wait|Elapsed|NCPUS|NNodes' '1|COMPLETED|@08:00|0|60|80|2' \
    '2|FAILED|@08:00|60|0|80|1'
  "$fairwarp" simulate sacct.psv >output 2>&1
  has_text '2 whole nodes of 40 cores'
}

test_ids_that_were_saved_as_fractions_are_explained() {
  site
  recorded 'JobID|Submit|Elapsed|NCPUS' '1.0|@08:00|60|1' '2.0|@08:00|60|1'
  fails 2 'has a program saved job 12 as 12.0?' simulate
}

test_an_events_file_in_a_site_is_its_history() {
  site
  echo '-dt 0 -e submit_batch_job | --uid=u1 -n 32 -t 10 -sim-walltime 60 --array=1-2 j' >week.events
  waits_are '0 60'
}

# reuses COUNT OPTION...: so many runs of a sweep had finished.
reuses() {
  "$fairwarp" sweep --site . --out out "${@:2}" >output 2>&1
  [[ $(sed -n 's/.* \([0-9]*\) of [0-9]* runs had finished.*/\1/p' output) == "${1#0}" ]]
}

test_a_sweep_does_not_resume_over_another_past() {
  site
  recorded 'JobID|User|Submit|Start|Elapsed|NCPUS' '1|u1|@06:00|@06:00|600|8' '2|u2|@09:00|@09:00|60|8'
  reuses 0 --from 2026-03-03T08:00
  reuses 1 --from 2026-03-03T08:00
  reuses 0 --from 2026-03-03T08:01
  sed -i 's/06:00|600/06:30|600/' sacct.psv
  reuses 0 --from 2026-03-03T08:00
  printf '%s\n' 'NodeName|TimeStart|TimeEnd|State' 'n4|2026-03-03T08:05:00|2026-03-03T09:25:00|DOWN' \
    >sacctmgr-event.psv
  reuses 0 --from 2026-03-03T08:00
}

test_a_sweep_does_not_resume_over_other_captured_usage() {
  cp "$root"/tests/data/golden/multifactor-all/*.* .
  reuses 0 --queue
  reuses 1 --queue
  sed -i 's/|2274100$/|2274101/; s/|3628170$/|3628171/; s/|9707127$/|9707128/' sshare.psv
  reuses 0 --queue
}

test_repeats_that_move_nothing_say_so() {
  site
  job 1
  says 'they say nothing about noise' sweep --queue --repeat 2 --out queue
  recorded 'JobID|User|Submit|Elapsed|NCPUS' '1|u1|@06:00|600|8' '2|u2|@09:00|60|8'
  says 'a 95% interval' sweep --repeat 2 --out history
}

# Job 2 is the head while the machine is full, which only the reference looks at. Job 3 then goes
# ahead of it, and breaks a limit for ever.
test_a_job_that_never_runs_has_one_reason_on_every_back_end() {
  site 'NodeName=n[1-2]' SelectType=select/linear PriorityWeightJobSize=1000 \
    SchedulerType=sched/builtin SchedulerParameters=partition_job_depth=1
  recorded 'JobID|User|Submit|Elapsed|Timelimit|NCPUS|NNodes' '1|u1|@08:00|600|10|16|2' \
    '2|u1|@08:01|600|10|8|1' '3|u1|@08:05|600|90|16|2'
  for backend in cpu reference; do
    says 'PENDING (Priority): 2' simulate --set qos.normal.MaxWall=60 --backend $backend
  done
}
