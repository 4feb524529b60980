#!/usr/bin/env bash
# Uses the command as a person would. Each test_* function runs in an empty folder, and fails at its
# first command that does.
#
# usage: command_test.sh FAIRWARP FAIRWARP_WITH_AN_EMULATED_GPU
set -uo pipefail
readonly fairwarp=$1 emulated=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# On four processors the third job can pass the second, the fourth overruns, and two cannot run.
write_trace() {
  cat >trace.swf <<'TRACE'
; MaxProcs: 4
1 10 0 600 3 -1 -1 3 600 -1 1 7 3 -1 -1 -1 -1 -1
2 20 -1 100 4 -1 -1 4 120 -1 1 8 3 -1 -1 -1 -1 -1
3 25 -1 50 1 -1 -1 1 60 -1 1 9 4 -1 -1 -1 -1 -1
4 900 -1 500 2 -1 -1 2 60 -1 1 7 3 -1 -1 -1 -1 -1
5 901 -1 0 1 -1 -1 1 60 -1 1 7 3 -1 -1 -1 -1 -1
6 902 -1 10 5 -1 -1 5 60 -1 1 7 3 -1 -1 -1 -1 -1
TRACE
}

# refused STATUS TEXT ARGUMENT...: one line on standard error that holds TEXT, and nothing else.
refused() {
  local status=0
  "$fairwarp" "${@:3}" >stdout 2>stderr || status=$?
  cat stderr
  ((status == $1))
  grep -qF -- "$2" stderr
  (($(grep -vc "are cut at it" stderr) == 1))
  [[ ! -s stdout && ! -e out ]]
}

test_simulate_writes_the_schedule_and_the_summary() {
  write_trace
  "$fairwarp" simulate trace.swf --out out/run --json >printed.json
  cmp printed.json out/run/summary.json
  diff - out/run/jobs.csv <<'CSV'
job_id,user,account,partition,submit,start,end,procs,nodes,nodelist,state,qos,eligible,time_limit,priority,backfilled,recorded_start,reason,gpus
3,u9,g4,batch,25,30,80,1,1,n4,COMPLETED,normal,25,60,100000,1,,,0
1,u7,g3,batch,10,10,610,3,3,n[1-3],COMPLETED,normal,10,600,100000,0,10,,0
2,u8,g3,batch,20,610,710,4,4,n[1-4],COMPLETED,normal,20,120,50009,0,,,0
4,u7,g3,batch,900,900,960,2,2,n[1-2],TIMEOUT,normal,900,60,25000,0,,,0
CSV
  for line in '"records": 6,' '"jobs": 4,' '"no_run_time": 1' '"larger_than_machine": 1' \
    '"mean_wait_s": 148.75,' '"mean_bounded_slowdown": 2.5,' '"utilization": 0.6236842' \
    '"slurm_version": "26.05",' '"backend": "cpu",' '"bf_window": "1440",'; do
    grep -qF "$line" printed.json
  done
  [[ $(ls out/run) == $'accounts.csv\njobs.csv\nreport.html\nsummary.json\ntimeline.csv' ]]
}

test_a_job_takes_whole_nodes() {
  write_trace
  "$fairwarp" simulate trace.swf --policy FCFS --nodes 3 --cores-per-node 2 --out out
  "$fairwarp" simulate trace.swf --procs 010 | grep -w '10 nodes'
  grep -q '^1,u7,g3,batch,10,10,610,3,2,,' out/jobs.csv
  grep -q '^6,u7,g3,batch,902,960,970,5,3,,' out/jobs.csv
}

test_every_policy_gives_one_schedule_on_every_back_end() {
  "$fairwarp" generate --swf --nodes 20 --users 6 --jobs 60 --days 1 --offered-load 0.8 --out .
  gzip workload.swf
  for policy in slurm fcfs easy conservative conservative-nodes; do
    simulate=(simulate workload.swf.gz --policy "$policy")
    [[ $policy == slurm ]] && simulate+=(--set PriorityCalcPeriod=600 --set bf_interval=3600)
    "$fairwarp" "${simulate[@]}" --backend reference --out reference
    "$fairwarp" "${simulate[@]}" --threads 2 --verify --out cpu
    "$emulated" "${simulate[@]}" --backend cuda --out cuda
    cmp reference/jobs.csv cpu/jobs.csv
    cmp reference/jobs.csv cuda/jobs.csv
  done
}

test_a_gpu_that_fails_in_mid_run_leaves_the_run_to_the_cpu() {
  "$fairwarp" generate --swf --nodes 20 --users 6 --jobs 60 --days 1 --offered-load 0.8 --out .
  "$fairwarp" simulate workload.swf --out cpu
  FAIRWARP_EMULATED_LAUNCHES=50 "$emulated" simulate workload.swf --backend cuda --out cuda 2>notices
  grep -F planted notices
  cmp cpu/jobs.csv cuda/jobs.csv
}

