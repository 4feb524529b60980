# shellcheck shell=bash disable=SC2154 # run.sh sets fairwarp and root.
# Maui's rules, files and views. Its arithmetic is tested on every back end in tests/kernels.

# A midnight, so that windows and iterations begin there. The tests' times count from it.
midnight=1772409600

# maui_site PROCS [LINE...]: one node, those lines of maui.cfg, and no jobs.
maui_site() {
  echo "n1 np=$1" >nodes
  printf '%s\n' 'SERVERHOST head' "${@:2}" >maui.cfg
  : >log
}

# record TYPE ID [KEY=VALUE...]
record() { echo "03/02/2026 00:00:00;$1;$2.head;${*:3}"; }

# ran ID USER PROCS SUBMIT SECONDS [KEY=VALUE...]: it ran at once, to its limit. The keys override.
ran() {
  local at=$((midnight + $4))
  record E "$1" "${@:6}" "user=$2 group=g$2 queue=batch ctime=$at etime=$at start=$at" \
    "exec_host=n1/0*$3 Resource_List.nodes=1:ppn=$3 Resource_List.walltime=$5 end=$((at + $5))" >>log
}

# starts_are 'ID:START...' [OPTION...]: on both back ends. A backfilled job has a * after its start.
starts_are() {
  local backend
  for backend in reference cpu; do
    "$fairwarp" simulate --site . --out run --backend $backend "${@:2}" >output 2>&1
    tail -n +2 run/jobs.csv | sort -n | awk -F , -v zero=$midnight '
      { print $1 ":" ($6 == "" ? $11 : $6 - zero) ($16 == 1 ? "*" : "") }' | paste -sd ' ' | diff - <(echo "$1")
  done
}

# column_is NAME 'VALUE...' AT VIEW...: from the top of the view's table. Reals have two decimals.
column_is() {
  "$fairwarp" "${@:4}" --site . --csv --at $((midnight + $3)) | awk -F , -v name="$1" '
    NR == 1 { for (i = 1; i <= NF; ++i) if ($i == name) column = i; next }
    { print $column ~ /^-?[0-9]+\.[0-9]+$/ ? sprintf("%.2f", $column) : $column }' |
    paste -sd ' ' | diff - <(echo "$2")
}

# shows TEXT AT VIEW...
shows() { says "$1" "${@:3}" --at $((midnight + $2)); }

test_a_reservation_and_backfill_on_one_node() {
  maui_site 10
  ran 1 u1 6 0 7200
  ran 2 a 8 1 3600
  ran 3 b 2 1 3600
  ran 4 c 4 1 3600
  ran 5 d 2 1 18000
  starts_are '1:0 2:7200 3:1 4:10800 5:1*'
  starts_are '1:0 2:7200 3:7200 4:10800 5:10800' --set BACKFILLPOLICY=NONE
  starts_are '1:0 2:7200 3:1* 4:10800 5:1*' --set RESERVATIONPOLICY=NEVER
  column_is start "$((midnight + 1)) $midnight $((midnight + 1)) $((midnight + 7200)) " 60 squeue
  shows 'Reserved n1 from 2026-03-02T02:00:00' 60 explain 2
  says 'by backfill, past 2 jobs of higher priority' explain 5
  says 'Started at 2026-03-02T03:00:00, after 3.0 h, in its turn, at priority 179 Why then 1 job ended' explain 4
}

test_soft_limits_yield_to_backfill() {
  maui_site 10 'USERCFG[DEFAULT] MAXJOB=2,4'
  for id in 1 2 3 4 5 6; do ran $id u1 1 0 3600; done
  starts_are '1:0 2:0 3:0* 4:0* 5:3600 6:3600'
  starts_are '1:0 2:0 3:3600 4:3600 5:7200 6:7200' --set BACKFILLPOLICY=NONE
  starts_are '1:0 2:0 3:0 4:0 5:0 6:3600' --set 'USERCFG[u1].MAXJOB=5'
  starts_are '1:0 2:0 3:0 4:3600 5:3600 6:3600' --set 'USERCFG[u1].QDEF=Few' --set 'QOSCFG[few].OMAXJOB=3'
  shows '4 u1 Running 1 00:50:00 Mon Mar 2 00:00:00 4 Active Jobs 4 of 10 Processors Active (40.00%)' 600 showq
  has_text '0 Idle Jobs BLOCKED JOBS---------------- JOBNAME USERNAME STATE PROC WCLIMIT QUEUETIME 5 u1 Idle 1 1:00:00'
  has_text 'Total Jobs: 6 Active Jobs: 4 Idle Jobs: 0 Blocked Jobs: 2'
  column_is limit 'MAXJOB MAXJOB' 600 showq -b
  shows 'the hard MAXJOB of user u1 is 4; its Active jobs have 4, and this one asks for 1' 600 explain 5
  says 'by backfill over a soft limit' explain 3
}

