#!/usr/bin/env bash
# Scenarios and sweeps, used as a person would.
#
# usage: what_if_test.sh FAIRWARP
set -uo pipefail
# shellcheck source=tests/run_tests.sh
source "$(dirname "$0")/../run_tests.sh"
readonly fairwarp=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# On one processor, each job waits for all before it.
readonly trace=$scratch/trace.swf
cat >"$trace" <<'TRACE'
; MaxProcs: 1
1 1000 0 6000 1 -1 -1 1 6000 -1 1 7 3 -1 -1 -1 -1 -1
2 2000 5000 600 1 -1 -1 1 18000 -1 1 8 3 -1 -1 -1 -1 -1
3 3000 4600 60 1 -1 -1 1 120 -1 1 9 4 -1 -1 -1 -1 -1
TRACE

# refused TEXT SUBCOMMAND ARGUMENT...: on the trace, with TEXT in the message and nothing written.
refused() {
  local status=0
  "$fairwarp" "$2" "$trace" "${@:3}" --out out >stdout 2>stderr || status=$?
  cat stderr
  ((status == 2))
  tail -n 1 stderr | grep -qF -- "$1"
  [[ ! -s stdout && ! -e out ]]
}

# column NAME FILE: the values of a jobs.csv by job id, on one line.
column() {
  awk -F, -v name="$1" 'NR == 1 { while ($(++at) != name); next } { print $1, $at }' "$2" |
    sort -n | cut -d' ' -f2 | paste -sd' '
}

sweep() { "$fairwarp" sweep "$trace" --policy easy --out out "$@"; }
labels() { tail -n +2 out/runs.csv | sed 's/,[0-9]*,runs.*//; s/"//g' | paste -sd'|'; }

test_each_flag_changes_the_run() {
  "$fairwarp" simulate "$trace" --policy easy --order -limit --out order
  [[ $(column start order/jobs.csv) == '1000 7060 7000' ]]
  "$fairwarp" simulate "$trace" --policy easy --load 2 --estimates exact --out load
  [[ $(column submit load/jobs.csv) == '1000 1500 2000' ]]
  [[ $(column time_limit load/jobs.csv) == '6000 600 60' ]]
  [[ $(column recorded_start load/jobs.csv) == '  ' ]]
  "$fairwarp" simulate "$trace" --rewrite 'time_limit<=4h: qos=short' --out qos 2>notices
  [[ $(column qos qos/jobs.csv) == 'short normal short' ]]
  grep -F 'matches 2 of 3 jobs' notices
}

test_a_warm_start_comes_before_any_order_or_load() {
  for policy in fcfs easy conservative; do
    "$fairwarp" simulate "$trace" --policy $policy --order -limit --from 1970-01-01T00:41:40 --load 2 \
      --verify --out out
    [[ $(column end out/jobs.csv) == '7000 7660 7060' ]]
    [[ $(column submit out/jobs.csv) == '1000 2000 2750' ]]
    "$fairwarp" simulate "$trace" --policy $policy --order -limit --from 4000 --out out
    [[ $(column end out/jobs.csv) == '7000 7660 7060' ]]
  done
}

test_failures_end_jobs_by_the_seed() {
  local failing=("$fairwarp" simulate "$trace" --failures 50m/1m)
  "${failing[@]}" --out first
  "${failing[@]}" --out again
  "${failing[@]}" --seed 2 --out other
  grep -E 'REQUEUED|NODE_FAIL' first/jobs.csv
  cmp first/jobs.csv again/jobs.csv
  [[ $(<first/jobs.csv) != "$(<other/jobs.csv)" ]]
}

