# shellcheck shell=bash disable=SC2154 # run.sh sets fairwarp and root.
# Likely starts, and the page for users.

# shellcheck source=tests/apps/queue/fake_cluster.sh
. "$root/tests/apps/queue/fake_cluster.sh"

readonly ten_oclock=1772532000

forecast() { "$fairwarp" forecast "$@" --csv >output 2>notices; }

# minutes JOB COLUMN: from ten o'clock, to the nearest.
minutes() {
  awk -F, -v id="$1" -v name="$2" -v now=$ten_oclock \
    'NR == 1 { while ($(++at) != name); } $1 == id { print $at == "" ? "none" : int(($at - now + 30) / 60) }' output
}

# habit [EXTRA_WAIT]: every two hours until 08:00, u1 has run for half an hour of a limit of ten. A job of u2 came ten
# minutes into that, and started so many minutes after the machine was free.
habit() {
  local round start
  echo 'JobID|User|Account|State|Submit|Start|End|Timelimit|NCPUS|NNodes'
  for round in {1..40}; do
    start=$((ten_oclock - (41 - round) * 7200))
    echo "$((2 * round))|u1|a|COMPLETED|$start|$start|$((start + 1800))|600|8|1"
    echo "$((2 * round + 1))|u2|a|COMPLETED|$((start + 600))|$((start + 1800 + 60 * ${1:-0}))|$((start + 1860 + 60 * ${1:-0}))|600|8|1"
  done
}

# At ten o'clock another such job of u1 has run for ten minutes, and one of u2 comes.
open_rows() {
  echo "101|u1|a|RUNNING|$((ten_oclock - 600))|$((ten_oclock - 600))|Unknown|600|8|1"
  echo "102|u2|a|PENDING|$ten_oclock|Unknown|Unknown|600|8|1"
}

busy_site() {
  site NodeName=n1 "$@"
  job 101 JobState=RUNNING StartTime=2026-03-03T09:50:00 EndTime=2026-03-03T19:50:00 TimeLimit=10:00:00 NodeList=n1 NumCPUs=8
  job 102 UserId=u2 TimeLimit=10:00:00 NumCPUs=8 SubmitTime=2026-03-03T10:00:00 JobName=secret
  habit >sacct.psv
}

test_run_times_come_from_the_users_record_under_every_policy() {
  { habit && open_rows; } >history.psv
  for policy in slurm easy fcfs conservative conservative-nodes lsf maui tiers; do
    forecast history.psv --nodes 1 --cores-per-node 8 --policy $policy --now $ten_oclock
    [[ $(minutes 102 start_p50) == 2[01] && $(minutes 102 start_by_limits) == 59[01] ]]
    (($(wc -l <output) == 2))
  done
}

test_a_delay_that_no_rule_explains_is_learnt_from_the_past() {
  { habit 40 && open_rows; } >history.psv
  forecast history.psv --procs 8 --policy easy
  (($(minutes 102 start_p50) >= 58 && $(minutes 102 start_p50) <= 62))
  grep -E 'the range held (9.|100)% of the starts' notices
}

test_nothing_after_the_moment_is_used() {
  { habit && open_rows; } >history.psv
  forecast history.psv --procs 8 --policy easy --now $ten_oclock
  mv output blind
  {
    habit
    echo "101|u1|a|COMPLETED|$((ten_oclock - 600))|$((ten_oclock - 600))|$((ten_oclock + 30000))|600|8|1"
    echo "102|u2|a|COMPLETED|$ten_oclock|$((ten_oclock + 30000))|$((ten_oclock + 30009))|600|8|1"
    echo "103|u3|b|COMPLETED|$((ten_oclock + 1))|$((ten_oclock + 40000))|$((ten_oclock + 40009))|600|8|1"
  } >history.psv
  forecast history.psv --procs 8 --policy easy --now $ten_oclock
  cmp blind output
}

test_jobs_that_will_arrive_go_ahead() {
  busy_site PriorityWeightQOS=1000
  accounts 'add qos high Priority=9' 'modify user u3 set qos+=high'
  local day start
  {
    echo 'JobID|User|Account|QOS|State|Submit|Elapsed|Timelimit|NCPUS|NNodes'
    for day in 1 2 3; do
      start=$((ten_oclock - day * 86400))
      echo "$day|u1|a|normal|COMPLETED|$((start - 600))|1800|600|8|1"
      echo "1$day|u3|b|high|COMPLETED|$((start + 300))|7200|600|8|1"
    done
    echo "20|u2|a|normal|COMPLETED|$((ten_oclock - 900))|60|600|8|1"
  } >sacct.psv
  forecast --site .
  [[ $(minutes 102 start_p50) == 14[01] ]]
}

