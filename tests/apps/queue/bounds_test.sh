# shellcheck shell=bash disable=SC2034,SC2154 # run.sh reads site, and sets root.
# Input past a limit of docs/limits.md is refused within 1 GiB, and ordinary input runs there.

# A sanitizer reserves terabytes of addresses.
[[ -n ${FAIRWARP_SANITIZER:-} ]] || ulimit -v $((1 << 20))

readonly history_header='JobID|User|State|Submit|Elapsed|Timelimit|NCPUS'

# swf SUBMIT RUN_TIME
swf() { echo "1 $1 -1 $2 1 -1 -1 1 $2 -1 1 1 1 -1 -1 -1 -1 -1"; }

# events SUBMIT [OPTION...]
events() { echo "-dt $1 -e submit_batch_job | -sim-walltime 1 --uid=u1 -t 30 -n 1 ${*:2} job"; }

# The files of data/sites/NAME, in the folder NAME.
example() { cp -r "$root/data/sites/$1" . && site=$1; }

# bomb FILE LINE [DROPPED]: adds 2 GB of that line to a gzipped file, without those characters.
bomb() {
  local -
  set +x +o pipefail
  yes -- "$2" | head -n $((2000000 / (${#2} + 1))) | tr -d "${3:-}" | gzip -9 >member
  for _ in 1 2 3 4 5; do cat member member member member >members && mv members member; done
  cat member >>"$1"
}

test_host_lists_in_every_schedulers_files() {
  swf 0 10 >one.swf
  mkdir slurm lsf maui tiers
  echo 'FSDEPTH 7' >maui/maui.cfg
  local long
  long=$(printf 'n%.0s' {1..300})
  for list in 'n[1-999999999999]' 'a[1-9999]b[1-9999]' 'n[1-16000000],m[1-16000000]' "${long}[1-999999]"; do
    echo "NodeName=$list" >slurm/slurm.conf
    printf '%s\n' 'Begin Host' 'HOST_NAME MXJ' "$list 4" 'End Host' >lsf/lsb.hosts
    echo "$list np=8" >maui/nodes
    printf '[[workers]]\nnames = "%s"\n' "$list" >tiers/tiers.toml
    for site in slurm lsf maui tiers; do
      fails 2 'than the limit of' simulate one.swf
    done
  done
  site=$root/data/sites/delftblue fails 2 'limit of 1048576 nodes' sbatch --test-only -w 'n[1-9999999]'
}

test_includes() {
  site 'Include slurm.conf'
  fails 2 'includes itself' sinfo -s
  site 'Include c1'
  for i in {1..30}; do printf 'Include c%s\n' $((i + 1)) $((i + 1)) >"c$i"; done
  echo MaxJobCount=1 >c31
  fails 2 'limit of 10000 in all' sinfo -s
  printf '%50000s' '' | tr ' ' '\n' >c31
  fails 2 'limit of 2000000 lines' sinfo -s
  for i in {1..101}; do echo "Include c$((i + 1))" >"c$i"; done
  fails 2 'or 100 deep' sinfo -s
}

test_lsf_groups_that_share_groups_are_walked_once() {
  example gsi
  {
    printf '%s\n' 'Begin HostGroup' 'GROUP_NAME GROUP_MEMBER' 'g0 (lx2)'
    for i in {1..60}; do echo "g$i (g$((i - 1)) g$((i - 1)))"; done
    echo 'End HostGroup'
  } >>gsi/lsb.hosts
  sed -i 's/^PRIORITY .*/&\nHOSTS = g60/' gsi/lsb.queues
  says 'The report is' simulate --out out
  [[ $(cut -d , -f 10 out/jobs.csv | sort -u | xargs) == 'lx2 nodelist' ]]
}

test_times() {
  site
  swf 253402300799 10 >late
  fails 2 'limit of 4294967295' simulate late
  swf 0 1000000000000000 >long
  fails 2 'limit of 4294967295' simulate long
  printf '%s\n' "$history_header" '1|u1|COMPLETED|9999-01-01T00:00:00|1:00:00|2:00:00|1' >late
  fails 2 'before 2106' simulate late
  events 253402300799 >late
  fails 2 '136 years' simulate late
  swf 0 2000000 >month
  fails 2 'failures, and the limit is' simulate month --failures 2s,1s
  example gsi
  sed -i '1s/ 1772438470 / 253402300799 /' gsi/lsb.acct
  fails 2 'to 4294967294' simulate
  example atlas
  sed -i '1s/ctime=[0-9]*/ctime=253402300799/' atlas/accounting.log
  fails 2 'to 4294967294' simulate
}

test_tree_depth() {
  site
  chain() {
    awk -v levels="$1" 'BEGIN { print "Account|User|ParentName|Share\nroot|||1\na1||root|1"
      for (i = 2; i <= levels; ++i) print "a" i "||a" i - 1 "|1" }' >sacctmgr-assoc-wide.psv
  }
  chain 1000
  says a1000 sshare -a -P
  chain 1001
  fails 2 'limit of 1000 levels' sshare
}

test_arrays() {
  site
  fails 2 'to 4000000' sbatch --test-only --array 0-999999999999
  events 0 --array=0-999999999999 >array
  fails 2 'to 4000000' simulate array
}

# These fill hundreds of megabytes first, which shows nothing without the ulimit.
if [[ -z ${FAIRWARP_SANITIZER:-} ]]; then
  test_gzip_bombs() {
    site
    bomb long.gz xxxxxxx '\n'
    fails 2 'limit of' simulate long.gz
    swf 0 10 | gzip >blank.gz
    bomb blank.gz '       '
    bomb rows.gz "$(swf 0 10)"
    echo "$history_header" | gzip >history.gz
    bomb history.gz '1|u1|COMPLETED|2026-01-01T00:00:00|1:00:00|2:00:00|1'
    bomb events.gz "$(events 0)"
    for file in blank rows history events; do fails 2 'limit of 150 times its size' simulate $file.gz; done
  }

  # rows FILE HEADER ROW: makes FILE a pipe of endless rows, in which & is the row's number.
  rows() {
    rm -f "$1" && mkfifo "$1"
    { echo "$2" && seq inf | sed "s#.*#$3#"; } >"$1" &
  }

  test_endless_rows() {
    ulimit -v $((1 << 19))
    site
    rows trace '; MaxProcs: 1' '& & -1 1 1 -1 -1 1 1 -1 1 1 1 -1 -1 -1 -1 -1'
    rows history "$history_header" '&|u&|COMPLETED|2026-01-01T00:00:00|1:00:00|2:00:00|1'
    rows events '' "$(events '&')"
    for file in trace history events; do fails 2 "$file is over the limit of 1" simulate $file; done
  }

  test_counts_that_a_few_lines_reach() {
    site
    for _ in {1..26}; do events 0 --array=0-4000000; done >arrays
    fails 2 'limit of 100000000 records' simulate arrays
    accounts "add user $(seq -s , 2000) account=$(seq -s , 2000)"
    fails 2 'limit of 2097152 associations' sshare
    example atlas
    rm atlas/maui.cfg
    bomb atlas/maui.cfg 'FSDEPTH 7'
    fails 2 'MiB in memory' simulate
  }

  test_running_out_of_memory_says_so() {
    swf 0 10 >one.swf
    ulimit -v 200000
    site 'NodeName=n[1-1000000]'
    fails 1 'out of memory' simulate one.swf --out out
    [[ ! -e out ]]
  }
fi

test_sweeps() {
  site
  swf 0 10 >one.swf
  local values
  values=$(seq -s , 1000)
  fails 2 '1000000000 runs, and the limit is 10000' sweep one.swf --out out \
    --vary "seed=$values" --vary "bf_window=$values" --vary "bf_interval=$values"
  says 'Wrote report.html' sweep one.swf --policy easy --repeat 150 --threads 150 --out out
}

test_deeply_nested_values() {
  site
  awk 'BEGIN { printf "{\"jobs\": [{\"account\": "; while (n++ < 300000) printf "[" }' >summary.json
  fails 2 'limit of 1000 deep' simulate summary.json
  "$fairwarp" compare . . >output 2>&1 || (($? == 2))
  has_text 'limit of 1000 deep'
  example tiers
  awk 'BEGIN { while (n++ < 300000) printf "a."; print "a = 1" }' >tiers/tiers.toml
  fails 2 'limit of 1000 deep' simulate
}