test_limits_count_time_left_and_idle_jobs() {
  maui_site 4
  ran 1 u1 2 0 3600
  ran 2 u1 2 0 1800
  starts_are '1:0 2:1800' --set 'GROUPCFG[gu1].MAXPS=7200'
  starts_are '1:0 2:2400' --set 'GROUPCFG[gu1].MAXPS=7200' --set RMPOLLINTERVAL=20:00
  starts_are '1:PENDING 2:0' --set 'USERCFG[u1].MAXWC=50:00'
  for id in 3 4 5; do ran $id u2 4 1 600; done
  column_is list 'Active Active Idle Idle Blocked' 60 showq --set 'USERCFG[DEFAULT].MAXIJOB=2'
}

test_a_hard_limit_restarts_the_clock() {
  maui_site 2 'USERCFG[u1] MAXJOB=1'
  ran 1 u1 2 0 3600
  ran 2 u1 2 0 600
  ran 3 u2 2 1800 600
  starts_are '1:0 2:4200 3:3600'
  starts_are '1:0 2:3600 3:4200' --set JOBPRIOACCRUALPOLICY=ALWAYS
  starts_are '1:0 2:3600 3:4200' --set JOBPRIOACCRUALPOLICY=ACCRUE
  starts_are '1:0 2:4200 3:3600' --set JOBPRIOACCRUALPOLICY=RESET
}

test_best_fit_takes_the_largest_by_its_metric() {
  maui_site 10 'RESERVATIONDEPTH 1'
  ran 1 u1 6 0 7200
  ran 2 u1 10 1 100
  ran 3 u1 10 1 100
  ran 4 u1 3 1 4000
  ran 5 u1 4 1 4000
  ran 6 u1 2 1 7000
  ran 7 u1 3 1 6000
  local head='1:0 2:7200 3:7300'
  starts_are "$head 4:1* 5:7400 6:7400 7:7400"
  starts_are "$head 4:7400 5:1* 6:7400 7:7400" --set BACKFILLPOLICY=BESTFIT
  echo 'BACKFILLPOLICY BESTFIT' >>maui.cfg
  starts_are "$head 4:7400 5:7400 6:1* 7:7400" --set BACKFILLMETRIC=SECONDS
  starts_are "$head 4:7400 5:7400 6:7400 7:1*" --set BACKFILLMETRIC=PROCSECONDS
  starts_are "$head 4:1* 5:7400 6:7400 7:7400" --set BACKFILLDEPTH=1
}

test_reservation_depth_protects_the_second_job() {
  maui_site 10
  ran 1 u1 8 0 1000
  ran 2 u1 8 1 1000
  ran 3 u1 10 1 1000
  ran 4 u1 2 1 5000
  starts_are '1:0 2:1000 3:5001 4:1*'
  starts_are '1:0 2:1000 3:2000 4:3000' --set RESERVATIONDEPTH=2
  starts_are '1:0 2:1000 3:2000 4:3000' --set 'QOSCFG[DEFAULT].QFLAGS=NOBF'
}

test_an_overtaken_job_keeps_its_reservation_only_under_highest() {
  maui_site 4 'USERWEIGHT 1' 'USERCFG[u2] PRIORITY=1000'
  ran 1 u1 4 0 1000
  ran 2 u1 4 1 1000
  ran 3 u2 4 500 1000
  starts_are '1:0 2:2000 3:1000'
  starts_are '1:0 2:1000 3:2000' --set RESERVATIONPOLICY=HIGHEST
}

