# shellcheck shell=bash disable=SC2154,SC2034
# What the queue commands show, mostly of data/sites/delftblue. DB1 to DB9 are the figures that
# DelftBlue publishes.

readonly delftblue=$root/data/sites/delftblue

# DelftBlue's settings, with 8979 users of whom u2 ranks 8978th, u3 8977th, and so on.
delftblue_with_many_users() {
  cp "$delftblue/slurm.conf" .
  captured 22.05.8
  echo 'No jobs in the system' >scontrol-job.txt
  awk 'BEGIN { print "Account|User|RawShares|RawUsage|LevelFS\nroot|||40315709|\n a||1|40315709|1"
               for (i = 1; i <= 8979; i++) print "  a|u" i "|1|" i "|1" }' >sshare.psv
}

test_db1_to_db3_the_published_rows_of_sprio() {
  delftblue_with_many_users
  job 988746 UserId=u902 Partition=compute-p1 SubmitTime=2026-03-02T16:32:52
  job 998419 UserId=u1342 Partition=compute-p1 SubmitTime=2026-03-03T10:00:00
  for flags in '-j 988746' -w '-u u1342'; do
    read -ra flags <<<"$flags"
    "$fairwarp" sprio --site . "${flags[@]}"
  done >output
  diff - output <<'SPRIO'
          JOBID PARTITION   PRIORITY       SITE        AGE  FAIRSHARE
         988746 compute-p  904848863          0    5194114  899654750
          JOBID PARTITION   PRIORITY       SITE        AGE  FAIRSHARE
        Weights                               1  100000000 1000000000
          JOBID PARTITION     USER   PRIORITY       SITE        AGE  FAIRSHARE
         998419 compute-p    u1342  850651520          0          0  850651520
SPRIO
}

test_db4_to_db6_what_waiting_is_worth() {
  site=$delftblue
  says '1011 compute-p 686363636 0 50000000 636363636' sprio -j 1011 --now 2026-03-10T08:45:00
  says '1011 compute-p 736363636 0 100000000 ' sprio -j 1011 --now 2026-03-17T08:45:00
  says '1011 compute-p 736363636 0 100000000 ' sprio -j 1011 --now 2026-04-17T08:45:00
  says '1011 compute-p 646363636 0 10000000 ' sprio -j 1011 --now 2026-03-04T18:21:00

  cp "$delftblue"/* .
  sed -i '/^JobId=1011 /s/Nice=0/Nice=100000000/' scontrol-job.txt
  site=. says 'Priority 636363636 = age 100000000 + fairshare 636363636 - nice 100000000' \
    explain 1011 --now 2026-03-17T08:45:00
}

test_db7_and_db8_billing() {
  site=$delftblue
  local capped=(--set qos.normal.MaxTRES=billing=1 --set qos.normal.Flags=DenyOnLimit)
  refuses 'this job alone asks for 14 ' "${capped[@]}" -c8 --mem=24G --uid u1
  refuses 'this job alone asks for 301 ' "${capped[@]}" --mem=1G --gres=gpu:1 -p gpu-a100 --uid u1
}

# u1 has 4/5 of the usage. Its half is back when a quarter of that is left, and u1 then passes u2.
test_db9_two_half_lives_leave_a_little_over_a_quarter() {
  site NodeName=n1 PriorityWeightFairshare=1000 PriorityDecayHalfLife=2-0
  printf '%s\n' 'Account|User|RawShares|RawUsage' 'root|||5000' ' top||1|5000' '  a||1|5000' \
    '   a|u1|1|4000' '   a|u2|1|1000' >sshare.psv
  accounts 'modify account b set Fairshare=0'
  running 1 n1 8 12:00:00
  job 2
  says 'No help --time=00:03:00, idle days for top, idle days for u1' explain 2
  job 3 UserId=u2 Nice=100
  says '4.0 idle days would bring u1 back to its share, and the fairshare to 0.750000' explain 2
  says "what if,$((97 * 3600))," explain 2 --csv
}

test_delftblue_gives_the_priorities_and_reasons_in_its_files() {
  "$fairwarp" squeue --site "$delftblue" --csv | awk -F, '$4 == "PENDING" { print $1 + 0, $6, $5 }' |
    sort -n >computed
  sed -En '/PENDING/s/^JobId=([0-9]+) .* Priority=([0-9]+) .* Reason=(\w+) .*/\1 \2 \3/p' \
    "$delftblue/scontrol-job.txt" | diff - computed
}

