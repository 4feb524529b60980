#!/usr/bin/env bash
# Has a real Slurm controller run two minutes of jobs, captures the later part, and replays that with
# no flags.
#
# usage: replay_test.sh FAIRWARP
#   FAIRWARP_LAB_PORT      forty below the first of eight TCP ports on 127.0.0.1 [24300]
#   FAIRWARP_REQUIRE_LAB   if set, the lack of Slurm or of root is a failure, not a skip
set -uo pipefail

# shellcheck source=tests/lab/common.sh
. "$(dirname "$0")/common.sh"

# submit USER SECONDS OPTION...
submit() {
  as "$1" sbatch --quiet --chdir="$lab/work" --output=/dev/null --time=5 --mem=100 "${@:3}" \
    --wrap="exec sleep $2"
}

has_completed() { [[ $(sacct --allusers --noheader --jobs="$1" --format=State) == *COMPLETED* ]]; }

# at SECOND: waits until so long after the beginning.
at() { until (($(date +%s) >= begin + $1)); do sleep 0.2; done; }

start_cluster() {
  cat >"$scratch/extra.conf" <<CONF
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PriorityWeightFairshare=1000
SchedulerParameters=bf_interval=2,sched_interval=2,batch_sched_delay=1
PartitionName=wide Nodes=n[1-3] Default=YES PriorityTier=2 PreemptMode=OFF
PartitionName=tasks Nodes=n4 PriorityTier=2 PreemptMode=OFF
PartitionName=spare Nodes=n4
CONF
  "$slurm_lab" up "$lab" --port $((${FAIRWARP_LAB_PORT:-24300} + 40)) --conf "$scratch/extra.conf" \
    --nodes 4:2:1000 --user ann --user bob
  eval "$("$slurm_lab" env "$lab")"
  printf '%s\n' 'add account a,b' 'add user ann Account=a' 'add user bob Account=b' exit |
    sacctmgr --immediate --quiet >/dev/null
  # The controller hears of a new user a moment later. This trial takes the first id.
  eventually as bob sbatch --test-only --wrap=true 2>/dev/null
}

# The ids begin at 2. Job 6 waits for the reservation to end, and job 7 for the drained node too.
# The array 5 preempts job 4.
record_history() {
  begin=$(date +%s)
  scontrol create reservation ReservationName=repair Users=root Nodes=n2 StartTime=now \
    EndTime="$(date -d "@$((begin + 90))" +%FT%T)" >/dev/null
  scontrol update NodeName=n3 State=DRAIN Reason=fan
  submit ann 10 --partition=wide --exclusive
  submit ann 45 --partition=wide --exclusive
  submit bob 600 --partition=spare --exclusive
  at 45
  submit bob 12 --partition=tasks --array=1-4%1
  submit ann 5 --partition=wide --exclusive --nodes=2
  submit ann 2 --partition=wide --exclusive --nodes=3
  at 115
  scontrol update NodeName=n3 State=RESUME
  eventually has_jobs PD,R,CG 0
  eventually has_completed 7
}

test_the_later_part_of_a_history_replays_within_a_tenth() {
  "$fairwarp" capture site --history "$(($(date +%s) - begin - 40))s"
  has site/sacctmgr-reservation.psv '^repair'
  has site/sdiag.txt 'Backfilling stats'
  lacks site/sacct.psv '^2\|'
  "$fairwarp" simulate --site site --out out
  cat out/jobs.csv
  has site/sacct.psv '^4\|' PREEMPTED
  python3 -c '
import csv, json
recorded = json.load(open("out/summary.json"))["recorded"]
assert recorded["jobs"] == 6 and recorded["mean_wait_s"] > 20, recorded
assert abs(recorded["mean_wait_error"]) <= 0.1, recorded
running = next(row for row in csv.DictReader(open("out/jobs.csv")) if row["job_id"] == "3")
assert running["start"] == running["recorded_start"], running'
}

set -e
start_cluster
record_history
set +e
run_tests "$scratch"
