#!/usr/bin/env bash
# Other machines, energy and tuning, used as a person would.
#
# usage: questions_test.sh FAIRWARP
set -uo pipefail
# shellcheck source=tests/run_tests.sh
source "$(dirname "$0")/../run_tests.sh"
readonly fairwarp=$1
readonly policies=(slurm easy conservative conservative-nodes lsf maui tiers)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# trace PROCS JOB...: each is SUBMIT:RUN_TIME:PROCS[:LIMIT].
trace() {
  local id=0 job submit run procs limit
  echo "; MaxProcs: $1" >trace.swf
  for job in "${@:2}"; do
    IFS=: read -r submit run procs limit <<<"$job"
    echo "$((++id)) $submit -1 $run $procs -1 -1 $procs ${limit:-$run} -1 1 1 1 -1 -1 -1 -1 -1"
  done >>trace.swf
}

# Nodes a[1-2] are in partition cpu, and g1, which has two GPUs, in gpu. Each row is
# PARTITION|NCPUS|ReqMem|ReqTRES|Constraints|NodeList|ConsumedEnergyRaw, of a job that runs for an hour.
site() {
  printf '%s\n' SelectType=select/cons_tres SelectTypeParameters=CR_Core_Memory GresTypes=gpu TopologyPlugin=topology/tree \
    AccountingStorageTRES=gres/gpu 'NodeName=a[1-2] CPUs=4 RealMemory=4000 Features=old' \
    'NodeName=g1 CPUs=4 RealMemory=8000 Gres=gpu:2 Features=new' 'PartitionName=cpu Nodes=a[1-2] Default=YES' \
    'PartitionName=gpu Nodes=g1' 'PartitionName=all Nodes=ALL' >slurm.conf
  printf '%s\n' 'SwitchName=left Nodes=a[1-2]' 'SwitchName=right Nodes=g1' >topology.conf
  local id=0 row
  {
    echo 'JobID|User|Submit|Elapsed|Timelimit|Partition|NCPUS|ReqMem|ReqTRES|Constraints|NodeList|ConsumedEnergyRaw'
    for row in "$@"; do echo "$((++id))|u1|2026-03-02T00:00:00|01:00:00|60|$row"; done
  } >sacct.psv
}

run() { "$fairwarp" simulate "$@" --verify --out out >printed 2>notices; }

column() {
  awk -F, -v name="$1" 'NR == 1 { while ($(++at) != name); next } { print $1, $at }' out/jobs.csv |
    sort -n | cut -d' ' -f2 | paste -sd' '
}

# figure KEY VALUE: to four decimals.
figure() {
  [[ $(sed -n "s/^  \"$1\": \(.*\),/\1/p" out/summary.json | xargs printf %.4f) == "$(printf %.4f "$2")" ]]
}

refused() {
  local status=0
  "$fairwarp" "${@:2}" --out refused 2>stderr || status=$?
  cat stderr
  ((status == 2))
  tail -n 1 stderr | grep -qF -- "$1"
}

test_nodes_are_added_and_removed_under_every_policy() {
  trace 2 0:3600:1 0:3600:1 0:3600:1
  for policy in "${policies[@]}"; do
    run trace.swf --policy "$policy" --add-nodes n1:1
    (($(column end | xargs -n1 | sort -n | tail -n1) < 3700))
    run trace.swf --policy "$policy" --remove-nodes n2
    (($(column end | xargs -n1 | sort -n | tail -n1) >= 10800))
  done
}

test_added_nodes_join_their_models_partitions_and_switch() {
  site 'cpu|12|1000M||||' 'gpu|1|1000M|gres/gpu=2|||'
  run --site . --add-nodes a1:1
  [[ $(column nodelist) == 'a[1-3] g1' ]]
  grep -F 'added are a3' notices
  refused "there is no node 'a9'" simulate --site . --add-nodes a9:1
  refused 'expected NODE:COUNT' simulate --site . --add-nodes a1
  refused 'that leaves no node' simulate --site . --remove-nodes 'a[1-2],g1'
  refused 'the limit is' simulate --site . --add-nodes a1:2000000
}