test_bad_input_gets_one_line_and_no_output() {
  write_trace
  gzip <trace.swf | head -c 100 >cut.swf.gz
  echo 'JobID|User|Submit' >sacct.psv
  refused 2 missing.swf simulate missing.swf --out out
  refused 2 cut.swf.gz simulate cut.swf.gz --out out
  refused 2 sacct.psv simulate sacct.psv --out out
  refused 2 'the nearest is bf_window' simulate trace.swf --set bf_windows=5 --out out
  refused 2 KEY=VALUE simulate trace.swf --set bf_window --out out
  refused 2 'no settings' simulate trace.swf --policy easy --set bf_window=5 --out out
  refused 2 'from 22.05 on' simulate trace.swf --slurm-version 19.05 --out out
  refused 2 conservative simulate trace.swf --policy best --out out
  refused 2 --procs simulate trace.swf --procs 0 --out out
  refused 2 'cannot make that folder' simulate trace.swf --out trace.swf/out
  mkdir -p taken/summary.json
  refused 2 'is a folder' simulate trace.swf --out taken
  [[ $(ls -A taken) == summary.json ]]
  refused 2 'whole number' generate --seed -1 --out out
  refused 2 empty generate --offered-load '' --out out
  refused 2 'probe, ensemble or site' bench
  refused 2 load generate --offered-load -1 --out out
  refused 2 subcommand
  refused 2 "no subcommand 'simulat'; try simulate" simulat trace.swf
  refused 2 'try --help' help
  refused 2 'give --site taken' simulate taken
}

test_compare_shows_what_changed() {
  write_trace
  "$fairwarp" simulate trace.swf --policy fcfs --out fcfs
  "$fairwarp" simulate trace.swf --policy easy --out easy
  "$fairwarp" compare fcfs/ easy --out changes >stdout 2>stderr
  [[ ! -s stderr && -s changes/report.html ]]
  grep -E '^Mean wait +5 min +2 min \(-54%\)$' stdout
  grep -E '^  g4 +11 min +0 s \(-100%\)$' stdout
  "$fairwarp" compare fcfs easy --csv | cmp - changes/comparison.csv
  grep -x 'easy,size,1 CPU,mean_wait_s,0,,-685,-1,' changes/comparison.csv
  "$fairwarp" compare fcfs fcfs fcfs fcfs easy | grep -E '^easy +1 CPU +- +g4 +-$'

  sed -i /^4/d trace.swf
  "$fairwarp" simulate trace.swf --policy easy --out fewer
  "$fairwarp" compare easy fewer 2>&1 >/dev/null | grep -F 'different workloads (4 and 3 jobs)'
}

test_compare_refuses_what_is_no_result() {
  write_trace
  "$fairwarp" simulate trace.swf --policy easy --out run
  for copy in newer cut foreign bare; do cp -r run "$copy"; done
  sed -i 's/"format_version": 1/"format_version": 2/' newer/summary.json
  head -c 99 run/summary.json >cut/summary.json
  echo '[1]' >foreign/summary.json
  rm bare/accounts.csv
  refused 2 'there is no summary.json' compare run . --out out
  refused 2 'there is no summary.json' compare run trace.swf --out out
  refused 2 'format_version is 2' compare run newer --out out
  refused 2 cut/summary.json compare run cut --out out
  refused 2 foreign/summary.json compare run foreign --out out
  refused 2 bare/accounts.csv compare run bare --out out
  refused 2 'belongs to a run' compare run run --out run
}

test_cuda_without_a_gpu_says_why() {
  write_trace
  CUDA_VISIBLE_DEVICES='' refused 1 'the cuda back end cannot run: ' \
    simulate trace.swf --backend cuda --out out
}

test_a_signal_keeps_the_earlier_result() {
  write_trace
  "$fairwarp" simulate trace.swf --out out
  cp -r out before
  # The reference runs every timer of this job's 130 years.
  echo '1 0 -1 4100000000 1 -1 -1 1 4100000000 -1 1 1 1 -1 -1 -1 -1 -1' >long.swf
  # Without job control a background command ignores Ctrl-C.
  set -m
  "$fairwarp" simulate long.swf --procs 1 --backend reference --set bf_interval=1 --out out &
  until compgen -G 'out/.*jobs.csv.partial'; do kill -0 $! && sleep 0.02; done
  kill -INT $!
  local status=0
  trap : INT
  wait $! || status=$?
  ((status == 130))
  diff -r before out
}

test_generate_follows_its_seed() {
  for run in 1:a 1:b 2:c; do
    "$fairwarp" generate --swf --jobs 2000 --days 2 --seed "${run%:*}" --out "${run#*:}"
  done
  cmp a/workload.swf b/workload.swf
  [[ $(grep -v '^;' a/workload.swf) != "$(grep -v '^;' c/workload.swf)" ]]
}

test_bench_gives_one_digest_on_every_back_end() {
  for pass in 'priority --associations' 'library --associations' {plan,backfill,probe}' --nodes'; do
    read -ra words <<<"$pass"
    "$emulated" bench "${words[@]}" 100 --jobs 50 --runs 2 --backend reference,cpu,cuda --json >out
    (($(grep -c '"digest"' out) == 3 && $(grep '"digest"' out | sort -u | wc -l) == 1))
  done
}

test_calibration_prints_thresholds_that_auto_obeys() {
  "$emulated" bench --calibrate --up-to 1024 >thresholds
  (($(grep -cE '^export FAIRWARP_GPU_(PRIORITY_ITEMS|PROBE_SIZE)=[0-9]+$' thresholds) == 2))
  bash -e thresholds
  local bench=(bench priority --jobs 50 --associations 50 --runs 1 --csv)
  FAIRWARP_GPU_PRIORITY_ITEMS=100 "$emulated" "${bench[@]}" | grep '^cuda,'
  FAIRWARP_GPU_PRIORITY_ITEMS=101 "$emulated" "${bench[@]}" | grep '^cpu,'
  FAIRWARP_GPU_PRIORITY_ITEMS=many refused 1 FAIRWARP_GPU_PRIORITY_ITEMS "${bench[@]}"
}

# shellcheck source=tests/run_tests.sh
source "$(dirname "$0")/../run_tests.sh"
run_tests "$scratch"
