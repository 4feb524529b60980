# shellcheck shell=bash disable=SC2154 # run.sh sets fairwarp.
# What a replay takes from the record without being told, and what it says of its own error.

readonly usual='JobID|User|Account|State|Submit|Eligible|Start|End|Timelimit|ReqCPUS|NCPUS|NNodes|NodeList'

# recorded MORE_COLUMNS ROW...: an @ stands for 3 March.
recorded() {
  local rows=("${@:2}")
  printf '%s\n' "$usual$1" "${rows[@]//@/2026-03-03T}" >sacct.psv
}

# ran ID USER SUBMIT START END NODE [MORE_CELLS]: a row of a job that took a whole node.
ran() { echo "$1|$2|a|COMPLETED|@$3|@$3|@$4|@$5|600|8|8|1|$6${7:-}"; }

# replay OPTION...
replay() { "$fairwarp" simulate --verify --out out "$@" >output 2>&1 || ! cat output; }

# job_is ID 'SUBMIT START END STATE': the times are those of 3 March, in hours and minutes.
job_is() {
  local submit start end state
  read -r submit start end state < <(awk -F, -v id="$1" '$1 == id { print $5, $6, $7, $11 }' out/jobs.csv)
  [[ "$(date -ud "@$submit" +%R) $(date -ud "@$start" +%R) $(date -ud "@$end" +%R) $state" == "$2" ]]
}

# figure EXPRESSION: of the summary, which is `s`.
figure() { python3 -c "import json; s = json.load(open('out/summary.json')); print($1)"; }

# period_from TIME: the history was captured at 10:00, from then on.
period_from() {
  echo "{\"slurm\": \"22.05.8\", \"capture_begin\": \"2026-03-03T10:00:00\",
         \"commands\": {\"sacct.psv\": \"sacct -a -S uts$(date -ud "2026-03-03 $1" +%s) -E uts0\"}}" >capture.json
}

test_a_replay_starts_with_the_jobs_of_its_first_moment_in_place() {
  site NodeName=n1
  period_from 08:00
  recorded '' "$(ran 1 u1 05:00 07:00 09:00 n1)" "$(ran 2 u2 06:00 09:00 09:30 n1)"
  replay --site .
  has_text 'the history begins at 2026-03-03T08:00:00'
  job_is 1 '05:00 07:00 09:00 COMPLETED'
  job_is 2 '06:00 09:00 09:30 COMPLETED'
  replay --site . --from 2026-03-03T00:00
  job_is 2 '06:00 07:00 07:30 COMPLETED'
}

test_a_history_that_begins_among_long_runs_starts_warm_without_a_capture() {
  local rows=() i
  for i in {1..10}; do rows+=("$(ran "$i" u1 00:00 01:00 09:00 "n$i")"); done
  for i in {11..31}; do rows+=("$(ran "$i" u1 08:00 "08:$i" "08:$((i + 1))" n11)"); done
  recorded '' "${rows[@]}"
  replay sacct.psv
  has_text 'the history begins at 2026-03-03T08:11:59'
  job_is 1 '00:00 01:00 09:00 COMPLETED'
}

# shares U1 U3: their captured usage.
shares() {
  rm -f sacctmgr-commands.txt
  printf '%s\n' 'Account|User|RawShares|RawUsage' "root|||$(($1 + $2))" " a||1|$1" "  a|u1|1|$1" " b||1|$2" \
    "  b|u3|1|$2" >sshare.psv
}

test_usage_is_taken_back_to_the_start() {
  site NodeName=n1 PriorityWeightFairshare=1000 PriorityDecayHalfLife=0 PriorityUsageResetPeriod=NONE
  period_from 06:00
  recorded '' "$(ran 1 u1 07:00 07:00 09:00 n1)" "$(ran 2 u3 07:00 09:00 09:10 n1 | sed 's/|a|/|b|/')"
  # u1 has since used 57,600 and u3 4,800. So at the start u1 had used less, and then more.
  shares 60000 14800
  replay --site .
  job_is 1 '07:00 07:00 09:00 COMPLETED'
  shares 77600 14800
  replay --site .
  job_is 2 '07:00 07:00 07:10 COMPLETED'
  sed -i s/HalfLife=0/HalfLife=10/ slurm.conf
  replay --site .
  has_text 'over four half-lives after the start'
}