test_explain_in_full() {
  "$fairwarp" explain 1010 --site "$delftblue" >output
  diff - output <<'TEXT'
Job        1010 (tides) of u4 in account research-ceg-he, submitted 80 min ago
Asks for   1920 CPUs and 5760G on 40 nodes of compute-p1 for 3-00:00:00, billed
           as 3360
Reason     Priority: the nodes that suit it have too little memory and too few
           CPUs free; jobs of higher priority are waiting too
Place      7 of 7 in compute-p1; 10 of 10 in the whole queue
Priority   91305916 = age 396825 + fairshare 90909091
Fairshare  0.090909; at each level, share / usage among siblings:
           research              79.2% /  99.8% = 0.793795  <- costs most
           research-ceg          25.0% /  34.2% = 0.731366
           u4                    50.0% /  88.2% = 0.566901
Start      2026-03-04T09:00:00, in 23.0 h, on cmp[151-190]
Waits for  1004 (running)
What if    --nodes=20 would start it at 2026-03-03T22:00:00, in 12.0 h
           13.9 idle days would bring research back to its share, and the
           fairshare to 0.181818
           5.8 idle days would bring u4 back to its share, and the fairshare to
           0.636364
No help    --time=04:30:00
TEXT
}

test_explain_fits_one_screen_and_agrees_with_squeue() {
  site=$delftblue
  "$fairwarp" squeue --start --csv --site "$site" | tail -n +2 >queue
  (($(wc -l <queue) == 12))
  while IFS=, read -r id _ _ _ reason priority start _; do
    says "reason,$reason," explain "$id" --csv
    has_text "priority,$priority,"
    has_text "start,$start,"
    says Job explain "$id"
    (($(wc -l <output) <= 23 && $(wc -L <output) <= 80))
  done <queue
}

test_explain_names_the_limit_and_what_gets_round_it() {
  site=$delftblue
  says 'account innovation has MaxJobs=1 for each user, with 1 running' explain 1015
  says 'What if --partition=gpu-a100 would start it at 2026-03-03T16:00:00' explain 1016
  says '--nodes=20 would start it' explain 1010 --set account.research.MaxTRES=cpu=1000
  says 'Limit besides, account research has MaxWall=00:30:00' explain 1017 \
    --set account.research.MaxWall=30
  says 'idle days, as usage does not decay here' explain 1010 --set PriorityDecayHalfLife=0
  says 'it does not wait: it started at 2026-02-28T10:00:00' explain 1001
  fails 2 "there is no job '7' in the queue" explain 7
}

test_explain_plans_again_with_a_shorter_limit_and_another_account() {
  site 'NodeName=n[1-2]' PriorityWeightAssoc=100
  accounts 'add user u1 account=b Priority=1'
  running 1 n1 8 11:00:00
  wide 2 2 60 UserId=u2
  wide 3 1 100
  says 'Waits for 2 (planned)' explain 3
  has_text '--time=00:50:00 would start it now'
  has_text '--account=b would start it now'
}

test_availability_agrees_with_sbatch() {
  site=$delftblue
  "$fairwarp" availability -p compute-p1 -N 2,8,32 -t 60,1-0 --csv --site "$site" >table
  (($(wc -l <table) == 7))
  tail -n +2 table | while IFS=, read -r _ nodes limit start _; do
    says ",$start,compute-p1," sbatch --test-only --csv --uid u4 --nice=2000000000 --exclusive \
      -N "$nodes" -t $((limit / 60))
  done
  says 'Partition gpu-a100 is not up' availability --set partition.gpu-a100.State=DOWN
  says 'Partition gpu-a100 takes no such job' availability -N 5
}

test_sbatch_reads_a_script_and_the_command_line_wins() {
  site=$delftblue
  printf '%s\n' '#!/bin/sh' '#SBATCH -p gpu-a100 --gres=gpu:2' '#SBATCH -c 8 -t 1:00:00' >train.sh
  says 'Job 1022 to start at 2026-03-03T16:00:00 using 8 processors on nodes gpu004 in partition' \
    sbatch --test-only --uid u2 train.sh
  says 'using 2 processors' sbatch --test-only --uid u2 -c 2 train.sh
  refuses "the site has no partition 'gpu'" --uid u2 -p gpu train.sh
  fails 2 'add --test-only' sbatch train.sh
}

