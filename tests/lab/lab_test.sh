#!/usr/bin/env bash
# Captures a real Slurm controller, and sets fairwarp's answers beside the controller's own. Each
# test_* function runs in an empty folder, and fails at its first command that does.
#
# usage: lab_test.sh FAIRWARP
#   FAIRWARP_LAB_PORT      the first of eight TCP ports on 127.0.0.1 [24300]
#   FAIRWARP_REQUIRE_LAB   if set, the lack of Slurm or of root is a failure, not a skip
set -uo pipefail

# shellcheck source=tests/lab/common.sh
. "$(dirname "$0")/common.sh"

# Every name and text that is personal has `secret` in it, but for two users who are called as a
# partition and a node are.
readonly hostile_name=$'secret $(touch run) |x Partition=secret\nJobId=99 secret'

submit() {
  as "$1" sbatch --quiet --chdir="$lab/work" --output=/dev/null --time=60 --job-name=secret-job \
    --wrap='exec sleep 3600' "${@:2}"
}

has_record() { [[ -n $(sacct --allusers --noheader --jobs="$1") ]]; }
has_no_sweep() { [[ $(squeue --all --noheader --format=%j) != *fairwarp-* ]]; }
is_newer() { [[ $1 -nt $2 ]]; }

# With no decay usage is whole, so the two decimals that a capture has of it are exact.
start_cluster() {
  cat >"$scratch/extra.conf" <<CONF
# Looked after by secret-admin.
Licenses=solver:4
MinJobAge=3600
PriorityCalcPeriod=60
PriorityDecayHalfLife=0
PriorityMaxAge=1:00
PriorityUsageResetPeriod=NONE
PriorityWeightAge=1000
PriorityWeightFairshare=100000
PriorityWeightJobSize=500
PriorityWeightQOS=2000
SchedulerParameters=bf_interval=1
PartitionName=batch Nodes=n[1-2] Default=YES MaxTime=1-0
Include $scratch/partitions.conf
CONF
  echo 'PartitionName=owned Nodes=n3 Hidden=YES AllowAccounts=secret_b' >"$scratch/partitions.conf"
  "$slurm_lab" up "$lab" --port "${FAIRWARP_LAB_PORT:-24300}" --conf "$scratch/extra.conf" \
    --nodes 2:4:8000 --nodes 2:4:8000:2 --user secret1 --user secret_2 --user batch --user n1
}

fill_cluster() {
  sacctmgr --immediate --quiet <<'COMMANDS' >/dev/null
add qos high Priority=10 MaxJobsPerUser=5 MaxTRESPerUser=cpu=7 Flags=DenyOnLimit
add account secret_b Fairshare=3
add account secretz,secret-a Fairshare=2
add account secret_sub Parent=secretz
add user secret1,batch Account=secret_b QOS=normal,high
add user secret_2,n1 Account=secret_sub
add user n1 Account=secret-a Partition=batch
exit
COMMANDS
  submit secret1 --nodes=2 --exclusive --licenses=solver:2 --comment='a secret=1' --mail-type=END \
    --mail-user=secret@localhost
  submit batch --partition=owned --gres=gpu:1 --job-name="$hostile_name"
  eventually has_jobs RUNNING 2
  submit secret_2 --array="$(seq -s, 1 2 99),500%2"
  submit secret1 --qos=high --ntasks=6 --nice=50
  submit n1 --account=secret-a --dependency=singleton --job-name=secret-other
  submit n1 --account=secret_sub --hold
  submit batch --time=5
  as batch scancel 7
  scontrol create reservation ReservationName=secret-course StartTime=now+2days Duration=60 \
    Nodes=n1 Users=secret1,n1 >/dev/null
  scontrol update NodeName=n4 State=DRAIN Reason='secret1 broke it'
  eventually has_record 7
  restart_controller
}

# A controller runs a priority pass as it starts, and the next is an hour away. So the jobs that run
# have usage, and no figure moves while the tests compare them.
restart_controller() {
  sleep 2
  "$slurm_lab" down "$lab" slurmctld
  touch "$scratch/restarted"
  "$slurm_lab" up "$lab"
  eventually is_newer "$lab/state/priority_last_decay_ran" "$scratch/restarted"
}

# agrees SITE COMMAND...
agrees() {
  "${@:2}" >expected
  "$fairwarp" "${@:2}" --site "$1" >computed
  diff expected computed
}