test_a_scenario_file_may_be_typed_in_many_ways() {
  "$fairwarp" simulate "$trace" --set PriorityWeightQOS=900000 --set qos.short.Priority=5 --load 1.5 \
    --rewrite 'time_limit<=1:00:00: qos=short' --out flags
  [[ $(column qos flags/jobs.csv) == 'normal normal short' ]]
  printf '%s\n' PriorityWeightQOS=900000 qos.short.Priority=5 load=1.5 \
    'rewrite=time_limit<=1h: qos=short' >plain
  printf '%s\r\n' $'\xef\xbb\xbf# Short jobs first' '' 'priorityweightqos = 900000  # was 0' \
    $'\tqos.short.Priority: 5' 'Load 1.5' 'TimeLimit <= 60 min : QOS = short' >typed
  printf '%s \\\n' '--set PriorityWeightQOS=900000' '--set "qos.short.Priority=5"' --load=1.5 \
    "--rewrite 'time_limit<=1h: qos=short'" >pasted
  for file in plain typed pasted; do
    "$fairwarp" simulate "$trace" --scenario $file --out "from-$file"
    cmp flags/jobs.csv "from-$file/jobs.csv"
  done
}

test_the_summary_holds_a_scenario_that_repeats_the_run() {
  "$fairwarp" simulate "$trace" --policy conservative --order 'wait / limit' --load 1.1 --jitter 10m \
    --seed 4 --rewrite 'user=u8: time_limit*=0.5' --out first
  sed -n '/"scenario": \[/,/\]/s/^ *"\(.*=.*\)",\?$/\1/p' first/summary.json >saved
  "$fairwarp" simulate "$trace" --scenario saved --out second
  cmp first/jobs.csv second/jobs.csv
}

test_a_wrong_scenario_is_refused_with_its_place() {
  refused "there is no variable 'runtime'" simulate --policy easy --order runtime
  refused 'not finite for job 1 (limit=6000, wait=0)' simulate --policy easy --order limit/wait
  refused 'compare with ==' simulate --policy easy --order 'nodes=1'
  refused 'several formulas' simulate --policy easy --order '0,5*wait'
  refused 'the maui policy has an order of its own' simulate --policy maui --order wait
  refused 'not finite for job 1 (limit=6000, wait=0)' simulate --order limit/wait
  refused 'an order has only PriorityDecayHalfLife' simulate --policy easy --order fairshare --set bf_window=9
  refused 'no such account or user' simulate --policy easy --order fairshare --set account.x.Fairshare=9
  refused "--load '0': expected a factor" simulate --load 0
  refused 'expected MTBF,REPAIR' simulate --failures 30d
  refused 'a time with its unit' simulate --rewrite 'time_limit<240: qos=short'
  refused 'missing' simulate --scenario missing
  printf 'load=2\nShort jobs first\n' >title
  refused 'title:2: expected KEY=VALUE' simulate --scenario title
  printf '\nPriorityWeightAg=2\n' >misspelt
  refused 'misspelt:2: ' simulate --scenario misspelt
}

test_a_sweep_runs_every_combination_as_simulate_would() {
  echo 'estimates=exact' >exact.txt
  sweep --scenario exact.txt --vary 'order=wait,max(nodes,submit)' --rewrite 'all: qos=a' 2>notices
  [[ $(labels) == 'baseline|order=wait|order=max(nodes,submit)|exact, order=wait|exact, order=max(nodes,submit)' ]]
  (($(grep -c 'matches 3 of 3' notices) == 1))
  "$fairwarp" simulate "$trace" --policy easy --scenario exact.txt --order submit \
    --rewrite 'all: qos=a' --out alone
  cmp alone/jobs.csv "out/$(tail -n 1 out/runs.csv | sed 's/.*,//')/jobs.csv"
  grep -qF 'exact, wait' out/report.html
}