test_usage_is_taken_back_by_what_each_run_really_held() {
  site GresTypes=gpu AccountingStorageTRES=gres/gpu,gres/gpu:slow,gres/gpu:fast PriorityDecayHalfLife=0 \
    PriorityUsageResetPeriod=NONE 'NodeName=n1 Gres=gpu:slow:1' 'NodeName=n2 Gres=gpu:fast:1' \
    'PartitionName=p Nodes=ALL Default=YES TRESBillingWeights=GRES/gpu:slow=1,GRES/gpu:fast=10'
  period_from 06:00
  recorded '|ReqTRES' '1|u1|a|REQUEUED|@06:00|@06:00|@06:00|@07:00|600|8|8|1|n1|gres/gpu=1' \
    "$(ran 1 u1 07:00 07:00 08:00 n2 '|gres/gpu=1')"
  shares $((5000 + 3600 + 36000)) 0
  "$fairwarp" sshare -a --site . --at 2026-03-03T06:00 --csv >output
  [[ $(awk -F, '$2 == "u1" { print $5 }' output) == 5000 ]]
}

test_a_budget_that_does_not_decay_is_taken_back_exactly() {
  site NodeName=n1 PriorityDecayHalfLife=10 AccountingStorageEnforce=limits,qos,safe
  printf '%s\n' 'add account a' 'add user u1 account=a' 'modify qos normal set Flags=NoDecay GrpTRESMins=cpu=5400' \
    >sacctmgr-commands.txt
  period_from 06:00
  recorded '' "$(ran 1 u1 06:00 06:00 07:00 n1)" "$(ran 2 u1 07:00 07:00 08:00 n1)"
  printf '%s\n' 'Account|User|RawShares|RawUsage' 'root|||1' ' root|root|1|0' ' a||1|1' '  a|u1|1|1' >sshare.psv
  replay --site .
  has_text 'over four half-lives after the start'
  job_is 2 '07:00 07:00 08:00 COMPLETED'
}

test_an_earlier_run_or_a_later_size_is_in_place_at_the_start() {
  site 'NodeName=n[1-3]'
  period_from 06:00
  recorded '' '1|u1|a|REQUEUED|@05:00|@05:00|@05:00|@07:00|600|8|8|1|n1' "$(ran 1 u1 07:00 08:00 08:30 n1)" \
    '2|u1|a|RESIZING|@05:00|@05:00|@05:00|@05:30|600|16|16|2|n[2-3]' "$(ran 2 u1 05:30 05:30 09:00 n2)" \
    "$(ran 3 u2 05:10 05:30 09:00 n3)" "$(ran 4 u2 06:10 07:00 08:00 n1)"
  replay --site .
  job_is 3 '05:10 05:30 09:00 COMPLETED'
  job_is 4 '06:10 07:00 08:00 COMPLETED'
  has_text ' 0.0% of the recorded wait'
}

test_a_warm_start_takes_another_load() {
  site NodeName=n1
  period_from 06:00
  recorded '' "$(ran 1 u1 05:00 06:00 07:00 n1)" "$(ran 2 u1 08:00 08:00 09:00 n1)"
  replay --site . --load 2
  job_is 2 '07:00 07:00 08:00 COMPLETED'
  [[ $(<output) != *recorded* ]]
}

test_jobs_that_never_ran_run_as_long_as_like_jobs() {
  site 'NodeName=n[1-4]'
  recorded '' "$(ran 1 u1 05:00 05:00 05:20 n1)" "$(ran 2 u2 05:00 05:00 08:00 n2)" \
    '3|u1|a|CANCELLED|@06:00|@06:00|None|@06:05|600|8|8|1|None assigned' \
    '4|u2|a|PENDING|@09:00|@09:00|Unknown|Unknown|600|8|8|1|None assigned' \
    '5|u2|a|PENDING|@09:00|Unknown|Unknown|Unknown|600|8|8|1|None assigned'
  replay --site .
  job_is 3 '06:00 06:00 06:20 CANCELLED'
  job_is 4 '09:00 09:00 12:00 COMPLETED'
  has_text 'count as demand, and run as long as like jobs did: 1 of 4'
  has_text 'Skipped 1 pending'
}