test_root_captures_the_whole_cluster() {
  SLURM_TIME_FORMAT=relative SPRIO_FORMAT=%i TZ=Asia/Kolkata \
    "$fairwarp" capture site --history 2 2>notices
  [[ ! -s notices && ! -e run && ! -e $lab/work/run ]]
  has site/capture.json "\"slurm\": \"$(scontrol --version)\""
  has site/capture.json '"timezone": "Asia/Kolkata"'
  has site/capture.json '"last_priority_calculation": [0-9]{10},'
  has site/slurm.conf '^PartitionName=owned .*AllowAccounts=secret_b'
  lacks site 'Pass ?='
  has site/gres.conf 'Name=gpu'
  (($(wc -l <site/scontrol-job.txt) == 7))
  has site/scontrol-job.txt '^JobId=2 ' Partition=owned 'Nodes=n3 CPU_IDs=0 ' 'StartTime=\S+\+0530 '
  has site/scontrol-job.txt 'ArrayTaskId=1,3,5,\S+,97,99,500%2 '
  has site/scontrol-reservation.txt ReservationName=secret-course
  has site/scontrol-license.txt 'LicenseName=solver Total=4 Used=2'
  has site/sacctmgr-assoc-wide.psv '\|secret-a\|n1\|batch\|'
  has site/sacctmgr-qos.psv '^high\|10\|'
  has site/sacctmgr-event.psv '\|n4\|' '\+0530\|' 'secret1 broke it'
  has site/sacctmgr-reservation.psv '^Name\|'
  has site/sdiag.txt '^Backfilling stats'
  lacks site/sdiag.txt 'Remote Procedure'
  has site/sacct.psv '^7\|' CANCELLED '\+0530\|'
  (($(grep -c '^1|\|^JobID|' site/sacct.psv) == 2))
  [[ $(awk -F'|' '{ print NF }' site/sacct.psv | sort -u) == 31 ]]
}

test_an_ordinary_user_captures_the_same() {
  "$fairwarp" capture by-root --history 1
  as n1 "$fairwarp" capture site --history 1
  has site/capture.json '"user": "n1"'
  lacks site/capture.json last_priority_calculation
  local file
  for file in slurm.conf sshare.psv sacctmgr-assoc-wide.psv scontrol-partition.txt; do
    diff "by-root/$file" "site/$file"
  done
  has site/scontrol-job.txt '^JobId=2 ' Partition=owned
  has site/sacct.psv '^1\|1\|secret-job\|secret1\|'
}

test_no_name_survives_anonymizing() {
  "$fairwarp" capture site --history 1
  as batch "$fairwarp" capture site-of-user --history 1 --anonymize
  "$fairwarp" capture site --history 1 --anonymize
  lacks . 'secret|labusers|localhost|/tmp/|\b6000[0-4]\b|User(Id|Name)=(batch|n1)\b'
  has site-of-user/capture.json '"user": "person1"'
  has site/slurm.conf '^PartitionName=owned Nodes=n3 Hidden=YES AllowAccounts=account3$'
  has site/scontrol-job.txt '^JobId=2 ' 'UserId=person1\(' Account=account3 Partition=owned
  has site/scontrol-reservation.txt 'Nodes=n1 ' 'Users=user3,person2 '
  has site/sacctmgr-assoc-wide.psv '\|account1\|person2\|batch\|'
}

test_a_capture_gives_the_answers_of_the_controller() {
  "$fairwarp" capture site
  agrees site sinfo -s -a
  agrees site sshare -a -l
  # As on a login node that has no copy of the controller's files.
  rm site/*.conf
  agrees site sinfo -s -a
  agrees site sshare -a -l
}

test_sprio_gives_the_priorities_of_the_controller() {
  "$fairwarp" capture site
  local flag last_pass
  last_pass=$(sed -En 's/.*"last_priority_calculation": ([0-9]+).*/\1/p' site/capture.json)
  for flag in -l -n -w; do
    sprio "$flag" | diff - <("$fairwarp" sprio "$flag" --site site --now "$last_pass")
  done
  flag='--format=<%5i %.3r|%.12y|%Y|%a|%.4F|%N'
  sprio "$flag" | diff - <("$fairwarp" sprio "$flag" --site site --now "$last_pass")
  as n1 "$fairwarp" sprio --compare >verdict
  has verdict '^3 of 3 priorities agree'
}

is_planned() { [[ $(squeue --noheader --jobs="$1" --format=%S) != N/A ]]; }

test_squeue_gives_the_reasons_and_plans_of_the_controller() {
  eventually is_planned 5
  "$fairwarp" capture site
  # For an array Slurm shows the plan of the last task that it keeps nodes for, not of the first.
  agrees site squeue --start --jobs=4,5,6
  agrees site squeue --jobs=1,5,6 --states=PD '--format=%i|%.3j|%a|%q|%T|%.5l|%L|%D|%C|%y|%r|%Y|%V|%e'
  squeue --start --noheader --jobs=3 | grep -F '(Resources)'
  "$fairwarp" squeue --start --jobs=3 --site site | grep -F '(Resources)'
}