test_filters_choose_rows_and_change_none() {
  "$fairwarp" squeue --start --site "$delftblue" >all
  local filter pattern
  while read -r filter pattern; do
    "$fairwarp" squeue --start -h "$filter" --site "$delftblue" | diff - <(grep -E "$pattern" all)
  done <<'CASES'
-uu1,u5               u[15] PD
--me                  u1 PD
-j1014_7,1021         1014_|1021
-pgpu-a100            1019|1020
--account=Innovation  1015
CASES
  site=$delftblue fails 2 "there is no partition 'gpu'" squeue -p gpu
}

test_a_filter_says_which_names_the_site_lacks() {
  site=$delftblue
  says "there is no job '99' in the queue" squeue -j 99
  says "the site has no user 'u11'" sprio -u u1,u11
  says "the site has no account 'reserch'" sshare -A reserch
  says 1011 squeue -u U1 -A research-as-imphys -j 1011
  (($(wc -l <output) == 2))
}

test_projects_keep_their_ranks_under_a_filter() {
  local filter
  for filter in -Aresearch-as-qn -uu3 '-Aresearch-as -uu3,u4'; do
    read -ra filter <<<"$filter"
    "$fairwarp" projects --site "$delftblue" --csv "${filter[@]}" | cut -d, -f1,2 |
      diff - <(printf '%s\n' rank,project 4,research-as-qn)
  done
}

test_formats_and_states_choose_fields_and_rows() {
  site=$delftblue
  says '1011|u1|636735660|0.6363636' sprio -h -j 1011 -o '%i|%u|%Y|%f'
  says '1008|R|cmp215 1015|PD|' squeue -h -u u9 --start -t all -o '%i|%t|%N'
  says 'TIME_LIMI NODES NODELIST(REASON) 1010 compute-p tides u4 PENDING 0:00 3-00:00:00 40 (P' \
    squeue -l -u u4 -t pd
  [[ $("$fairwarp" squeue -h -t RUNNING -u u4 -o '<%3i|%.6C|%L|%e>' --site "$site") == \
    '<100|  2400|2-00:00:00|2026-03-05T10:00:00>' ]]
  fails 2 "--format '%.5z': expected" squeue -o '%i %.5z'
  fails 2 "--states 'CG': expected" squeue -t CG
  site=$root/data/sites/gsi fails 2 "are for Slurm's queue" squeue -t PD
}

test_explain_names_the_jobs_behind_a_limit_a_licence_or_a_dependency() {
  site Licenses=solver:1
  accounts 'modify account a set GrpTRES=cpu=2' 'modify account b set MaxJobs=2' 'add user u4 account=b'
  running 1 n1 1 13:00:00
  running 2 n1 1 12:00:00 UserId=u2
  running 3 n2 1 11:00:00 UserId=u3 Account=b Licenses=solver
  running 4 n2 1 10:30:00 UserId=u3 Account=b
  running 5 n2 1 10:10:00 UserId=u4 Account=b
  job 6
  job 7 UserId=u3 Account=b
  job 8 UserId=u4 Account=b Licenses=solver
  job 9 Dependency=afterok:6,afterany:3
  job 10 NumCPUs=3
  says 'Waits for 2 (running until 2026-03-03T12:00:00), 1 (running) ' explain 6
  says 'Waits for 4 (running until 2026-03-03T10:30:00), 3 (running) ' explain 7
  says 'waits for,1,3 (running until 2026-03-03T11:00:00)' explain 8 --csv
  says 'Waits for 3 (running until 2026-03-03T11:00:00), 6 (pending)' explain 9
  says 'this job alone asks for 3' explain 10
  [[ $(<output) != *'Waits for'* ]]
}

test_a_job_that_the_controller_held_keeps_its_reason() {
  site
  job 1 Priority=0 Reason=launch_failed_requeued_held
  plan_is <<<'1 launch_failed_requeued_held'
  says 'Reason launch_failed_requeued_held: it is held' explain 1
}

test_sbatch_names_the_line_of_a_bad_value() {
  site
  printf '%s\n' '#!/bin/sh' '#SBATCH -N 1' '#SBATCH --time=1h' >job.sh
  fails 2 "job.sh:3: --time is '1h'" sbatch --test-only job.sh
  fails 2 "fairwarp: --time is '2h'" sbatch --test-only -t 2h job.sh
  refuses '--ntasks is more than' -N 1-2 --ntasks-per-node=2 -n 5
  lands_on 'n[1-3]' --me --ntasks-per-node=2 -n 5
  refuses "user 'u7' has no association" -u u7
}

