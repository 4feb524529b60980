#!/usr/bin/env bash
# Generates sites, and uses them as a person would.
#
# usage: generate_test.sh FAIRWARP
set -uo pipefail
fairwarp=$(realpath "$1")
root=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

small=(--nodes 16 --users 9 --jobs 300 --days 1)

# over_history PROGRAM: runs awk over the rows of site/sacct.psv, with $c["Heading"] for a cell.
over_history() {
  awk -F '|' 'NR == 1 { for (i = 1; i <= NF; i++) c[$i] = i; next } '"$1" site/sacct.psv
}

# refused TEXT ARGUMENT...
refused() {
  local status=0
  "$fairwarp" generate "${@:2}" 2>stderr || status=$?
  ((status == 2))
  grep -qF -- "$1" stderr
}

test_every_job_of_every_preset_runs_and_nothing_draws_a_notice() {
  for preset in demo campus throughput national archer2 frontier aurora fugaku; do
    "$fairwarp" generate --preset "$preset" --nodes 20 --users 9 --jobs 100 --days 1 --offered-load 0.5 --out site
    "$fairwarp" simulate --site site --set bf_interval=1800 --out run 2>notices
    [[ ! -s notices ]]
    awk -F , 'NR > 1 && $6 != "" { ran++ } END { exit ran != 100 }' run/jobs.csv
  done
}

# shellcheck disable=SC2016 # These are programs for awk.
test_each_partition_has_the_load_asked_for() {
  "$fairwarp" generate --nodes 32 --jobs 4000 --days 3 --offered-load 0.7 --out site
  over_history '{ used[$c["Partition"]] += $c["ReqCPUS"] * $c["ElapsedRaw"] / 64 / 3 / 86400 }
    function off(load) { return load < 0.693 || load > 0.707 }
    END { exit off(used["cpu"] / 26) || off(used["bigmem"] / 2) || off(used["gpu"] / 4) }'
  over_history '$c["Submit"] < last || $c["Eligible"] < $c["Submit"] { exit 1 } { last = $c["Submit"] }'
}

# shellcheck disable=SC2016 # These are programs for awk.
test_the_history_has_every_kind_of_job() {
  "$fairwarp" generate --jobs 5000 --days 3 --out site
  for kind in '$c["JobID"] ~ /_/' '$c["ReqCPUS"] < 64' '$c["ReqNodes"] > 1' '$c["QOS"] == "long"' \
    '$c["QOS"] == "debug"' '$c["ReqTRES"] ~ /gpu=/' '$c["Eligible"] > $c["Submit"]'; do
    over_history "$kind { found = 1 } END { exit !found }"
  done
  # An array is known by the number of its first task.
  over_history 'split($c["JobID"], id, "_") == 2 && id[1] + id[2] != $c["JobIDRaw"] { exit 1 }'
}

test_the_queue_commands_read_it() {
  "$fairwarp" generate "${small[@]}" --out site
  "$fairwarp" sinfo -s -h --site site | awk '{ print $1, $4 }' |
    diff - <(printf '%s\n' 'cpu* 0/13/0/13' 'bigmem 0/1/0/1' 'gpu 0/2/0/2')
  "$fairwarp" sshare -a -P --site site >shares
  (($(grep -c '|u[0-9]|' shares) == 9))
  (($(awk -F '|' '$1 ~ /[dg][0-9]/ && $2 == "" { print $3 }' shares | sort -u | wc -l) > 1))
  "$fairwarp" sbatch --test-only --site site -p gpu --gres=gpu:2 2>&1 | grep 'on nodes gpu1 '
}

test_presets_have_the_published_nodes() {
  for expected in 'archer2 5276 584' 'frontier 9856' 'aurora 10624' 'fugaku 158976'; do
    "$fairwarp" generate --preset "${expected%% *}" --users 9 --jobs 500 --days 1 --out site
    [[ $("$fairwarp" sinfo --csv --site site | tail -n +2 | cut -d , -f 8 | xargs) == "${expected#* }" ]]
  done
}

test_a_site_follows_its_seed_and_says_that_it_is_synthetic() {
  for run in 1:a 1:b 2:c; do
    "$fairwarp" generate "${small[@]}" --seed "${run%:*}" --out "${run#*:}"
  done
  diff -r a b
  [[ $(<a/sacct.psv) != "$(<c/sacct.psv)" ]]
  for file in slurm.conf capture.json sacct.psv sacctmgr-assoc-wide.psv; do
    grep -q synthetic "a/$file"
  done
}

test_a_machine_too_small_for_every_kind_has_only_the_first() {
  "$fairwarp" generate --nodes 1 --users 1 --jobs 5 --days 1 --offered-load 0.5 --out site
  (($(grep -c ^PartitionName site/slurm.conf) == 1))
  "$fairwarp" simulate --site site --json | grep -F '"jobs": 5,'
}

test_refusals_leave_the_folder_as_it_was() {
  refused 'in partition cpu, ' --jobs 20 --days 365 --out out
  refused 'give at most 1048576' --preset national --nodes 1048577 --out out
  [[ ! -e out ]]
  mkdir real
  echo 'JobID|Submit' >real/sacct.psv
  refused 'real/sacct.psv is not a file that fairwarp wrote' "${small[@]}" --out real
  [[ $(ls -A real) == sacct.psv && $(<real/sacct.psv) == 'JobID|Submit' ]]
}

test_bench_site_gives_one_digest_on_both_back_ends() {
  for backend in reference cpu; do
    "$fairwarp" bench site --site "$root/data/sites/delftblue" --runs 2 --backend $backend --csv |
      awk -F , '{ print $1, $NF }' >$backend.digests
  done
  diff reference.digests cpu.digests
  [[ $(cut -d ' ' -f 1 cpu.digests | xargs) == 'pass priority backfill' ]]
}

test_the_scaling_script_runs_its_cases() {
  FAIRWARP=$fairwarp "$root/bench/scaling" --size 1000 --keep kept array wide deep priority >table
  (($(wc -l <table) == 9))
  grep -E '^array +1000 .* 1000 jobs' table
  (($("$fairwarp" sshare -a -P --site kept/wide-1000 | grep -c '|u[0-9]*|') == 1000))
}

test_the_search_for_cliffs_times_a_case_of_each_kind() {
  FAIRWARP=$fairwarp "$root/bench/cliffs" --nodes 200 --seed 1 'fcfs, national|singletons|^sinfo' >table
  (($(grep -cE ' [0-9]+ times$' table) == 6))
}

# shellcheck source=/dev/null
. "$root/tests/run_tests.sh"
run_tests "$scratch"