# answers_alike USER SBATCH_OPTION...: both accept the job, or both refuse it in the same words.
answers_alike() {
  local options=(--test-only --time=10 --wrap=true "${@:2}")
  local verdict='s/.*(failure|failed): (.*)/\2/p; s/.* (to start at|would be accepted).*/accepted/p'
  diff <(as "$1" sbatch "${options[@]}" 2>&1 | sed -En "$verdict") \
    <("$fairwarp" sbatch --site site --uid "$1" "${options[@]}" 2>&1 | sed -En "$verdict")
}

test_sbatch_refuses_what_the_controller_refuses() {
  "$fairwarp" capture site
  local line
  while read -ra line; do answers_alike "${line[@]}"; done <<'CASES'
secret1 --ntasks=8
secret1 --nodes=2 --ntasks-per-node=2 --ntasks=5
secret1 --mem=9G
secret1 --partition=other
secret1 --account=secret_sub
secret1 --partition=owned --gres=gpu:2
secret1 --partition=owned --gres=gpu:3
secret1 --partition=owned --gres=gpu:a100:1
secret1 --licenses=solver:5
secret1 --constraint=big
secret1 --qos=high --ntasks=7
secret1 --qos=high --ntasks=8
batch --reservation=secret-course
root --reservation=secret-course
n1 --qos=high
n1 --account=secret_sub --partition=owned
CASES
}

# Slurm's own --test-only refuses this job, so only a submission shows what becomes of it.
test_sbatch_lets_a_job_wait_that_is_larger_than_its_partition() {
  "$fairwarp" capture site
  local options=(--time=10 --wrap=true --ntasks=9) job reason
  job=$(as secret1 sbatch --parsable "${options[@]}")
  reason=$(squeue --noheader --jobs="$job" --format=%r)
  scancel "$job"
  [[ $reason == PartitionConfig ]]
  "$fairwarp" sbatch --site site --uid secret1 --test-only "${options[@]}" | grep "^$reason: "
}

test_anonymizing_changes_no_figure() {
  "$fairwarp" capture site
  "$fairwarp" capture anonymous --anonymize
  agrees anonymous sinfo -s -a
  # sshare lists names in byte order, which is not the order that is kept.
  local site
  for site in site anonymous; do
    "$fairwarp" sshare -a -l -P --site "$site" | cut -d'|' -f3- | sort >"$site.shares"
  done
  diff site.shares anonymous.shares
}

test_without_a_site_the_live_cluster_is_read() {
  mkdir temporary
  TMPDIR=$PWD/temporary "$fairwarp" sshare -a -l >computed
  sshare -a -l | diff - computed
  rmdir temporary
}

# It comes late, since its jobs add to the history.
test_y_a_sweep_runs_as_a_job_array_and_is_gathered() {
  # shellcheck disable=SC2016 # No shell may expand it.
  local scenario='a b;$(touch run).txt' status=0 job
  "$fairwarp" generate --swf --nodes 8 --users 4 --jobs 50 --days 1 --out .
  echo 'estimates=exact' >"$scenario"
  local sweep=("$fairwarp" sweep workload.swf --policy easy --scenario "$scenario" --csv
    --vary 'order=wait,(wait > 60) * -limit')
  local submit=(as batch env SBATCH_PARTITION=owned SBATCH_TIMELIMIT=5 SBATCH_MEM_PER_NODE=100
    "${sweep[@]}" --submit --out 'the array')

  scontrol update PartitionName=owned State=DOWN
  "${submit[@]}" 2>notices
  job=$(sed -n 's/.*submitted 5 runs as job \([0-9]*\);.*/\1/p' notices)
  "${submit[@]}" 2>notices || status=$?
  ((status == 1))
  has notices "0 of 5 runs have finished, and job $job is still in the queue"

  scancel "${job}_2"
  scontrol update PartitionName=owned State=UP
  eventually has_no_sweep
  "${submit[@]}" 2>notices
  has notices 'submitted 1 runs'
  eventually has_no_sweep
  "${submit[@]}" >gathered
  "${sweep[@]}" --out local | diff - gathered
  [[ -s 'the array/report.html' && -z $(find . -name run) ]]
}

# Tests run in the order of their names. This one must be last, because it changes the cluster.
test_z_private_data_leaves_a_user_only_their_own_rows() {
  echo PrivateData=accounts,jobs,reservations,usage,users |
    tee -a "$lab/etc/slurm.conf" >>"$lab/etc/slurmdbd.conf"
  "$slurm_lab" down "$lab" slurmctld slurmdbd
  "$slurm_lab" up "$lab"
  as secret1 "$fairwarp" capture site --history 1
  has site/scontrol-config.txt '^PrivateData += .*jobs'
  has site/scontrol-job.txt '^JobId=4 '
  lacks site secret_2
  as secret1 sshare -a | grep secret1 >expected
  "$fairwarp" sshare -a --site site 2>notices | grep secret1 | diff expected -
  has notices PrivateData
}

set -e
start_cluster
eval "$("$slurm_lab" env "$lab")"
fill_cluster
set +e

run_tests "$scratch"