test_a_sweep_for_figures_gives_those_of_a_whole_one() {
  local grid=(--vary 'order=wait,fairshare-limit/600' --vary 'policy=fcfs,easy' --vary 'load=1,3' --repeat 2 --csv)
  sweep "${grid[@]}" | grep -E ',all,,(mean_wait_s|max_wait_s|mean_bounded_slowdown|utilization),' >whole
  rm -r out
  sweep "${grid[@]}" --figures-only | tail -n +2 | cmp - whole
  (($(wc -l <whole) == 36 && $(wc -l <out/runs.csv) == 19))
  [[ ! -e out/runs ]]
  sweep --figures-only
  [[ $(tail -n 1 out/runs.csv) == baseline,1,3200,5000,29.333*,1 ]]
}

test_an_empty_scenario_is_the_baseline() {
  touch today.txt
  echo load=2 >busy.txt
  sweep --scenario busy.txt --scenario today.txt
  [[ $(labels) == 'today|busy' ]]
}

test_a_sweep_is_the_same_on_any_number_of_threads() {
  sweep --vary load=1,2 --repeat 3 --threads 1 --csv >one
  rm -r out
  sweep --vary load=1,2 --repeat 3 --threads 4 --csv | cmp - one
  cmp one out/sweep.csv
  (($(grep -h '"mean_wait_s"' out/runs/load=1_*/summary.json | sort -u | wc -l) >= 3))
}

test_a_sweep_resumes_and_keeps_only_its_own_runs() {
  sweep --vary load=1,2,3 --json >whole
  # As kill -9 leaves a run, and as a full disk might.
  mv out/runs/load=2_*/summary.json "$(echo out/runs/load=2_*)/.fairwarp-1-summary.json.partial"
  truncate -s 20 out/runs/load=3_*/summary.json
  touch "$(echo out/runs/load=1_*)/kept"
  sweep --vary load=1,2,3 --json 2>notices | cmp - whole
  grep -F '1 of 3 runs had finished' notices
  [[ -e $(echo out/runs/load=1_*/kept) && -z $(find out -name '*.partial') ]]

  gzip <"$trace" >moved.swf.gz
  "$fairwarp" sweep moved.swf.gz --policy easy --vary load=1,2,3,4 --out out 2>notices
  grep -F '3 of 4 runs had finished' notices

  sed 's/ 120 / 121 /' "$trace" >changed.swf
  {
    "$fairwarp" sweep changed.swf --policy easy --vary load=1,2 --out out
    sweep --vary load=1,2 --procs 2
    sweep --vary load=1,2 --estimates exact
  } 2>notices
  (($(grep -c 'had finished' notices) == 0))
}

test_a_wrong_sweep_is_refused_before_any_run() {
  refused "in the run 'bf_window=soon'" sweep --vary bf_window=60,soon
  refused "in the run 'policy=maui'" sweep --vary policy=easy,maui --order wait
  refused "--vary load '-1'" sweep --vary load=1,-1
  refused 'expected KEY=A,B,C' sweep --vary load
  refused 'procs is not a setting, and cannot be varied' sweep --vary procs=4,8
  refused "'1' comes twice" sweep --vary load=1,1
  refused 'load comes twice' sweep --vary load=1 --vary LOAD=2
  refused '120000 runs, and the limit is 100000' sweep --vary load=1,2,3 --repeat 40000
  refused '12000 runs, and the limit is 10000 under slurm' sweep --policy slurm --repeat 12000
  refused 'the limit is 10000 with --submit' sweep --policy easy --repeat 12000 --submit
  refused 'does not work with outages' sweep --policy easy --failures 1h,1m --figures-only
  refused "in the run 'order=1/wait': --order '1/wait': the value is not finite for job 1" sweep --policy easy --vary order=1,1/wait --figures-only
  refused "in the run 'order=age': " sweep --policy easy --vary order=1,age --figures-only
}

test_one_sweep_at_a_time_uses_a_folder() {
  mkdir out
  local status=0
  flock out "$fairwarp" sweep "$trace" --out out 2>stderr || status=$?
  ((status == 2))
  grep -F 'another fairwarp is writing in out' stderr
}

run_tests "$scratch"
