# shellcheck shell=bash disable=SC2154 # run.sh sets fairwarp and root.
# LSF's files and views. Its rules are tested in tests/scheduler/lsf.

# section NAME LINE...
section() { printf '%s\n' "Begin $1" "${@:2}" "End $1"; }

# finished ID USER SLOTS SUBMIT START END [REQUIREMENT [HOSTS [ARRAY_INDEX]]]: a record of lsb.acct.
finished() {
  echo "\"JOB_FINISH\" \"10.1\" $6 $1 1 ${options:-2} $3 $4 0 0 $5 \"$2\" \"q\" \"${7:-}\" \"\" \"\"" \
    "\"login\" \"\" \"\" \"\" \"\" \"\" 0 ${8:-1 \"h1\"} 64 1.0 \"a b\" \"echo \"\"x y\"\"\" 30.0 6.0" \
    "$(printf '%.0s-1 ' {1..17})\"\" \"p1\" 0 $3 \"\" \"\" ${9:-0} 0 0 \"\" \"\""
}

# Two slots, and cycles 10 s apart. u1 fills them, and has job 3 waiting when u2 comes.
lsf_site() {
  section Parameters MBD_SLEEP_TIME=10 JOB_ACCEPT_INTERVAL=0 HIST_HOURS=0 >lsb.params
  section Queue 'QUEUE_NAME = q' 'FAIRSHARE = USER_SHARES[[default, 1]]' "$@" >lsb.queues
  section Host 'HOST_NAME MXJ' 'h1 2' >lsb.hosts
  {
    finished 1 u1 1 1000 1000 1095
    finished 2 u1 1 1000 1000 4600
    finished 3 u1 1 1000 1095 1195
    finished 4 u2 1 1005 1195 1295
  } >lsb.acct
}

# jobs_are COLUMNS [OPTION...] <LINES: those of jobs.csv, by job id.
jobs_are() {
  "$fairwarp" simulate --site . --out run "${@:2}" >output
  diff - <(tail -n +2 run/jobs.csv | sort -n | cut -d , -f "$1")
}

saved_bqueues() {
  printf '%s\n' '$ bqueues -r' '' 'QUEUE: q' '  -- Any text: here' '' PARAMETERS/STATISTICS \
    'PRIO NICE STATUS          MAX JL/U JL/P JL/H NJOBS  PEND   RUN SSUSP USUSP  RSV' \
    '50    20  Open:Active      20    8    -    -     9     5     3     0     0    1' \
    'MAXIMUM LIMITS:' ' CPULIMIT   RUNLIMIT' ' 10.0 min of m1   2880.0 min of m1' '' \
    'SCHEDULING POLICIES:  FAIRSHARE' 'USER_SHARES:  [g, 999999] [default, 1]' '' 'SHARE_INFO_FOR: q/' \
    'USER/GROUP   SHARES  PRIORITY  STARTED  RESERVED  CPU_TIME  RUN_TIME' \
    'u1               1       0.032      2        1     34856.3    65633' \
    'g           999999  202255.328      0        0      8456.5     1542' '' 'SHARE_INFO_FOR: q/g/' \
    'USER/GROUP   SHARES  PRIORITY  STARTED  RESERVED  CPU_TIME  RUN_TIME' \
    'u2               6       2.000      0        0         0.0        0' '' 'USERS: all ~test/' >saved
}

test_fairshare_lets_the_newcomer_pass() {
  lsf_site
  printf '%s\n' 1,1000 2,1000 3,1200 4,1100 | jobs_are 1,6
  printf '%s\n' 1,1000 2,1000 3,1100 4,1200 | jobs_are 1,6 --set queue.q.FAIRSHARE=-
}

test_bqueues_shows_usage_at_a_moment() {
  lsf_site
  # Job 1 used 36 s of CPU, and job 2 uses 36 s in its hour.
  says 'SHARE_INFO_FOR: q/ USER/GROUP SHARES PRIORITY STARTED RESERVED CPU_TIME RUN_TIME ADJUST u2 1 0.333' \
    bqueues -l --at 2800
  has_text 'u1 1 0.157 1 0 90.0 1800 0.000'
  says 'q 1 Open:Active - - - - 4 2 2 0' bqueues
  has_text 'busiest moment'
  says 'q,,u2,1,' bqueues -l --csv --at 1005
  says '3 q u1 PENDING JobSlots 1 u1' squeue --at 1005
  fails 2 "no queue 'x'; the nearest is q" bqueues x
}