test_a_job_in_several_rows_is_one_job() {
  site 'NodeName=n[1-4]'
  recorded '' '1|u1|a|REQUEUED|@05:00|@05:00|@05:00|@05:10|600|8|8|1|n1' "$(ran 1 u1 05:10 06:00 06:30 n1)" \
    '2|u1|a|RESIZING|@05:00|@05:00|@05:00|@05:30|600|16|16|2|n[2-3]' "$(ran 2 u1 05:30 05:30 07:00 n2)" \
    '3|u1|a|RUNNING|@05:00|@05:00|@05:00|@06:00|600|8|8|1|n4' "$(ran 3 u1 05:00 06:00 08:00 n4)"
  replay --site .
  job_is 1 '05:00 05:00 05:30 COMPLETED'
  job_is 2 '05:00 05:00 07:00 COMPLETED'
  job_is 3 '05:00 05:00 08:00 COMPLETED'
  [[ $(figure 's["skipped"]') == "{'continued': 2, 'requeued': 1}" ]]
}

test_the_partial_executions_of_a_trace_are_one_job() {
  printf '%s -1 -1 4 900 -1 %s 1 1 1 1 1 -1 -1\n' '1 0 0 100 4' 2 '1 -1 50 200 4' 3 \
    '2 0 0 500 4' 1 '2 0 0 200 4' 2 '2 -1 9 300 4' 3 >a.swf
  replay a.swf --procs 8 --policy easy
  [[ $(sort -n out/jobs.csv | awk -F, 'NR > 1 { print $7 - $6 }' | paste -sd' ') == '300 500' ]]
  has_text 'Skipped 3 partial_execution'
}

test_a_job_that_ran_can_run_unless_a_scenario_refuses_it() {
  site 'NodeName=n[1-2]' 'PartitionName=p Nodes=ALL Default=YES MaxTime=60 AllowAccounts=b' EnforcePartLimits=ALL
  accounts 'modify qos normal set MaxTRESPerJob=cpu=4 MaxSubmitJobsPerUser=1'
  recorded '|ReqMem' "$(ran 1 u1 05:00 05:00 06:00 n1 '|1G')" "$(ran 2 u1 05:30 05:30 06:00 n2 '|64G')"
  replay --site .
  job_is 1 '05:00 05:00 06:00 COMPLETED'
  job_is 2 '05:30 05:30 06:00 COMPLETED'
  has_text 'let run as the record shows: 2 of 2'
  has_text 'are accepted: 1 of 2'
  replay --site . --set partition.p.MaxTime=30
  has_text '2 REJECTED (PartitionTimeLimit)'
  replay --site . --set qos.normal.MaxSubmitJobsPerUser=1
  has_text '1 REJECTED (QOSMaxSubmitJobPerUserLimit)'
}

test_a_limit_that_has_since_closed_a_user_is_lifted() {
  recorded '' "$(ran 1 u1 05:00 05:00 06:00 n1)" "$(ran 2 u1 07:00 07:00 08:00 n1)"
  for limit in MaxJobsPerUser=0 GrpJobs=0 GrpWall=1 GrpTRESMins=cpu=1 GrpTRESRunMins=cpu=1; do
    site NodeName=n1 AccountingStorageEnforce=limits,qos,safe
    accounts "modify qos normal set $limit"
    replay --site .
    job_is 2 '07:00 07:00 08:00 COMPLETED'
    has_text 'let run as the record shows: 2 of 2'
  done
}