test_slurm_keeps_an_outage_clear_and_the_others_drain_from_its_beginning() {
  trace 1 0:600:1 60:3000:1 4000:60:1
  run trace.swf --outage n1@3000+1h
  [[ $(column start) == '0 66'??' 9'??? && $(column state) == 'COMPLETED COMPLETED COMPLETED' ]]
  for policy in easy lsf tiers; do
    run trace.swf --policy "$policy" --outage n1@3000+1h
    [[ $(column start) == *' 6'??' 66'?? && $(column state) == 'COMPLETED COMPLETED COMPLETED' ]]
  done
  # Maui defers a job that no node can take, for an hour.
  run trace.swf --policy maui --outage n1@3000+1h
  [[ $(column start) == *' 6'??' 7620' ]]
  refused 'expected HOSTLIST@FROM+LENGTH' simulate trace.swf --outage n1+1h
}

test_a_comparison_says_how_its_machines_differ() {
  site 'cpu|4|1000M||||'
  "$fairwarp" sweep --site . --vary add-nodes=g1:2 --vary outage=none,a1@2026-03-02T00:30+1d --out grid >printed
  tr -s ' \n' ' ' <printed >words
  grep -F 'baseline: 3 nodes, 12 CPUs, 2 GPUs' words
  grep -F '+2 nodes, +8 CPUs, +4 GPUs, +16 GiB of memory, a1 out from 2026-03-02T00:30:00' words
}

test_rewrites_test_and_set_memory_and_features_and_reject() {
  site 'all|1|1000M||||' 'all|1|3000M||old||' 'all|1|5000M||||'
  run --site . --rewrite 'mem>4G: reject' --rewrite 'features=old: features=(new|newer)&new'
  [[ $(column state) == 'COMPLETED COMPLETED REJECTED' && $(column nodelist) == *' g1 ' ]]
  run --site . --rewrite 'memory_per_cpu<=1000M and features=none: memory*=7, partition=all' --rewrite 'job_id=3: mem=100'
  [[ $(column nodelist) == 'g1 '* ]]
  figure max_wait_s 0
  run --site . --policy maui --rewrite 'job_id=2: reject=yes'
  [[ $(column reason) == ' SubmitFilter ' ]]
  run --site . --policy easy --rewrite 'job_id=2: reject'
  grep -E 'Skipped +1 rejected' printed
}

test_energy_counts_idle_and_busy_nodes_under_every_policy() {
  trace 2 0:7200:1
  for policy in "${policies[@]}"; do
    run trace.swf --policy "$policy" --power 'idle=100, busy=0.4kW' --price 0.2 --carbon 500
    figure energy_kwh 1 && figure peak_power_kw 0.5 && figure energy_cost 0.2 && figure carbon_kg 0.5 || return
  done
  run trace.swf
  if grep -iE 'energy|kwh' printed out/summary.json; then return 1; fi
  refused "the nodes' power is not known" simulate trace.swf --price 0.2
  refused 'expected both idle and busy' simulate trace.swf --power idle=100
}

test_nodes_draw_nothing_during_an_outage_under_every_policy() {
  trace 4 0:10800:1
  for policy in "${policies[@]}"; do
    # Four nodes for three hours, less two of them for two.
    run trace.swf --policy "$policy" --power 'idle=1kW, busy=1kW' --outage 'n[3-4]@1800+2h'
    figure energy_kwh 8 || return
  done
}

test_energy_follows_the_cpus_and_gpus_that_a_job_holds() {
  site 'gpu|2|1000M|gres/gpu=1|||'
  # Two idle nodes, g1 with two idle GPUs, half of its CPUs, and one GPU.
  run --site . --power 'a1: idle=100, busy=300' --power 'gpu: idle=200, busy=600, gpu_idle=50, gpu_busy=350'
  figure energy_kwh 1
  refused 'nothing gives the power of g1' simulate --site . --power 'cpu: idle=1, busy=2'
}

test_recorded_energy_goes_before_the_rule() {
  site 'cpu|4|1000M|||a1|1800000' 'cpu|4|1000M|||a2|'
  run --site .
  figure energy_kwh 1
  run --site . --power 'idle=100, busy=200'
  figure energy_kwh 0.8
  sed -i 's/Raw$//; s/1800000/1.80M/' sacct.psv
  run --site .
  figure energy_kwh 1
}