test_explain_says_why_a_job_started_when_it_did() {
  lsf_site
  says 'until then it waited for free job slots; 1 job had just ended (1)' explain 4
  has_text 'u2: 0.333, number 1 of 2 share accounts'
  says '20 s for its turn' explain 3
  has_text '3 other jobs started, 1 of them submitted after it'
  says "slot limit for each user (UJOB_LIMIT) slots in use: 1 of 1" explain 2 --at 1050 \
    --set queue.q.UJOB_LIMIT=1
  says 'REJECTED at 1970-01-01T00:16:45: NotInUSERS' explain 4 --set queue.q.USERS=u1
}

test_a_saved_bqueues_supplies_the_usage() {
  saved_bqueues
  site=saved
  says 'g 999999 202258.922 0 0 8456.5 1542 0.000 u1 1 0.032 2 1 34856.3 65633' bqueues -l
  has_text '50 Open:Active 20 8 - - 9 5 3 1'
  has_text 'RUNLIMIT 2880.0 min'
  has_text 'not modelled: CPULIMIT'
  [[ $(grep -c 'q/g/\|differ' output) == 0 ]]
  says 'q/g/ USER/GROUP SHARES PRIORITY STARTED RESERVED CPU_TIME RUN_TIME ADJUST u2 6 6.000' \
    bqueues -r --set RUN_JOB_FACTOR=1
  has_text '3 of 3 priorities differ'
  says 'u1 10 0.317' bqueues -l --set 'queue.q.FAIRSHARE=[default, 10]'
}

test_bqueues_reads_back_what_it_printed() {
  "$fairwarp" bqueues -r --site "$root/data/sites/gsi" --at 2026-03-02T18:00 >saved
  cp "$root/data/sites/gsi/lsb.params" .
  "$fairwarp" bqueues -r --site . 2>&1 | diff saved -
}

test_files_as_people_write_them() {
  lsf_site 'PRIORITY = 30' 'DESCRIPTION = Two lines'
  "$fairwarp" bqueues -l --site . --at 2000 >expected
  printf '%s\r\n' $'\xef\xbb\xbf# if you edit this, say so' 'begin queue # q' $'queue_name\t=q' \
    "Description = Two \\" '#  unused' '   lines' '#if time(8:00-18:00)' 'PRIORITY = 99' '#else' \
    'PRIORITY = 30' '#endif' "FAIRSHARE=USER_SHARES[ \\" '[Default,1] ]' 'NICE = 5' 'RUN_WINDOW = 20:00-8:30' \
    'PREEMPTION = PREEMPTIVE' 'END QUEUE' >lsb.queues
  "$fairwarp" bqueues -l --site . --at 2000 2>output | diff expected -
  has_text 'lsb.queues: not modelled: PREEMPTION, RUN_WINDOW'
  has_text 'lsb.queues:7: `#if time(...)` is not modelled'
}

test_hosts_come_from_lsb_hosts() {
  lsf_site 'HOSTS = big ~h10'
  {
    section Host 'HOST_NAME MXJ r1m DISPATCH_WINDOW' 'login 0 () ()' 'h1 1 3.5/4.5 (20:00-8:30 1:2)' 'default 4'
    section HostGroup 'GROUP_NAME GROUP_MEMBER' 'big (login h[9-11])'
  } >lsb.hosts
  printf '%s\n' 1,h9 2,h9 3,h9 4,h9 | jobs_are 1,10 2>notices
  grep -F 'not modelled: DISPATCH_WINDOW, R1M' notices
  printf '%s\n' 1,h1 2,h9 3,h9 4,h9 | jobs_are 1,10 --set queue.q.HOSTS=all
  section Host 'HOST_NAME MXJ' 'default !' >lsb.hosts
  printf '%s\n' 1,n1 2,n2 3,n3 4,n4 | jobs_are 1,10 --procs 4
}