test_a_partition_that_is_gone_is_made_from_its_jobs_nodes() {
  site 'NodeName=n[1-2]'
  recorded '|Partition' "$(ran 1 u1 05:00 05:00 06:00 n2 '|old')" "$(ran 2 u1 05:00 06:00 07:00 n2 '|old')" \
    "$(ran 3 u1 05:00 05:00 06:00 x1 '|older')"
  replay --site .
  job_is 2 '05:00 06:00 07:00 COMPLETED'
  has_text 'Skipped 1 unknown_partition'
}

test_throttles_and_dependencies_move_with_the_schedule() {
  site 'NodeName=n[1-8]'
  recorded '|Reason|SubmitLine' "$(ran 1_1 u1 05:00 07:00 07:30 n1 '|None|')" \
    '1_2|u1|a|COMPLETED|@05:00|@07:30|@07:30|@08:00|600|8|8|1|n1|JobArrayTaskLimit|' \
    "$(ran 3 u2 05:00 07:00 07:40 n2 '|None|')" \
    '4|u2|a|COMPLETED|@05:00|@07:40|@07:40|@08:00|600|8|8|1|n2|None|' \
    '5|u3|b|COMPLETED|@05:00|@07:41|@07:41|@08:00|600|8|8|1|n3|None|sbatch -d afterok:3 x' \
    '6|u2|a|COMPLETED|@05:00|@07:40|@07:40|@08:00|600|8|8|1|n4|BeginTime|'
  replay --site .
  job_is 1_2 '05:00 05:30 06:00 COMPLETED'
  job_is 4 '05:00 05:40 06:00 COMPLETED'
  job_is 5 '05:00 05:40 05:59 COMPLETED'
  job_is 6 '05:00 07:40 08:00 COMPLETED'
  # A policy that knows neither keeps to the recorded times.
  replay --site . --policy easy
  job_is 4 '05:00 07:40 08:00 COMPLETED'
}

test_the_record_has_the_last_word_on_what_an_array_waits_for() {
  site 'NodeName=n[1-9]'
  local line='|None|sbatch -d aftercorr:1 x' open='Unknown|Unknown|Unknown|600|8|8|1|None assigned'
  recorded '|Reason|SubmitLine' "$(ran 1_1 u1 05:00 05:00 05:30 n1 '|None|')" "$(ran 1_2 u1 05:00 05:30 06:00 n1 '|None|')" \
    "2_1|u1|a|COMPLETED|@05:00|@05:30|@05:30|@06:00|600|8|8|1|n2$line" \
    "2_2|u1|a|COMPLETED|@05:00|@06:00|@06:00|@06:30|600|8|8|1|n2$line" \
    '3_1|u1|a|COMPLETED|@05:00|@05:30|@05:30|@05:40|600|8|8|1|n3|None|' \
    '3_2|u1|a|COMPLETED|@05:00|@06:00|@06:00|@06:10|600|8|8|1|n3|None|' \
    "$(ran 4_1 u2 05:00 05:00 06:00 n4 '|None|sbatch -a1-3%1 x')" "$(ran 4_2 u2 05:00 05:00 06:00 n5 '|None|sbatch -a1-3%1 x')" \
    "4_3|u2|a|PENDING|@05:00|$open|JobArrayTaskLimit|sbatch -a1-3%1 x" \
    "5|u2|a|PENDING|@05:00|$open|Dependency|sbatch -d afterok:4 x"
  replay --site .
  job_is 2_2 '05:00 05:30 06:00 COMPLETED'
  job_is 3_2 '05:00 06:00 06:10 COMPLETED'
  job_is 4_2 '05:00 05:00 06:00 COMPLETED'
  job_is 4_3 '05:00 06:00 07:00 COMPLETED'
  job_is 5 '05:00 07:00 08:00 COMPLETED'
}

