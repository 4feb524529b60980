# shellcheck shell=bash disable=SC2154 # run.sh sets fairwarp and root.
# Which jobs `offload` touches, on a cluster whose commands are one script. tests/lab has a real one.

# shellcheck source=tests/apps/queue/fake_cluster.sh
. "$root/tests/apps/queue/fake_cluster.sh"

# queued ID MINUTES SITE_FACTOR [FIELD=VALUE...]
queued() {
  job "$1" TimeLimit="$2" Priority=$((1000 + $3)) "${@:4}"
  echo "$1|p|$((1000 + $3))|$3|1000" >>priorities
}

# set_by_hand ID MINUTES PRIORITY
set_by_hand() {
  job "$1" TimeLimit="$2" Priority="$3"
  echo "$1|p|$3|0|0" >>priorities
}

offload() { "$fairwarp" offload --out out --rate 1000 "$@" >output; }
steer() { offload --once --apply --order -limit; }
updated() { cut -d ' ' -f 1 sent | paste -sd ' '; }

test_a_priority_of_1_that_was_set_by_hand_is_left_alone() {
  cluster
  queued 1 30 0
  set_by_hand 2 10 1
  queued 3 20 0
  steer
  has_text '2 of 2 priorities equal'
  [[ $(updated) == JobId=3 ]]
  new_queue
  set_by_hand 3 20 1
  offload --release
  [[ ! -s sent ]]
}

test_a_task_gets_its_own_factor_back_and_one_that_left_later_its_arrays() {
  cluster
  queued 1 30 0
  queued 2 10 0 ArrayJobId=2 ArrayTaskId=2-4
  queued 3 10 70 ArrayJobId=2 ArrayTaskId=1
  steer
  [[ $(updated) == 'JobId=2_[2-4]' ]]
  new_queue
  queued 2 10 2000 ArrayJobId=2 ArrayTaskId=3-4
  queued 3 10 70 ArrayJobId=2 ArrayTaskId=1
  queued 4 10 2000 ArrayJobId=2 ArrayTaskId=2
  offload --release
  printf 'JobId=%s SiteFactor=%s\n' '2_[3-4]' 0 2_1 70 2_2 0 | diff - sent
}

test_a_job_that_fails_and_is_requeued_is_still_released() {
  cluster
  queued 1 30 0
  queued 2 20 0
  queued 3 10 0
  steer
  [[ $(updated) == 'JobId=3 JobId=2' ]]
  new_queue
  job 2 JobState=FAILED
  job 3 JobState=COMPLETED
  steer
  new_queue
  queued 2 10 2000
  job 3 JobState=COMPLETED
  offload --release
  [[ $(<sent) == 'JobId=2 SiteFactor=0' && $(cat out/steered-*.csv | wc -l) == 1 ]]
}

test_an_odd_record_stops_no_round_and_is_never_steered() {
  cluster
  queued 1 30 0
  queued 2 5 0 NumNodes=many
  queued 3 20 0
  steer
  [[ $(updated) == JobId=3 ]]
  grep -E '^2,p,u1,a,[A-Za-z]*,,' out/forecast.csv
}

# fake_sdiag LOOKS: backfill's cycles take five seconds, and one runs for so many looks.
fake_sdiag() {
  cat >bin/sdiag <<SCRIPT
#!/bin/bash
echo look >>sent
echo 'sdiag output at today (1005)'
((\$(grep -c look sent) > $1)) && echo 'Backfilling stats' || echo 'Backfilling stats (WARNING: data)'
printf '\t%s\n' 'Last cycle when: today (1000)' 'Last cycle: 5000000'
SCRIPT
  chmod +x bin/sdiag
}

test_updates_wait_for_the_end_of_a_backfill_cycle_unless_it_would_go_on() {
  cluster
  queued 1 30 0
  queued 2 20 0
  queued 3 10 0
  fake_sdiag 2
  steer
  [[ $(updated) == 'look look look JobId=3 JobId=2' ]]
  : >sent
  echo SchedulerParameters=bf_continue >>slurm.conf
  steer
  [[ $(updated) == 'JobId=3 JobId=2' ]]
}