test_lsb_acct_in_its_several_forms() {
  lsf_site
  section Host 'HOST_NAME MXJ' 'h[1-6] 4' >lsb.hosts
  {
    finished 1 u1 4 1000 1000 2000 'span[ptile=2]' '2 "2*h1" "2*h2"'
    finished 2 u1 3 1000 1000 2000 '' '3 "h1" "h1" "h2"' 7
    options=66 finished 3 u1 1 1000 1000 2000
    echo '"JOB_RESIZE" "10.1" 1500 1'
    finished 4 u2 1 1000 0 2000 '' 0
    # Volclava's: one more command, and no time event.
    finished 5 u1 1 1000 1000 2000 | sed 's/"login"/"post" &/; s/"" "" 0 0 0/"" 0 0 0/'
    finished 6 u2 1 1000 1000 2000 | head -c 120
  } >lsb.acct
  printf '%s\n' '1,p1,4,h[1-2]' '2_7,p1,3,h[1-2]' 3,p1,1,h3 5,p1,1,h2 | jobs_are 1,3,8,10
  for cause in cut_off never_started other_event; do has_text "1 $cause"; done
  echo >>lsb.acct
  fails 2 'lsb.acct:7: the record stops before' simulate
  finished 1 u1 many 1000 1000 2000 >lsb.acct
  fails 2 "lsb.acct:1: its number of processors is 'many'" simulate
}

test_mistakes_are_refused_with_their_place() {
  local line problem
  while IFS='|' read -r line problem; do
    lsf_site "$line"
    fails 2 "lsb.queues:4: $problem" bqueues
  done <<'END'
PRIORITY = high|PRIORITY is 'high': expected
FAIRSHARE = USER_SHARES[[a 1]]|FAIRSHARE is 'USER_SHARES[[a 1]]': expected [name, shares]
FAIRSHARE = [a, 1] [a, 2]|FAIRSHARE is '[a, 1] [a, 2]': 'a' is given shares twice
RUNLIMIT = 2:00 30|RUNLIMIT is '2:00 30': the default is above the maximum
SLOT_RESERVE = 20|SLOT_RESERVE is '20': expected MAX_RESERVE_TIME[cycles]
lightly loaded|'lightly loaded': expected KEY = value
Begin Queue|'Begin Queue': the section begun at
END
  lsf_site
  fails 2 'the nearest is HIST_HOURS' simulate --set hist_hour=1
  fails 2 'try queue.q.UJOB_LIMIT' simulate --set UJOB_LIMIT=1
  section UserGroup 'GROUP_NAME GROUP_MEMBER' 'a (u1 b)' 'b (a)' >lsb.users
  fails 2 'contains itself' bqueues
  echo 'Begin UserGroup' >lsb.users
  fails 2 'lsb.users:1: the section' bqueues
}

test_a_pasted_bqueues_is_read_or_refused() {
  saved_bqueues
  "$fairwarp" bqueues -r --site saved >expected
  sed 's/ /\xc2\xa0/g' saved >pasted
  "$fairwarp" bqueues -r --site pasted | diff expected -
  site=pasted
  sed 's/^PRIO/\x1b[1m&/' saved >pasted
  fails 2 'expected the headings that begin with PRIO' bqueues -l
  sed 's/^USER.GROUP/\x1b[1m&/' saved >pasted
  fails 2 'expected the headings to begin with USER/GROUP' bqueues -l
  sed 's/Open:Active/Closed:Inact/' saved >pasted
  says 'queues that are closed or inactive' bqueues
  site=.
  rm saved pasted expected output
  lsf_site $'PRIORITY\xc2\xa0=\xc2\xa030'
  says 'q 30 Open:Active' bqueues
}

test_nothing_that_bears_on_the_schedule_is_passed_over_in_silence() {
  lsf_site 'FAIRSHARE_QUEUES = shrot'
  { echo '# Begin Example' && section Limit 'PER_USER = all' 'SLOTS = 1'; } >lsb.resources
  : >lsb.applications
  {
    section Host 'HOST_NAME MXJ' 'h1 2' 'big 8' 'default !'
    section HostGroup 'GROUP_NAME GROUP_MEMBER' 'big (h1)'
  } >lsb.hosts
  { echo 'Jobs of March' && tail -c +40 lsb.acct; } >rest && mv rest lsb.acct
  says "lsb.resources: not modelled: the section 'Limit' fairwarp" simulate
  has_text 'lsb.hosts: not modelled: the Host row of the group big'
  has_text 'only the hosts that lsb.hosts names'
  has_text "name 'shrot', and there is no such queue"
  has_text '3 of 4 records'
  has_text '1 cut_off'
}