test_a_table_of_prices_may_be_saved_in_many_ways() {
  site 'cpu|4|1000M||||'
  printf '%s\n' time,price 2026-03-02T00:00,0.1 2026-03-02T00:15,-0.5 >plain.csv
  printf '%s\r\n' 'Spot prices' '' 'Time;Price' '02/03/2026 00:15;-0,5' '02/03/2026 00:00;0,1' '13/03/2026 00:00;9' >saved.csv
  printf '%s\n' 'from,price' 00:15,-0.5 22:00,0.1 >daily.csv
  for table in plain saved daily; do
    run --site . --power 'idle=0, busy=1kW' --price $table.csv
    figure energy_cost -0.35
  done
  head -n 5 saved.csv >unclear.csv
  refused 'unclear.csv:4: ' simulate --site . --power 'idle=0, busy=1' --price unclear.csv
}

test_a_sleeping_node_saves_energy_and_delays_its_next_job() {
  trace 1 0:3600:1:7200 14400:3600:1:7200
  for policy in easy slurm; do
    run trace.swf --policy $policy --power 'idle=100, busy=400, off=10' --set SuspendTime=3600 --resume-time 15m
    [[ $(column start) == '0 15300' && $(column end) == '3600 18900' ]]
    figure energy_kwh 1.02 && figure node_resumes 1 && figure mean_wait_s 450 || return
  done
  run trace.swf --power 'idle=100, busy=400' --set SuspendTime=3600 --set SuspendExcNodes=n1
  figure energy_kwh 1.1 && figure node_resumes 0
}

test_a_cap_on_power_holds() {
  trace 4 0:3600:1 0:3600:1 0:3600:1 0:3600:1
  for policy in "${policies[@]}"; do
    run trace.swf --policy "$policy" --power 'idle=100, busy=400, off=10' --power-cap 1kW
    figure peak_power_kw 0.82
    (($(column end | xargs -n1 | sort -n | tail -n1) >= 7200))
  done
  refused 'that leaves no node on' simulate trace.swf --power 'idle=100, busy=400' --power-cap 399W
}

test_a_sweep_does_not_reuse_runs_of_other_prices() {
  trace 1 0:3600:1
  local price
  for price in 1 2; do
    printf 'time,price\n00:00,%s\n' $price >prices.csv
    "$fairwarp" sweep trace.swf --policy easy --power 'idle=0, busy=1kW' --price prices.csv --out grid --csv | grep ",energy_cost,$price,"
  done
}

# A long job and three short ones wait together in each round.
rounds() {
  local round jobs=()
  for round in {0..11}; do
    jobs+=("$((round * 40000)):3000:1" "$((round * 40000 + 1000)):9000:1")
    for _ in 1 2 3; do jobs+=("$((round * 40000 + 2000)):$((100 + round)):1"); done
  done
  trace 1 "${jobs[@]}"
  awk '/^;/ { print; next } { $12 = NR % 5; print }' trace.swf >users.swf
}

tune() { "$fairwarp" tune users.swf --policy easy --order 'wait + a * limit' --vary a=-1..1 --trials 28 --repeat 4 "$@"; }

test_tune_finds_the_coefficient_and_says_who_loses() {
  rounds
  tune --minimize 'mean_wait_s[time_limit<=10m]' --subject-to 'utilization>=0.99*today' --out tuned --json >advice
  grep -F '"recommends_change": true' advice
  grep -F '"time limit 1 to 24 h: from' advice
  grep -E '^order=wait \+ \(-[0-9.]+\) \* limit$' tuned/best.txt
  run users.swf --scenario tuned/best.txt --group 'time_limit<=10m'
  grep -E '^Group +time_limit<=10m: 36 jobs, with a mean wait of 18 min' printed
}

test_tune_keeps_to_a_constraint_and_advises_no_change_without_a_gain() {
  rounds
  tune --minimize mean_wait_s --subject-to 'mean_wait_s[time_limit>2h]<=today' --out tuned >advice
  grep -F 'Change nothing' advice
  [[ $(grep -v '^#' tuned/best.txt) == policy=easy ]]
}