test_a_job_with_no_limit_does_not_rule_out_a_reservation() {
  maui_site 2
  printf '%s\n' 'JobID|User|Submit|Elapsed|Timelimit|NCPUS' "1|u1|$midnight|1000|UNLIMITED|1" \
    "2|u2|$((midnight + 1))|1000|UNLIMITED|2" "3|u3|$((midnight + 2))|5000|UNLIMITED|1" >sacct.psv
  starts_are '1:0 2:1000 3:2000'
}

test_without_reservations_a_wide_job_starves() {
  maui_site 2
  for id in {1..30}; do ran "$id" u1 1 $((id * 10000)) 15000; done
  ran 31 u2 2 10001 100
  says 'longest 4.2 h' simulate
  says 'Starved 1 job waited over 24.0 h: 31' simulate --set RESERVATIONPOLICY=NEVER --out run
  grep -q '1 job waited over' run/report.html
}

test_expansion_factors_and_their_target() {
  maui_site 1 'QOSCFG[DEFAULT] XFTARGET=5'
  ran 1 u1 1 0 90000
  ran 2 u1 1 0 3600
  ran 3 u1 1 0 14400
  ran 4 u1 1 0 60
  column_is xfactor_value '1.02 1.00 1' 60 diagnose -p
  column_is xfactor_value '2 1.25 30.50' 3600 diagnose -p
  column_is xfactor_value '17 5 480.50' 57600 diagnose -p
  column_is targetxfactor_value '0.25 0.08 100000000' 7200 diagnose -p
  column_is targetxfactor_value '100.00 0.11 100000000' 14040 diagnose -p
}

test_processor_equivalents_go_by_the_scarcest_resource() {
  maui_site 1
  rm nodes
  printf '%s\n' 'NodeName=n[1-2] CPUs=64 RealMemory=64000' 'PartitionName=batch Nodes=ALL' >slurm.conf
  ran 1 u1 64 0 600
  ran 2 u1 64 0 600
  ran 3 u1 32 0 600 Resource_List.mem=64000mb
  column_is pe_value 64 60 diagnose -p
}

# atlas_has PERCENT: of the usage at 10,000 s, when a job of its own has waited for 30 minutes.
atlas_has() {
  maui_site 101 'FSPOLICY DEDICATEDPS' 'FSWEIGHT 100' 'FSGROUPWEIGHT 10' 'GROUPCFG[atlasprd] FSTARGET=80'
  (($1 == 0)) || ran 1 u1 "$1" 0 20000 group=atlasprd
  ran 2 u2 $((100 - $1)) 0 20000
  ran 3 u1 2 8200 100 group=atlasprd
}

test_the_80_percent_target_in_each_form() {
  local used target ratio floor ceiling
  while read -r used target ratio floor ceiling; do
    atlas_has "$used"
    column_is priority "$target" 10000 diagnose -p
    column_is priority "$ratio" 10000 diagnose -p --set FSPOLICY=DEDICATEDPS%
    column_is fsgroup_value "$floor" 10000 diagnose -p --set 'GROUPCFG[atlasprd].FSTARGET=80+'
    column_is fsgroup_value "$ceiling" 10000 diagnose -p --set 'GROUPCFG[atlasprd].FSTARGET=80-'
  done <<'END'
0 80030 1030 80 0
60 20030 280 20 0
80 30 30 0 0
95 1 1 0 -15
END
  shows 'Priority 1, from -14970 SERVICE 30 = 1 x (1 x QUEUETIME 30) FS -15000 = 100 x (10 x FSGROUP -15)' 10000 explain 3
  has_text 'group atlasprd has 95% of the decayed usage, and FSTARGET=80'
  shows '3 -14970 99.8(-150.) 0.2( 30.0)' 10000 diagnose -p
  column_is reason NegativePriority 10000 showq -b --set REJECTNEGPRIOJOBS=TRUE
  column_is reason FairshareCap 10000 showq -b --set 'GROUPCFG[atlasprd].FSTARGET=95%'
}

