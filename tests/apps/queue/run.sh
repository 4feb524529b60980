#!/usr/bin/env bash
# Tests the Slurm scheduler through the queue commands. A test writes a small site in its folder, as
# Slurm's own tools would, and says what must become of its jobs. It is 3 March 2026, 10:00 UTC.
#
# usage: run.sh FAIRWARP SUITE     runs SUITE_test.sh
set -uo pipefail
fairwarp=$(realpath "$1")
root=$(realpath "$(dirname "$0")/../../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# captured VERSION [TIME [USER]]
captured() {
  echo "{\"slurm\": \"$1\", \"timezone\": \"UTC\", \"user\": \"${3:-u1}\",
         \"capture_begin\": \"2026-03-03T${2:-10:00:00}\"}" >capture.json
}

# site [LINE...]: Slurm 22.05 with no jobs. Unless lines define them, the nodes are n[1-4], with 8
# CPUs and 8000 MiB each, and the partition is p. With no weights, jobs go in the order of their ids.
site() {
  captured 22.05.8
  {
    printf '%s\n' SelectType=select/cons_tres SelectTypeParameters=CR_Core_Memory DefMemPerCPU=1 \
      PriorityType=priority/multifactor AccountingStorageEnforce=limits,qos \
      'NodeName=DEFAULT CPUs=8 RealMemory=8000'
    [[ $* == *NodeName=* ]] || echo 'NodeName=n[1-4]'
    printf '%s\n' "$@"
    [[ $* == *PartitionName=* ]] || echo 'PartitionName=p Nodes=ALL Default=YES'
  } >slurm.conf
  echo 'No jobs in the system' >scontrol-job.txt
  accounts ''
}

# accounts [COMMAND...]: u1 and u2 are in account a, and u3 in b, both under top. sacctmgr's commands
# follow.
accounts() {
  printf '%s\n' 'add account top' 'add account a,b parent=top' 'add user u1,u2 account=a' \
    'add user u3 account=b' "$@" >sacctmgr-commands.txt
}

# job ID [FIELD=VALUE...]: a pending job of u1, for one CPU and an hour. Fields are scontrol's.
job() {
  local -
  set +x
  local pair head='' body='' tail=''
  local -A fields=([JobName]=job [Account]=a [QOS]=normal [JobState]=PENDING [Priority]=1
    [TimeLimit]=01:00:00 [SubmitTime]=2026-03-03T09:00:00 [Partition]=p [NumNodes]=1 [NumCPUs]=1
    [OverSubscribe]=OK [Contiguous]=0 [UserId]=u1)
  for pair in "${@:2}"; do fields[${pair%%=*}]=${pair#*=}; done
  for pair in "${!fields[@]}"; do
    case $pair in
      Array*) head="ArrayJobId=${fields[ArrayJobId]:-$1} ArrayTaskId=${fields[ArrayTaskId]} " ;;
      HetJobId) head="HetJobId=${fields[$pair]} HetJobOffset=$(($1 - fields[$pair])) " ;;
      KillO*) tail+=" GresEnforceBind=No,$pair=${fields[$pair]}" ;;
      TresPer*) tail+=" $pair=${fields[$pair]}" ;;
      JobName | UserId) ;;
      *) body+=" $pair=${fields[$pair]}" ;;
    esac
  done
  echo "JobId=$1 ${head}JobName=${fields[JobName]} UserId=${fields[UserId]}(1)$body WorkDir=/$tail" \
    >>scontrol-job.txt
}

# running ID NODES CPUS END [FIELD=VALUE...]: it started at 09:00.
running() {
  job "$1" JobState=RUNNING NodeList="$2" NumCPUs="$3" TRES="cpu=$3" EndTime="2026-03-03T$4" \
    StartTime=2026-03-03T09:00:00 "${@:5}"
}

# wide ID NODES MINUTES [FIELD=VALUE...]: a pending job of whole nodes.
wide() {
  job "$1" NumNodes="$2-$2" NumCPUs="$2" TimeLimit="$3" OverSubscribe=NO "${@:4}"
}

# reservation NAME NODES BEGIN END [FIELD=VALUE...]
reservation() {
  echo "ReservationName=$1 StartTime=2026-03-03T$3 EndTime=2026-03-03T$4 Nodes=$2 ${*:5}" \
    >>scontrol-reservation.txt
}

# plan_is [OPTION...] <LINES: on both back ends, squeue --start gives these, by job id. Each is `ID
# now NODES`, or `ID REASON [START [NODES]]`, where a start today is only its time.
plan_is() {
  local backend
  cat >expected
  for backend in reference cpu; do
    "$fairwarp" squeue --start -h --site "${site:-.}" --backend "$backend" "$@" | awk '
      $5 == "R" { print $1, "now", $9; next }
      { sub(/^2026-03-03T/, "", $6); gsub(/[(),]/, "", $9)
        print $1, $9 ($6 == "N/A" ? "" : " " $6) ($8 == "(null)" ? "" : " " $8) }' |
      LC_ALL=C sort -n | diff expected -
  done
}

# says TEXT ARGUMENT...: the command succeeds, and TEXT is in its output or notices, however folded.
says() {
  "$fairwarp" "${@:2}" --site "${site:-.}" >output 2>&1
  has_text "$1"
}

# fails STATUS TEXT ARGUMENT...
fails() {
  local status=0
  "$fairwarp" "${@:3}" --site "${site:-.}" >output 2>&1 || status=$?
  has_text "$2"
  ((status == $1))
}

has_text() { tr -s '\n ' ' ' <output | grep -qF -- "$1" || ! cat output; }

# lands_on NODES SBATCH_OPTION...: a new job starts there at once.
lands_on() {
  says " on nodes $1 in partition" sbatch --test-only -t 10 "${@:2}"
  has_text 'to start at 2026-03-03T10:00:00'
}

# refuses TEXT SBATCH_OPTION...
refuses() { fails 1 "$1" sbatch --test-only "${@:2}"; }

# shellcheck source=/dev/null
. "$root/tests/apps/queue/$2_test.sh"
# shellcheck source=/dev/null
. "$root/tests/run_tests.sh"
run_tests "$scratch"