test_tune_resumes_and_is_the_same_on_any_number_of_threads() {
  rounds
  tune --maximize utilization --out one --threads 1 --csv >whole
  tune --maximize utilization --out two --threads 3 --csv | cmp - whole
  rm -r two/runs/winner_* "$(find two/runs -name 'a=*' | sort | head -n 1)"
  tune --maximize utilization --out two --csv 2>notices | cmp - whole
  grep -F 'had finished' notices
  cmp one/comparison.csv two/comparison.csv
}

test_tune_goes_through_a_job_array_a_generation_at_a_time() {
  rounds
  mkdir bin
  cat >bin/sbatch <<'SCRIPT'
#!/bin/bash
for word; do [[ $word == --array=* ]] && tasks=${word#*=}; [[ $word == -* ]] && shift || break; done
for task in ${tasks//,/ }; do SLURM_ARRAY_TASK_ID=$task sh "$@" >&2 || exit; done
echo 7
SCRIPT
  printf '#!/bin/sh\n' >bin/squeue
  chmod +x bin/*
  local small=(--minimize mean_wait_s --vary 'load=1,1.1' --csv)
  tune() { "$fairwarp" tune users.swf --policy easy --trials 4 --repeat 2 "$@"; }
  tune "${small[@]}" --out here >whole
  for _ in 1 2 3; do
    PATH=$PWD/bin:$PATH tune "${small[@]}" --out there --submit 2>notices
    grep -F 'as job 7' notices
  done
  PATH=$PWD/bin:$PATH tune "${small[@]}" --out there --submit | cmp - whole
}

test_tune_gives_the_lines_for_slurm_conf() {
  rounds
  printf '%s\n' NodeName=n1 'PartitionName=p Nodes=n1 Default=YES' SchedulerParameters=bf_window=60,defer >slurm.conf
  "$fairwarp" tune users.swf --site slurm.conf --vary bf_window=100..200 --vary PriorityDecayHalfLife=1-0..2-0 \
    --vary qos.normal.MaxJobsPU=5..9 --minimize mean_wait_s --trials 2 --repeat 2 --out tuned --json >advice
  grep -E '"SchedulerParameters=defer,bf_window=[12][0-9]{2}"' advice
  grep -E '"PriorityDecayHalfLife=[12]-[0-9:]{8}"' advice
  grep -E 'sacctmgr modify qos where name=normal set MaxJobsPU=[5-9]"' advice
}

test_a_wrong_tuning_is_refused() {
  rounds
  local ask=(tune users.swf --policy easy)
  refused 'name the goal' "${ask[@]}" --vary load=1..2
  refused 'try mean_wait_s' "${ask[@]}" --vary load=1..2 --minimize mean_wait
  refused 'is no figure of some jobs' "${ask[@]}" --vary load=1..2 --maximize 'utilization[user=u1]'
  refused 'no job that ran meets' "${ask[@]}" --vary load=1..2 --minimize 'mean_wait_s[user=nobody]'
  refused 'with the lower first' "${ask[@]}" --vary load=2..1 --minimize mean_wait_s
  refused 'or 80%' "${ask[@]}" --vary load=1..2 --minimize mean_wait_s --subject-to 'utilization>=80'
  refused 'the jobs are submitted from' "${ask[@]}" --vary load=1..2 --minimize mean_wait_s --split 2030-01-01
}

test_a_sweep_has_the_flags_alone_as_its_baseline_and_fits_a_terminal() {
  rounds
  local long='(wait + limit) / limit * sqrt(nodes) + fairshare * 1000'
  for orders in "$long * 2,$long * 3,$long * 4" "$long,-limit,wait,limit,nodes,-wait"; do
    "$fairwarp" sweep users.swf --policy easy --vary "order=$orders" --repeat 2 --out grid >printed
    [[ $(sed -n 2p grid/runs.csv) == baseline,* ]]
    (($(sed 's/±/+/g' printed | wc -L) <= 100))
    grep -E '^#1 +order=\(wait' printed
  done
}

run_tests "$scratch"
