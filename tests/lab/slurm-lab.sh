#!/usr/bin/env bash
# A private, disposable Slurm cluster: munged, MariaDB, slurmdbd, slurmctld and a slurmd for each
# fake node. All state is under one folder, and every daemon listens on 127.0.0.1 only. Jobs are
# real processes with no isolation. It needs root, and `scripts/install-packages lab`.
set -euo pipefail

usage() {
  cat <<'USAGE'
usage: slurm-lab.sh up DIR [options]       create the lab if new, start whatever is not running
       slurm-lab.sh down DIR [DAEMON...]   stop the lab, or only the named daemons
       slurm-lab.sh env DIR                print the exports that clients need, for eval

Options of `up` that apply when DIR is created:
  --nodes COUNT:CPUS:MEM_MB[:GPUS]  add a group of fake nodes, repeatable (default 4:8:16000)
  --user NAME      add a user who exists only inside the lab, repeatable
  --port P         first TCP port; the lab uses P..P+3 and one more per node (default 17000)
  --prefix DIR     run the Slurm that build-slurm put there, and not Debian's 22.05
  --conf FILE      slurm.conf lines; each replaces the default with the same key
  --one-slurmd     one slurmd answers for all nodes, so that there can be thousands. They can be
                   allocated but cannot run jobs. Never reconfigure such a lab

Other options of `up`:
  --database-only  stop after slurmdbd, to load accounts before slurmctld first starts
USAGE
  exit 2
}

die() { echo "slurm-lab: $*" >&2; exit 1; }

readonly first_uid=60000

# Users and the host name come from nss_wrapper, so the machine's own files stay as they are.
write_identities() {
  local user uid=$first_uid
  cp /etc/passwd "$dir/etc/passwd"
  cp /etc/group "$dir/etc/group"
  echo "labusers:x:$first_uid:" >>"$dir/etc/group"
  for user in "${users[@]}"; do
    echo "$user:x:$((++uid)):$first_uid::$dir/work:/bin/sh"
  done >>"$dir/etc/passwd"
  echo "127.0.0.1 localhost" >"$dir/etc/hosts"

  cat >"$dir/etc/env" <<CONF
export SLURM_CONF=$dir/etc/slurm.conf
export LD_PRELOAD=libnss_wrapper.so
export NSS_WRAPPER_PASSWD=$dir/etc/passwd
export NSS_WRAPPER_GROUP=$dir/etc/group
export NSS_WRAPPER_HOSTS=$dir/etc/hosts
export NSS_WRAPPER_HOSTNAME=localhost
export TZ=UTC
CONF
  if [[ -n $prefix ]]; then
    echo "export PATH=$prefix/bin:$prefix/sbin:\$PATH" >>"$dir/etc/env"
    echo CgroupPlugin=disabled >"$dir/etc/cgroup.conf"
  fi
}

write_database_config() {
  local password
  password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  (
    umask 077
    head -c 128 /dev/urandom >"$dir/etc/munge.key"
    cat >"$dir/etc/init.sql" <<CONF
CREATE USER IF NOT EXISTS 'slurm'@'127.0.0.1' IDENTIFIED BY '$password';
GRANT ALL ON slurm_acct_db.* TO 'slurm'@'127.0.0.1';
CONF
    cat >"$dir/etc/slurmdbd.conf" <<CONF
AuthType=auth/munge
AuthInfo=socket=$dir/run/munge.socket
CommunicationParameters=NoInAddrAny
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort=$((port + 1))
SlurmUser=root
PidFile=$dir/run/slurmdbd.own-pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort=$port
StorageUser=slurm
StoragePass=$password
CONF
  )
  cat >"$dir/etc/my.cnf" <<CONF
[mysqld]
user=root
datadir=$dir/db
tmpdir=$dir/run
socket=$dir/run/mariadb.socket
pid-file=$dir/run/mariadb.own-pid
bind-address=127.0.0.1
port=$port
skip-name-resolve
innodb_buffer_pool_size=256M
innodb_log_file_size=32M
innodb_lock_wait_timeout=900
innodb_flush_log_at_trx_commit=0
innodb_flush_method=nosync
innodb_file_per_table=0
innodb_use_native_aio=0
sync_frm=0
CONF
}