test_a_reservation_holds_only_once_it_was_made() {
  site 'NodeName=n[1-2]'
  recorded '' "$(ran 1 u1 05:00 05:00 05:30 n1)" "$(ran 2 u1 05:40 08:00 08:30 n1)"
  printf '%s\n' 'Name|TimeStart|TimeEnd|Flags|TRES|NodeName' 'fix|2026-03-03T07:00:00|2026-03-03T08:00:00|MAINT|cpu=16|n[1-2]' \
    'few|2026-03-03T08:01:00|2026-03-03T09:00:00||cpu=2|n[1-2]' >sacctmgr-reservation.psv
  replay --site .
  has_text 'made after those started: 1'
  has_text 'only some cores of their nodes are left out: 1'
  job_is 1 '05:00 05:00 05:30 COMPLETED'
  job_is 2 '05:40 08:00 08:30 COMPLETED'
}

test_a_reservation_that_has_ended_still_holds() {
  site NodeName=n1
  recorded '|Reservation' "$(ran 1 u1 05:00 07:00 07:30 n1 '|')" "$(ran 2 u2 05:00 06:00 06:10 n1 '|class' | sed s/600/20/)"
  printf '%s\n' 'Name|TimeStart|TimeEnd|Flags|NodeName' 'class|2026-03-02T06:00:00|2026-03-02T07:00:00||n1' \
    'class|2026-03-03T06:00:00|2026-03-03T07:00:00||n1' >sacctmgr-reservation.psv
  replay --site .
  job_is 1 '05:00 07:00 07:30 COMPLETED'
  job_is 2 '05:00 06:00 06:10 COMPLETED'
}

test_a_waiting_job_follows_its_reservation_to_other_nodes() {
  site 'NodeName=n[1-2]'
  recorded '|Reservation' "$(ran 1 u1 05:00 05:00 07:00 n1 '|class' | sed s/600/120/)" \
    "$(ran 2 u2 05:10 05:20 05:30 n1 '|class' | sed s/600/20/)"
  printf '%s\n' 'Name|TimeStart|TimeEnd|Flags|NodeName' 'class|2026-03-03T04:00:00|2026-03-03T07:00:00||n1' \
    'class|2026-03-03T07:00:00|2026-03-03T09:00:00||n2' >sacctmgr-reservation.psv
  replay --site .
  job_is 2 '05:10 07:00 07:10 COMPLETED'
}

test_configured_states_hold_unless_the_record_shows_otherwise() {
  site 'NodeName=n[1-3]' 'NodeName=n4 State=FUTURE' 'DownNodes=n[1-2] State=DOWN'
  recorded '' "$(ran 1 u1 05:00 05:00 06:00 n3)" "$(ran 2 u1 05:00 05:00 05:30 n2)" "$(ran 3 u1 05:00 06:00 07:00 n3)"
  replay --site .
  has_text 'Machine 3 nodes of 8 cores, 1 of them down'
  [[ $(<out/jobs.csv) != *n1* ]]
  [[ $(grep -c n2 out/jobs.csv) == 1 ]]
}

test_outages_hold_under_every_policy_and_for_a_trace() {
  site NodeName=n1
  recorded '' "$(ran 1 u1 05:00 07:00 07:30 n1)"
  printf '%s\n' 'NodeName|TimeStart|TimeEnd|State' 'n1|2026-03-03T04:00:00|2026-03-03T07:00:00|DOWN' >sacctmgr-event.psv
  printf '%s\n' "; UnixStartTime: $(date -ud 2026-03-03 +%s)" '1 18000 0 60 8 -1 -1 8 60 -1 1 1 1 1 1 1 -1 -1' >../a.swf
  for policy in slurm fcfs easy conservative conservative-nodes maui lsf; do
    replay --site . --policy $policy
    job_is 1 '05:00 07:00 07:30 COMPLETED'
    replay ../a.swf --site . --policy $policy
    (($(awk -F, 'NR == 2 { print $6 }' out/jobs.csv) / 60 == 7 * 60))
  done
}

test_a_node_that_is_still_down_stays_so_while_the_record_lasts() {
  site 'NodeName=n[1-2]'
  recorded '' "$(ran 1 u1 05:00 05:00 06:00 n1)" "$(ran 2 u1 05:00 06:00 07:00 n1)" "$(ran 3 u1 05:00 07:00 08:00 n1)"
  printf '%s\n' 'NodeName|TimeStart|TimeEnd|State' 'n2|2026-03-03T04:00:00|Unknown|DOWN' >sacctmgr-event.psv
  replay --site . --policy easy
  job_is 3 '05:00 07:00 08:00 COMPLETED'
}