test_it_is_the_same_on_every_back_end_and_number_of_threads() {
  busy_site
  job 103 UserId=u3 Account=b ArrayJobId=103 ArrayTaskId=1-3 NumCPUs=4
  forecast --site . --threads 1
  mv output one
  forecast --site . --threads 3
  cmp one output
  [[ $(cut -d, -f1 output | sort | paste -sd' ') == '102 103_1 103_2 103_3 job_id' ]]
  rm sacct.psv
  forecast --site . --backend reference
  mv output reference
  forecast --site .
  cmp reference output
}

test_a_job_that_cannot_start_is_listed_without_a_start() {
  busy_site
  job 103 Priority=0 Reason=JobHeldUser
  for policy in slurm easy maui; do
    forecast --site . --policy $policy
    [[ $(minutes 103 start_p50) == none && $(minutes 102 start_p50) == 2[01] ]]
    grep -E '^103,.*,JobHeldUser,' output
  done
}

test_explain_and_sbatch_give_the_same_range() {
  busy_site
  forecast --site .
  local range
  range=$(grep ^102, output | cut -d, -f5-7)
  "$fairwarp" explain 102 --site . --csv | grep "^likely,$(cut -d, -f2 <<<"$range"),"
  sed -i /^JobId=102/d scontrol-job.txt
  "$fairwarp" sbatch --test-only --site . --uid u2 -n 8 -t 600 --csv | grep ",$range$"
  rm sacct.psv
  "$fairwarp" sbatch --test-only --site . --uid u2 -n 8 -t 600 --csv | grep ',,,$'
}

test_explain_leaves_the_range_of_a_deep_queue_to_forecast() {
  busy_site MaxArraySize=3000
  job 103 UserId=u3 Account=b ArrayJobId=103 ArrayTaskId=1-2000
  "$fairwarp" explain 102 --site . >output 2>notices
  grep -F 'the likely start is left to' notices
  if grep Likely output; then return 1; fi
}

test_the_page_shows_no_more_than_private_data_allows() {
  busy_site
  forecast --site . --out open
  grep -qF '"job_id": "102"' open/forecast.json
  grep -qF '102 · u2' open/forecast.html
  grep -qF '"idle_nodes": 1' open/forecast.json
  if grep -r secret open; then return 1; fi
  captured 22.05.8 10:00:00 root
  echo PrivateData=jobs,nodes >>slurm.conf
  forecast --site . --out closed
  grep ^102, output
  if grep -rE 'u2|"102|"idle_nodes"|Idle nodes' closed; then return 1; fi
}

test_what_is_free_does_not_show_a_private_partition_or_reservation() {
  busy_site
  cp slurm.conf open.conf
  echo 'ReservationName=r StartTime=2026-03-04T10:00:00 EndTime=2026-03-04T12:00:00 Nodes=n1 Users=u1' >scontrol-reservation.txt
  forecast --site . --policy easy --out page
  grep -F idle_nodes page/forecast.json
  for change in '1i PrivateData=partitions' '1i PrivateData=reservations' \
    '/^PartitionName/s/$/ Hidden=YES/' '/^PartitionName/s/$/ AllowGroups=staff/'; do
    sed "$change" open.conf >slurm.conf
    captured 22.05.8 10:00:00 root
    for policy in slurm easy; do
      forecast --site . --policy $policy --out page
      if grep idle_nodes page/forecast.json; then return 1; fi
    done
  done
}

test_a_limit_is_not_spelt_out_where_usage_is_private() {
  busy_site
  accounts 'modify account a set GrpJobs=1'
  forecast --site . --out open
  grep -qF 'GrpJobs=1' open/forecast.html
  captured 22.05.8 10:00:00 root
  echo PrivateData=usage >>slurm.conf
  forecast --site . --out closed
  grep -qF AssocGrpJobsLimit closed/forecast.html
  if grep -r 'GrpJobs=1' closed; then return 1; fi
}

test_offload_publishes_the_page_and_with_a_history_the_ranges() {
  cluster
  job 1 NumNodes=4 NumCPUs=32
  job 2 NumNodes=4 NumCPUs=32
  printf '%s\n' '1|p|1000|0|1000' '2|p|1000|0|1000' >>priorities
  "$fairwarp" offload --out out --once
  grep -E '^2,.*,,,$' out/forecast.csv
  grep -qF '"job_id": "2"' out/forecast.json
  # A capture knows a row by its second and thirteenth cells.
  habit | sed -E 's/^JobID(.*)/JobID|JobIDRaw\1|Reason|Flags/; s/^([0-9]+)(.*)/\1|\1\2||/' | tr '|' '\037' >history
  printf '#!/bin/bash\ncat history\n' >bin/sacct
  chmod +x bin/sacct
  ln -s scontrol bin/sdiag
  "$fairwarp" offload --out out --once --history 1
  "$fairwarp" forecast --site out/site --csv >output
  grep -E "^2,.*,$(grep ^2, output | cut -d, -f5-7)$" out/forecast.csv
  grep -qF 'Eight times in ten' out/forecast.html
}