default_slurm_conf() {
  cat <<CONF
ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$((port + 2))
SlurmdPort=$((port + 3))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$dir/run/munge.socket
StateSaveLocation=$dir/state
SlurmctldPidFile=$dir/run/slurmctld.own-pid
SlurmdPidFile=$dir/run/slurmd-%n.own-pid
SlurmdSpoolDir=$dir/spool/%n
SlurmdParameters=config_overrides
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
ReturnToService=2
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=$((port + 1))
AccountingStoragePass=$dir/run/munge.socket
AccountingStorageTRES=gres/gpu
AccountingStorageEnforce=associations,limits,qos
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=1000
SchedulerType=sched/backfill
PriorityType=priority/multifactor
PriorityCalcPeriod=1
PartitionName=batch Nodes=ALL Default=YES MaxTime=7-00:00:00
CONF
}

# Prints the node lines of slurm.conf; writes gres.conf and the list of slurmd names.
node_lines() {
  local group count cpus memory gpus first=1 last line i
  : >"$dir/etc/gres.conf"
  for group in "${node_groups[@]}"; do
    IFS=: read -r count cpus memory gpus <<<"$group"
    last=$((first + count - 1))
    line="NodeName=n[$first-$last] NodeHostname=localhost NodeAddr=127.0.0.1"
    line+=" Sockets=1 CoresPerSocket=$cpus ThreadsPerCore=1 RealMemory=$memory"
    ((one_slurmd)) || line+=" Port=[$((port + 3 + first))-$((port + 3 + last))]"
    if ((${gpus:-0} > 0)); then
      line+=" Gres=gpu:$gpus"
      for ((i = 0; i < gpus; i++)); do touch "$dir/dev/gpu$i"; done
      echo "NodeName=n[$first-$last] Name=gpu File=$dir/dev/gpu[0-$((gpus - 1))]" \
        >>"$dir/etc/gres.conf"
    fi
    echo "$line"
    first=$((last + 1))
  done
  if ((one_slurmd)); then
    printf '%s\n' SlurmdTimeout=0 TreeWidth=65533
    last=1
  fi
  seq -f 'n%.0f' "$last" >"$dir/etc/slurmd-names"
}

# Slurm decides what it is from its program name, so Debian's suffixes must go.
link_daemons() {
  local daemon
  for daemon in slurmctld slurmd slurmstepd; do
    if [[ -n $prefix ]]; then
      ln -s "$prefix/sbin/$daemon" "$dir/bin/$daemon"
    else
      ln -s "/usr/sbin/$daemon-wlm" "$dir/bin/$daemon"
    fi
  done
}

create_lab() {
  [[ -z $(ls -A "$dir" 2>/dev/null) ]] || die "$dir is not empty and is not a lab"
  mkdir -p "$dir"/{bin,etc,run,log,state,spool,dev,work}
  chmod 1777 "$dir/work"
  link_daemons
  write_identities
  write_database_config
  {
    node_lines
    default_slurm_conf | grep -ivf <(sed -nE 's/^(\w+=).*/^\1/p' "$extra_conf")
    cat "$extra_conf"
  } >"$dir/etc/slurm.conf"
  mariadb-install-db --defaults-file="$dir/etc/my.cnf" --skip-test-db --skip-name-resolve \
    >"$dir/log/mariadb-install.log" 2>&1 || die "see $dir/log/mariadb-install.log"
  touch "$dir/etc/created"
}

# A pid file holds the pid and its start time, so a recycled pid is never signalled.
start_time_of() {
  local stat
  read -ra stat 2>/dev/null <"/proc/$1/stat" && [[ ${stat[2]} != Z ]] && echo "${stat[21]}"
}

is_running() {
  local pid started
  [[ -f $dir/run/$1.pid ]] && read -r pid started <"$dir/run/$1.pid" &&
    [[ -n $started && $(start_time_of "$pid") == "$started" ]]
}

start() {
  local name=$1
  shift
  is_running "$name" && return
  (cd "$dir/log" && exec setsid "$@" </dev/null >>"$name.log" 2>&1) &
  echo "$! $(start_time_of $!)" >"$dir/run/$name.pid"
}

stop() {
  local name pid i
  for name; do
    if is_running "$name"; then
      read -r pid _ <"$dir/run/$name.pid"
      kill "$pid"
    fi
  done
  for name; do
    for ((i = 0; i < 600; i++)); do
      is_running "$name" || break
      sleep 0.1
    done
    if is_running "$name"; then
      read -r pid _ <"$dir/run/$name.pid"
      kill -KILL "$pid"
    fi
    rm -f "$dir/run/$name.pid"
  done
}