test_compare_names_the_terms_that_differ() {
  site PriorityWeightJobSize=1000 PriorityWeightPartition=10
  wide 1 1 60
  job 2
  printf '%s\n' 'JOBID|PARTITION|PRIORITY|SITE|JOBSIZE|PARTITION' '1|p|510|0|500|10' \
    '2|p|160|0|141|20' >sprio.psv
  says '1,p,u1,260,510,-250,no,JOBSIZE 2,p,u1,150,160,-10,no,PARTITION ' sprio --compare --csv
  has_text 'which no output records (rows that differ in that alone: 1)'
}

test_squeue_shows_the_jobs_that_a_start_would_preempt() {
  site 'NodeName=n[1-2]' PreemptType=preempt/partition_prio PreemptMode=CANCEL \
    'PartitionName=p Nodes=ALL' 'PartitionName=urgent Nodes=n2 PriorityTier=2'
  running 1 n1 8 12:00:00
  running 2 n2 8 12:00:00
  job 3 Partition=urgent
  says '1 p job u1 R 1:00:00 1 n1 2 p job u1 PR 1:00:00 1 n2 3 urgent job u1 R 0:00 1 n2' squeue
}

test_set_shows_the_queue_under_another_policy() {
  site=$delftblue
  says '1011 compute-p 636363636 0 636363636' sprio --set PriorityWeightAge=0
  says '1010 compute-p tides u4 PD 2026-03-03T22:00:00' squeue --start \
    --set PriorityWeightFairshare=0
  says '1015 compute-p prototyp u9 R' squeue --set account.innovation.MaxJobs=2
  fails 2 'the nearest is PriorityWeightAge' sprio --set PriorityWieghtAge=0
}

test_compare_finds_the_last_pass_from_the_captured_ages() {
  cp "$delftblue"/* .
  fails 2 'has no priorities to compare with' sprio --compare
  sed -i /last_priority/d capture.json
  "$fairwarp" sprio -l --site . --now 2026-03-03T09:57:00 >captured
  mv captured sprio.psv
  says '10 of 10 priorities agree, with ages at 2026-03-03T09:57:00 (inferred' sprio --compare
  says '0 of 10 priorities agree' sprio --compare --set PriorityWeightFairshare=999
}

test_private_data_gives_captured_figures_and_no_start() {
  site PrivateData=jobs,usage PriorityWeightFairshare=1000
  rm sacctmgr-commands.txt
  printf '%s\n' 'Account|User|RawShares|RawUsage|FairShare|LevelFS' 'a|u1|1|70|0.250000|0.5' >sshare.psv
  job 1 Reason=Resources
  says 'so FAIRSHARE is the captured one' sprio --me
  has_text '1 p u1 250 0 250'
  says '(Resources)' squeue
  says 'Fairshare 0.250000, as captured' explain 1
  has_text 'Start not known: PrivateData'
  fails 2 'any start time would be wrong' squeue --start
  fails 2 'any start time would be wrong' availability
  fails 2 'any start time would be wrong' sbatch --test-only
}

test_explain_names_what_the_job_lacks() {
  site Licenses=matlab:4 GresTypes=gpu 'NodeName=n1 Gres=gpu:2' 'NodeName=n2 Features=small'
  reservation course n2 10:30:00 12:00:00 Users=root
  running 1 n1 2 11:00:00 Licenses=matlab:3 TRES=cpu=2,mem=6000M,gres/gpu=2
  wide 2 1 60 ReqNodeList=n1
  job 3 Licenses=matlab:2
  job 4 TresPerNode=gres:gpu:1
  job 5 MinMemoryNode=4000M ExcNodeList=n2
  job 6 Features=small
  job 7 NumCPUs=7 ExcNodeList=n2
  says 'Resources: it takes whole nodes, and too few that suit it are idle (0)' explain 2
  has_text 'Asks for 8 CPUs'
  says ': it needs 2 of 4 license/matlab, with 3 in use' explain 3
  has_text 'Waits for 1 (running until 2026-03-03T11:00:00)'
  says 'have too few GPUs free' explain 4
  says 'have too little memory free' explain 5
  says 'its time limit runs into reservation course' explain 6
  says 'have too few CPUs free' explain 7
}