test_backfill_goes_as_deep_as_the_controller_gets() {
  site 'NodeName=n[1-2]' SchedulerParameters=bf_max_time=10
  recorded '' "$(ran 1 u1 05:00 05:00 07:00 n1)" '2|u1|a|COMPLETED|@05:01|@05:01|@07:00|@08:00|600|16|16|2|n[1-2]' \
    "$(ran 3 u1 05:02 08:00 08:10 n2 | sed s/600/10/)"
  printf '%s\n' 'Main schedule statistics (microseconds):' '	Mean cycle: 5' 'Backfilling stats' \
    '	Max cycle:  8100000' '	Mean cycle: 8000000' '	Depth Mean (try depth): 1' >sdiag.txt
  replay --site .
  has_text 'backfill tries 1 jobs in a cycle, not 500'
  job_is 3 '05:02 08:00 08:10 COMPLETED'
  replay --site . --set bf_max_time=UNLIMITED
  job_is 3 '05:02 05:02 05:12 COMPLETED'
  printf '%s\n' 'Backfill exit' '	Timeout (bf_max_time): 0' >>sdiag.txt
  replay --site .
  job_is 3 '05:02 05:02 05:12 COMPLETED'
}

test_a_captured_controller_takes_its_time_over_a_pass() {
  site NodeName=n1 SchedulerType=sched/builtin
  recorded '' "$(ran 1 u1 05:00:10 05:00:11 05:00:12 n1)" "$(ran 2 u1 05:00:10 05:00:14 05:00:20 n1)"
  start_seconds() { sort -n out/jobs.csv | awk -F, 'NR > 1 { print $6 % 60 }' | paste -sd' '; }
  replay --site .
  [[ $(start_seconds) == '10 11' ]]
  echo 'Epilog = (null)' >scontrol-config.txt
  echo 'KillWait = 30 sec' >>scontrol-config.txt
  replay --site .
  [[ $(start_seconds) == '11 14' ]]
  echo Epilog=/bin/true >>slurm.conf
  replay --site .
  [[ $(start_seconds) == '11 12' ]]
}

test_without_a_site_the_machine_is_that_of_the_node_lists() {
  recorded '|Partition' "$(ran 1 u1 05:00 05:00 06:00 c1 '|a')" "$(ran 2 u1 05:00 05:00 06:00 c1 '|a')" \
    "$(ran 3 u1 05:00 05:00 06:00 g1 '|b')" "$(ran 4 u1 05:00 06:00 07:00 g1 '|b')" "$(ran 5 u1 09:00 09:00 09:10 c2 '|a')"
  replay sacct.psv
  has_text 'Machine 3 nodes of 8 to 16 cores'
  job_is 4 '05:00 06:00 07:00 COMPLETED'
}

test_a_job_may_spread_if_its_like_did() {
  site 'NodeName=n[1-2]'
  local each='u1|a|COMPLETED|@05:00|@05:00'
  recorded '|ReqNodes' "1|$each|@05:00|@06:00|600|5|5|1|n1|1" "2|$each|@05:00|@06:00|600|5|5|1|n2|1" \
    "3|$each|@06:00|@07:00|600|6|6|1|n1|1"
  replay --site .
  job_is 3 '05:00 06:00 07:00 COMPLETED'
  echo '4|u2|a|COMPLETED|@09:00|@09:00|@09:00|@09:10|600|6|6|2|n[1-2]|1' | sed s/@/2026-03-03T/g >>sacct.psv
  replay --site .
  job_is 3 '05:00 05:00 06:00 COMPLETED'
}

test_a_job_across_unlike_nodes_makes_none_larger() {
  recorded '' "$(ran 1 u1 05:00 05:00 06:00 c1)" "$(ran 2 u1 05:00 05:00 06:00 g1 | sed 's/|8|8|/|32|32|/')" \
    '3|u1|a|COMPLETED|@05:00|@05:00|@06:00|@07:00|600|40|40|2|c1,g1'
  replay sacct.psv
  has_text 'Machine 2 nodes of 8 to 32 cores'
}