test_a_setting_names_rows_as_the_files_do() {
  lsf_site
  printf '%s\n' 1,1000 2,1100 3,4700 4,1010 | jobs_are 1,6 --set user.Default.MAX_JOBS=1 2>notices
  [[ $(grep ^fairwarp notices | grep -v 'no known time limit') == '' ]]
  printf '%s\n' 1,1000 2,1200 3,4800 4,1100 | jobs_are 1,6 --set 'host.h[1-2].MXJ=1' 2>notices
  [[ $(grep ^fairwarp notices | grep -v 'no known time limit') == '' ]]
  says "'user.U1.MAX_JOBS' applies to no user" simulate --set user.U1.MAX_JOBS=1
  says "'group.g.USER_SHARES' applies to no user" simulate --set 'group.g.USER_SHARES=[u1, 1]'
  says "'host.h2.MXJ' applies to no host" simulate --set host.h2.MXJ=1
  says "'host.default.MXJ' applies to no host" simulate --set host.default.MXJ=1
}

test_setting_a_run_limit_is_like_editing_the_file() {
  local before after
  while IFS='|' read -r before after; do
    lsf_site "RUNLIMIT = $after"
    "$fairwarp" simulate --site . --out edited
    lsf_site "RUNLIMIT = $before"
    "$fairwarp" simulate --site . --out run --set "queue.q.RUNLIMIT=$after"
    diff edited/jobs.csv run/jobs.csv
  done <<'END'
2:00|4:00
2:00|30
2:00|-
-|10 2:00
10 2:00|20 3:00
END
  lsf_site 'RUNLIMIT = 30'
  says 'still end there: 1; raise it in the file' simulate --set queue.q.RUNLIMIT=2:00
}

test_gsis_latecomers_wait_less_than_under_fcfs() {
  local out
  "$fairwarp" simulate --site "$root/data/sites/gsi" --out fair 2>notices
  [[ $(grep ^fairwarp notices | grep -v 'no known time limit') == '' ]]
  "$fairwarp" simulate --site "$root/data/sites/gsi" --out plain --backend reference
  cmp fair/jobs.csv plain/jobs.csv
  "$fairwarp" simulate --site "$root/data/sites/gsi" --out fcfs --set queue.batch.FAIRSHARE=-
  for out in fair fcfs; do
    awk -F , '$2 ~ /u[2-5]/ && $4 == "batch" { wait += $6 - $5 } END { print wait }' $out/jobs.csv >$out/wait
  done
  ((2 * $(<fair/wait) < $(<fcfs/wait)))
}

# in_lsf_10 RUN_LIMIT REQUIREMENT: adds the fields that follow in a record of LSF 10.
in_lsf_10() { echo "$(cat) $(printf '%.0s0 ' {1..19})0 0 $1 0 0 \"$2\""; }

test_a_record_of_lsf_10_gives_its_run_limit_and_gpus() {
  lsf_site 'RUNLIMIT = 10:00'
  {
    finished 1 u1 1 1000 1000 1100 | in_lsf_10 600 'select[type==any] rusage[ngpus_physical=2.00]'
    finished 2 u1 2 1000 1100 1200 'span[hosts=1]' '2 "h1" "h1"' | in_lsf_10 -1 'rusage[ngpus_physical=2.00/task:mem=1]'
    finished 3 u1 1 1000 1200 1300
  } >lsb.acct
  "$fairwarp" simulate lsb.acct --out run --json >output
  [[ $(python3 -c 'import json; print([g["name"] for g in json.load(open("output"))["by_gpus"]])') == \
    "['no GPU', '2 GPUs', '3-4 GPUs']" ]]
  "$fairwarp" simulate --site . --out run >output
  [[ $(python3 -c 'import csv; print(*(r["time_limit"] for r in csv.DictReader(open("run/jobs.csv"))
    if r["job_id"] != "2"))') == '600 36000' ]]
}