test_an_absolute_cap_lifts_as_windows_pass() {
  maui_site 2 'FSPOLICY DEDICATEDPS' 'FSINTERVAL 1:00:00' 'FSDECAY 0.5' 'USERCFG[u1] FSTARGET=1500^'
  ran 1 u1 1 0 1400
  ran 2 u1 1 1400 1000
  starts_are '1:0 2:7200'
}

test_usage_is_a_ratio_of_decayed_sums() {
  local window=0 own other
  maui_site 200 'FSPOLICY DEDICATEDPS' 'FSINTERVAL 2:00:00' 'FSDEPTH 4' 'FSDECAY 0.5' 'FSUSERWEIGHT 1' \
    'USERCFG[u1] FSTARGET=25'
  for own in 7/7 50/100 10/90 0/125 60/50; do
    other=${own#*/} own=${own%/*}
    ((own == 0)) || ran $((10 + window)) u1 "$own" $((window * 7200)) 3600
    ran $((20 + window)) u2 "$other" $((window * 7200)) 3600
    ((++window))
  done
  shows 'FSWeight ------- ------- 1.0000 0.5000 0.2500 0.1250 TotalUsage 100.00 ------- 110.0 125.0 100.0 150.0' \
    32400 diagnose -f
  has_text 'u1* 31.79 25.00 54.55 ------- 10.00 33.33'
  shows 'u1* 31.79' 32400 diagnose -f --backend reference
}

test_the_guides_priorities_come_out() {
  # Until the jobs are shown, a has 47.3% of the usage and b 52.7%.
  maui_site 1000 'FSPOLICY DEDICATEDPS' 'QOSWEIGHT 1' 'FSACCOUNTWEIGHT 1' 'QOSCFG[q100] PRIORITY=100' \
    'QOSCFG[q50] PRIORITY=50' 'QOSCFG[q1] PRIORITY=1' 'ACCOUNTCFG[a] FSTARGET=50' 'ACCOUNTCFG[b] FSTARGET=27.3' \
    'ACCOUNTCFG[c] FSTARGET=17.6' 'ACCOUNTCFG[d] FSTARGET=11.6' 'RMPOLLINTERVAL 1:00:00'
  ran 1 u1 473 0 700000 account=a
  ran 2 u1 527 0 700000 account=b
  ran 13678 u1 1 $((600000 - 1218 * 60)) 60 account=a x=QOS:q100
  ran 13698 u1 1 $((600000 - 7938)) 60 account=a x=QOS:q100
  ran 13141 u1 1 $((600000 - 8370 * 60)) 60 account=c x=QOS:q50
  ran 13153 u1 1 $((600000 - 8347 * 60)) 60 account=d Resource_List.qos=q1
  ran 13019 u1 1 $((600000 - 8674 * 60)) 60 account=b x=QOS:q50
  "$fairwarp" diagnose -p --site . --at $((midnight + 600000)) | sed -n 3,10p >shown
  diff shown - <<'END'
Job                    PRIORITY*   Cred(  QOS)    FS(Accnt)  Serv(QTime)
             Weights   --------       1(    1)     1(    1)     1(    1)

13019                      8699     0.6( 50.0)   0.3(-25.4)  99.1(8674.)
13141                      8438     0.6( 50.0)   0.2( 17.6)  99.2(8370.)
13153                      8360     0.0(  1.0)   0.1( 11.6)  99.8(8347.)
13678                      1321     7.6(100.0)   0.2(  2.7)  92.2(1218.)
13698                       235    42.6(100.0)   1.1(  2.7)  56.3(132.3)
END
}

test_a_warm_start_has_the_usage_before_it() {
  maui_site 4 'FSPOLICY DEDICATEDPS' 'FSUSERWEIGHT 100' 'USERCFG[DEFAULT] FSTARGET=50'
  ran 1 u1 4 0 1000
  ran 2 u3 4 1000 1000
  ran 3 u1 4 1600 100
  ran 4 u2 4 1700 100
  starts_are '2:1000 3:2100 4:2000' --from $((midnight + 1500))
}

test_a_job_that_never_started_adds_no_usage_and_no_wait() {
  maui_site 2 'FSPOLICY DEDICATEDPS'
  ran 1 u1 2 100 600
  ran 2 u2 2 100 300
  "$fairwarp" diagnose -f --site . --at $((midnight + 1000)) >expected
  ran 3 u3 2 0 600 start=0
  ran 4 u3 2 0 600 start=$((midnight + 600)) exec_host=
  { record Q 5 queue=batch && record D 5 requestor=u3 && record D 6 requestor=u3; } >>log
  ran 6 u3 2 0 600 start=$((midnight + 600))
  starts_are '1:100 2:700'
  has_text '4 never_started'
  has_text 'Wait mean 5 min'
  "$fairwarp" diagnose -f --site . --at $((midnight + 1000)) | diff expected -
}

test_torque_logs_in_their_several_forms() {
  local job="user=u1 group=g queue=batch ctime=$midnight Resource_List.walltime=1:00:00"
  maui_site 8
  printf '%s\n' '# the nodes' 'n1 np=8' 'n2:ts np=8 big' 'n3 np=8 gpus=1 big' >nodes
  ran 1 u1 1 0 100 Resource_List.nodes=2:ppn=2:big exec_host=n2/0+n2/1+n3/0-1
  ran '2[7]' u1 1 0 100 'account="a b"' Resource_List.nodes= Resource_List.select=2:ncpus=3 'exec_host=n1/0*3+n2/0*3'
  # Job 3 ends twice, since it is run again. Job 4 ends on the next day.
  ran 3 u1 1 0 50 Exit_status=1
  record R 3 >>log
  ran 3 u1 1 0 70 start=$((midnight + 60)) end=$((midnight + 100))
  { record L license 'floating license hour:0' && record S 4 "$job start=$midnight exec_host=n1/0"; } >>log
  record E 4 "$job start=$midnight exec_host=n1/0 end=$((midnight + 900)) Exit_status=2" >./20260303
  printf %s "$(record E 5 "$job start=$midnight exec_host=n1/0 end=17724")" >>./20260303
  "$fairwarp" simulate --site . --out run >output
  tail -n +2 run/jobs.csv | sort -n | awk -F , '{ print $1, $3, $7 - $6, $8, $10, $11 }' >shown
  printf '%s\n' '1 gu1 100 4 n[2-3] COMPLETED' '2_7 a b 100 6 n[1-2] COMPLETED' '3 gu1 40 1 n1 COMPLETED' \
    '4 g 900 1 n1 FAILED' | diff - shown
  has_text '4 of 9 records'
  has_text '1 cut_off'
  has_text '1 requeued'
  ran 6 u1 1 0 100 Resource_List.walltime=soon
  fails 2 "log:8: Resource_List.walltime is 'soon': expected" simulate
}

test_mauis_workload_trace_is_a_history() {
  maui_site 8
  echo "7 1 2 u1 g1 600 Completed [fast:1] $midnight 0 $((midnight + 9)) $((midnight + 109))" \
    "$(printf '%.0s[NONE] ' {13..31})3$(printf '%.0s [NONE]' {33..44})" >log
  "$fairwarp" simulate --site . --out run
  grep "^7,u1,g1,fast,$midnight,$midnight,$((midnight + 100)),6," run/jobs.csv
  echo 'COMPUTENODE AVAILABLE 0 n1 PBS1 1024 1024 4096 8 -1 -1 [NONE] [NONE] [fast:8]' >log
  fails 2 "this is Maui's resource trace" simulate
}

test_maui_cfg_as_people_write_it() {
  atlas_has 60
  "$fairwarp" diagnose -p --site . --at $((midnight + 10000)) >expected
  printf '%s\r\n' $'\xef\xbb\xbf# ours' 'RMCFG[base] TYPE=PBS' 'FSPOLICY [NONE]' $'fspolicy\tPSDEDICATED # old' \
    'FSWEIGHT[0] 100' 'FSGROUPWEIGHT = 10' 'GROUPCFG[atlasprd] MAXJOB=8, 9' "GROUPCFG [atlasprd] \\" ' FSTARGET=80.0' \
    'BACKFILLPOLICY GREEDY' 'NODEALLOCATIONPOLICY MINRESOURCE' 'SRCFG[x] PERIOD=DAY' 'CLASSCFG[batch] MAXPROC[USER:u1]=8' \
    'USERCFG[DEFAULT] FSTARGET=10' >maui.cfg
  "$fairwarp" diagnose -p --site . --at $((midnight + 10000)) 2>output | diff expected -
  has_text 'schedule: NODEALLOCATIONPOLICY (line 11), SRCFG (line 12), CLASSCFG MAXPROC[USER:U1] (line 13)'
  has_text 'maui.cfg:4: FSPOLICY PSDEDICATED is taken for DEDICATEDPS'
  has_text 'maui.cfg:10: BACKFILLPOLICY GREEDY is not modelled'
  has_text 'USERCFG FSTARGET moves no priority, since FSWEIGHT or FSUSERWEIGHT is 0'
}

test_mistakes_are_refused_with_their_place() {
  local line problem
  while IFS='|' read -r line problem; do
    maui_site 1 "$line"
    fails 2 "maui.cfg:2: $problem" showq
  done <<'END'
FSDECAY 80|FSDECAY is '80': expected a factor from 0 to 1
FSINTERVAL 24h|FSINTERVAL is '24h': expected [[[DD:]HH:]MM:]SS
BACKFILLPOLICY FASTEST|BACKFILLPOLICY is 'FASTEST': 'FASTEST' is not one of FIRSTFIT
USERCFG[u1] MAXJOB|USERCFG has 'MAXJOB': expected KEY=value
USERCFG[u1] MAXJOB=1,2,3|USERCFG[u1].MAXJOB is '1,2,3': expected HARD or SOFT,HARD
GROUPCFG[g] FSTARGET=most|GROUPCFG[g].FSTARGET is 'most': expected a percentage
END
  atlas_has 60
  fails 2 'try FSDECAY' simulate --set FSDECAI=1
  fails 2 'add -p or -f' diagnose
  for view in -p -f; do
    "$fairwarp" diagnose $view --site . >saved
    site=saved fails 2 'saved is not read: the output of diagnose or mdiag has neither' diagnose $view
  done
  says 'saved is not read' showq
  echo 'n2 np=many' >>nodes
  fails 2 "nodes:2: np is 'many'" showq
}

# contended_percent RUN
contended_percent() { awk -F '[:,]' '/"contended_share"/ { printf "%.0f", 100 * $2 }' "$1/summary.json"; }

test_atlas_gets_its_target_when_demand_is_even() {
  maui_site 10
  cp "$root/data/sites/atlas/maui.cfg" .
  awk -v zero=$midnight 'BEGIN {
    for (id = 1; id <= 600; ++id)
      printf "03/02/2026 00:00:00;E;%d;user=u1 group=%s queue=grid ctime=%d start=%d end=%d Resource_List.walltime=3:00:00\n",
        id, id % 2 ? "cms" : "atlasprd", zero, zero, zero + 3600 + id * 997 % 7200
  }' >log
  "$fairwarp" sweep --site . --vary 'GROUPCFG[atlasprd].FSTARGET=30,80' --out sweep >output
  has_text 'the values of GROUPCFG[atlasprd].FSTARGET'
  "$fairwarp" simulate --site . --out fair
  "$fairwarp" simulate --site . --out low --set 'GROUPCFG[atlasprd].FSTARGET=30'
  "$fairwarp" simulate --site . --out flat --set FSWEIGHT=0
  (($(contended_percent fair) >= 78 && $(contended_percent fair) <= 82))
  (($(contended_percent low) >= 28 && $(contended_percent low) <= 32))
  (($(contended_percent flat) >= 48 && $(contended_percent flat) <= 52))
}

test_the_atlas_site_meets_its_target() {
  site=$root/data/sites/atlas
  "$fairwarp" simulate --site "$site" --out fair 2>notices
  [[ ! -s notices ]]
  (($(contended_percent fair) >= 78 && $(contended_percent fair) <= 82))
  grep -q 'group atlasprd' fair/report.html
  says 'while it competed, for a target of 80.0%' simulate --out plain --backend reference
  cmp fair/jobs.csv plain/jobs.csv
  "$fairwarp" simulate --site "$site" --out flat --set FSWEIGHT=0
  (($(contended_percent flat) < 60))
  "$fairwarp" compare flat fair | grep -E '^ +atlasprd .*\(-[0-9]+%\)'
}