test_the_allocation_goes_before_the_request() {
  site GresTypes=gpu AccountingStorageTRES=gres/gpu 'NodeName=n1 Gres=gpu:2'
  local small='u1|a|COMPLETED|@05:00|@05:00|@05:00|@06:00|600|1|1|1|n1'
  local held='cpu=1,mem=2000M,node=1,gres/gpu=1'
  # The first two claim all the memory, and the third no GPU.
  recorded '|ReqMem|ReqTRES|AllocTRES' "1|$small|8000M|cpu=1,mem=8000M,node=1,gres/gpu=1|$held" \
    "2|$small|8000M|cpu=1,mem=8000M,node=1,gres/gpu=1|$held" "6|$small|2000M|cpu=1,mem=2000M,node=1|$held" \
    "4|$small|2147484648Mn||" "5|$small|9223372036854776808Mn||"
  replay --site .
  job_is 2 '05:00 05:00 06:00 COMPLETED'
  job_is 4 '05:00 05:00 06:00 COMPLETED'
  job_is 5 '05:00 05:00 06:00 COMPLETED'
  job_is 6 '05:00 06:00 07:00 COMPLETED'
  [[ $(figure '[(each["name"], each["runs"]) for each in s["by_gpus"]]') == "[('no GPU', 2), ('1 GPU', 3)]" ]]
  [[ $(figure '"%.2f" % s["by_gpu_type"][0]["utilization"]') == 0.75 ]]
  sed -i /AccountingStorageTRES/d slurm.conf
  replay --site .
  has_text 'waits for GPUs cannot be replayed'
}

test_the_summary_says_how_far_to_trust_it() {
  site 'NodeName=n[1-2]'
  # u2 waited an hour beside an idle node, and u1 an hour while there was none.
  recorded '|ReqMem' "$(ran 1 u1 05:00 05:00 08:00 n1 '|1G')" "$(ran 2 u2 05:00 06:00 07:00 n2 '|1G')" \
    "$(ran 3 u1 06:00 07:00 08:00 n2 '|1G' | sed 's/|8|8|/|1|8|/')"
  replay --site .
  has_text 'error -40 min (-100%)'
  has_text 'spread -100% to -'
  has_text '50.0% of the recorded wait passed beside idle nodes; of that, u2 100'
  grep -qF 'beside idle nodes' out/report.html
  [[ $(figure '[each["name"] for each in s["by_size"]], "%.2f" % s["by_partition"][0]["utilization"]') == "['5-16 CPUs'] 0.83" ]]
  replay --site . --set DefMemPerCPU=500
  has_text 'effect -40 min'
  has_text "--set DefMemPerCPU changes nothing here: every job's memory is recorded"
  [[ $(<output) != *error* && $(<output) != *spread* ]]
}

test_nodes_that_do_not_suit_a_job_are_not_idle_to_it() {
  site GresTypes=gpu AccountingStorageTRES=gres/gpu 'NodeName=n1 Gres=gpu:1' NodeName=n2
  recorded '|ReqTRES' "$(ran 1 u1 05:00 05:00 06:00 n1 '|gres/gpu=1')" "$(ran 2 u2 05:00 06:00 07:00 n1 '|gres/gpu=1')" \
    "$(ran 3 u3 05:00 05:20 05:30 n2 '|')"
  replay --site .
  has_text '25.0% of the recorded wait passed beside idle nodes; of that, u3 100'
}

test_a_file_of_the_wrong_kind_is_named() {
  site
  echo '"JOB_START" "10.1" 1772445600 12 4' >lsb.events
  fails 2 "is LSF's event log" simulate lsb.events
  fails 2 'part of a Slurm site' simulate slurm.conf
  job 1
  sed -i /^No.jobs/d scontrol-job.txt
  fails 2 'a queue and no history' simulate scontrol-job.txt
}