wait_for() {
  local name=$1 deadline=$((SECONDS + 180))
  shift
  until "$@" >/dev/null 2>&1; do
    is_running "$name" || die "$name exited: $(tail -n 3 "$dir/log/$name.log")"
    ((SECONDS < deadline)) || die "$name is not ready, see $dir/log/$name.log"
    sleep 0.3
  done
}

is_listening() { ss -Hltnp | grep "pid=$(cut -d' ' -f1 "$dir/run/$1.pid"),"; }
nodes_registered() { local s; s=$(sinfo -h -o %t) && ! grep -E 'unk|\*' <<<"$s"; }

cmd_up() {
  local node_groups=() users=() port=17000 extra_conf=/dev/null one_slurmd=0 database_only=0 node
  local prefix=
  while (($#)); do
    case $1 in
      --nodes)
        [[ ${2:-} =~ ^[1-9][0-9]*(:[0-9]+){2,3}$ ]] || usage
        node_groups+=("$2"); shift ;;
      --user) [[ ${2:-} =~ ^[a-z][a-z0-9_-]*$ ]] || usage; users+=("$2"); shift ;;
      --port) [[ ${2:-} =~ ^[0-9]+$ ]] || usage; port=$2; shift ;;
      --conf) [[ -r ${2:-} ]] || usage; extra_conf=$2; shift ;;
      --prefix) [[ -x ${2:-}/sbin/slurmctld ]] || usage; prefix=$(realpath "$2"); shift ;;
      --one-slurmd) one_slurmd=1 ;;
      --database-only) database_only=1 ;;
      *) usage ;;
    esac
    shift
  done
  ((${#node_groups[@]})) || node_groups=(4:8:16000)
  [[ -e $dir/etc/created ]] || create_lab

  start munged munged --foreground --force --key-file="$dir/etc/munge.key" \
    --origin=127.0.0.1 --socket="$dir/run/munge.socket" \
    --pid-file="$dir/run/munged.own-pid" --seed-file="$dir/run/munged.seed"
  start mariadb mariadbd --defaults-file="$dir/etc/my.cnf" --init-file="$dir/etc/init.sql"
  wait_for munged munge --no-input --socket="$dir/run/munge.socket"
  wait_for mariadb mariadb --no-defaults --socket="$dir/run/mariadb.socket" -e 'SELECT 1'

  # shellcheck source=/dev/null
  source "$dir/etc/env"
  start slurmdbd slurmdbd -D
  wait_for slurmdbd is_listening slurmdbd
  [[ -n $(sacctmgr -nP show cluster) ]] || sacctmgr -i add cluster lab >/dev/null
  ((!database_only)) || return 0

  start slurmctld "$dir/bin/slurmctld" -D
  wait_for slurmctld is_listening slurmctld
  while read -r node; do
    start "slurmd-$node" "$dir/bin/slurmd" -D -N "$node" -d "$dir/bin/slurmstepd"
  done <"$dir/etc/slurmd-names"
  wait_for slurmctld nodes_registered
}

# Job steps outlive their slurmd, so jobs that have started are cancelled first.
cancel_started_jobs() (
  # shellcheck source=/dev/null
  source "$dir/etc/env"
  for partition in $(sinfo -ah -o %R); do
    scontrol update PartitionName="$partition" State=DOWN
  done
  squeue -ah -t R,S,CF -o %A | xargs -r scancel
  for ((i = 0; i < 60; i++)); do
    [[ -n $(squeue -ah -t R,S,CF,CG -o %A) ]] || break
    sleep 1
  done
)

cmd_down() {
  local slurmds
  if (($#)); then
    stop "$@"
    return
  fi
  if is_running slurmctld; then cancel_started_jobs || true; fi
  mapfile -t slurmds < <(sed 's/^/slurmd-/' "$dir/etc/slurmd-names")
  stop "${slurmds[@]}" slurmctld
  stop slurmdbd
  stop mariadb munged
}

main() {
  local command=${1:-}
  PATH=$PATH:/usr/sbin
  umask 022
  case $command in
    up | down) ((EUID == 0)) || die "$command must be run as root" ;;
    env) ;;
    *) usage ;;
  esac
  (($# >= 2)) || usage
  dir=$(realpath -m -- "$2")
  shift 2
  [[ $dir =~ ^[A-Za-z0-9_./-]{1,70}$ ]] || die "DIR must be a short path of plain characters"
  [[ $command == up || -e $dir/etc/env ]] || die "$dir is not a lab"
  case $command in
    up) cmd_up "$@" ;;
    down) cmd_down "$@" ;;
    env) cat "$dir/etc/env" ;;
  esac
}

main "$@"
