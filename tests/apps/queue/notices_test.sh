# shellcheck shell=bash disable=SC2154 # run.sh sets fairwarp and root.
# What is said of a site's keys and records, and which of its files goes first.

notices() { "$fairwarp" "$@" --site . 2>output >/dev/null; }
lacks_text() { ! grep -F -- "$1" output; }

history() {
  printf '%s\n' 'JobID|User|Account|Partition|Submit|Start|ElapsedRaw|TimelimitRaw|NCPUS|State' \
    '1|u1|a|p|2026-03-03T09:00:00|2026-03-03T09:00:00|600|120|1|COMPLETED' >sacct.psv
}

test_the_queue_follows_the_controller_and_a_replay_slurm_conf() {
  site 'PartitionName=p Nodes=ALL Default=YES MaxTime=60 AllowAccounts=b,a' PriorityWeightPartition=10 \
    SchedulerParameters=bf_window=60 EnforcePartLimits=ALL
  echo 'PartitionName=p AllowAccounts=a,b Nodes=n[1-4] MaxTime=03:00:00 State=UP' >scontrol-partition.txt
  echo 'NodeName=n1 CPUTot=8 RealMemory=8000 State=IDLE Weight=5' >scontrol-node.txt
  printf '%s\n' 'PriorityWeightPartition = 70' 'SchedulerParameters = (null)' 'MaxJobCount = 10000' \
    >scontrol-config.txt
  job 1 TimeLimit=02:00:00
  plan_is <<<'1 now n2'
  says ' 1 p 70 ' sprio
  has_text 'partition p has MaxTime=03:00:00, unlike in slurm.conf; the controller is followed'
  has_text "nodes such as 'n1' differ from slurm.conf in Weight; the controller is followed"
  has_text 'has PriorityWeightPartition=70 (not 10), bf_window=1440 (not 60), unlike slurm.conf'
  history
  says '"PriorityWeightPartition": "10"' simulate --json
  has_text '1 PartitionTimeLimit'
  (($(grep -c '^fairwarp.*; a replay follows slurm.conf' output) == 3))
}

test_files_that_agree_get_no_notice() {
  site PriorityFlags=NO_NORMAL_PART PreemptType=preempt/partition_prio PreemptMode=REQUEUE
  printf '%s\n' 'PriorityFlags = NO_NORMAL_ALL' 'DefMemPerCPU = 1' 'KillWait = 30 sec' \
    >scontrol-config.txt
  echo 'PartitionName=p AllowQos=ALL Default=YES Nodes=n[1-4] PreemptMode=REQUEUE State=UP' \
    >scontrol-partition.txt
  notices squeue
  [[ ! -s output ]]
}

test_a_partition_that_the_controller_has_deleted_is_gone_from_the_queue() {
  site 'PartitionName=old Nodes=ALL' 'PartitionName=p Nodes=ALL'
  echo 'PartitionName=p Nodes=n[1-4] State=UP' >scontrol-partition.txt
  says "lacks partitions of slurm.conf, such as 'old'" sinfo -s
  lacks_text 'old '
}

test_an_odd_waiting_job_gets_no_start_and_its_dependants_wait() {
  local field
  for field in NumNodes=some NumCPUs=-4 Partition=gone TimeLimit=long SubmitTime=noon Nice=x \
    Dependency=whenever:3 ReqNodeList=nowhere MinMemoryNode=much TresPerNode=: ArrayTaskId=9-1 \
    Priority=high JobState=DOZING Contiguous=perhaps; do
    site
    job 1 Reason=Priority "$field"
    job 2
    job 3 Dependency=afterany:1
    plan_is <<<$'1 Priority\n2 now n1\n3 Dependency' 2>output
    has_text 'the job gets no start (job 1)'
    says 'its record cannot be read' explain 1
    says '"unreadable": 1' simulate --queue --json
  done
}

test_an_odd_running_job_keeps_its_nodes() {
  local field
  for field in NumNodes=some Partition=gone TRES=lots 'NodeList=n[1-4],gone' StartTime=noon \
    JobState=DOZING TimeLimit=long; do
    site
    running 1 'n[1-4]' 32 11:00:00 "$field"
    job 2
    plan_is <<<'2 Resources 11:00:00 n1' 2>output
    has_text 'the job keeps its nodes as far as can be told (job 1)'
  done
}

test_a_line_break_in_a_name_or_comment_costs_no_other_job_its_nodes() {
  site
  running 1 'n[1-4]' 32 11:00:00
  echo 'JobId=2 JobName=broken UserId=u1(1)' >>scontrol-job.txt
  echo 'JobId=0 JobName=rest' >>scontrol-job.txt
  job 1
  job 3
  plan_is <<<$'2 None\n3 Resources 11:00:00 n1' 2>output
  has_text 'it is listed twice'
}

test_what_is_not_modelled_is_one_line_of_what_touches_a_job() {
  site SchedulerParameters=bf_continue,max_rpc_cnt=9,bf_busy_nodes CompleteWait=0 MCSPlugin=mcs/none \
    'PartitionName=p Nodes=ALL Default=YES' 'PartitionName=q Nodes=ALL RootOnly=YES' \
    'PartitionName=unused Nodes=ALL Alternate=p' PreemptParameters=send_user_signal
  accounts 'add qos idle LimitFactor=2'
  job 1
  job 2 Partition=q ThreadSpec=2
  notices squeue
  has_text 'fairwarp: RootOnly, bf_busy_nodes are not modelled;'
  has_text 'thread-spec is not modelled'
  (($(wc -l <output) == 2))
  says 'bf_busy_nodes touches this job, and is not modelled' explain 1
  says 'RootOnly, ThreadSpec, bf_busy_nodes touch this job' explain 2
  says 'Alternate touches jobs in partition unused, 0 in the queue (./slurm.conf:13:' keys
  has_text 'LimitFactor touches jobs under QOS idle'
  has_text 'max_rpc_cnt touches only the pace of a busy controller'
  says 'max_rpc_cnt are not modelled' squeue --set max_rpc_cnt=60
}

test_notices_are_in_the_summary_and_the_report() {
  site SchedulerParameters=bf_busy_nodes Prologg=x 'PartitionName=p Nodes=ALL Default=YES' \
    'PartitionName=q Nodes=ALL RootOnly=YES'
  history
  notices simulate --out run
  notices sweep --vary load=1,2 --out grid
  for file in run/summary.json run/report.html grid/runs/*/summary.json; do
    grep -q '"bf_busy_nodes is not modelled' "$file"
    grep -q 'Prologg.* is not known' "$file"
  done
}

test_an_unknown_key_gets_the_nearest_known_one() {
  site PriorityWieghtAge=5 SchedulerParameters=bf_windw=5 PriorityFlags=MAX_TRESS \
    'NodeName=n1 Gres=gpu:1' 'NodeSet=s Nods=n1' 'DownNodes=n1 Reson=x' PreemptParameters=youngest
  echo 'Name=gpu Fiel=/dev/null' >gres.conf
  accounts 'add qos q Priorty=1' 'modify account a set Fairshar3=2'
  notices squeue
  for key in PriorityWeightAge bf_window MAX_TRES Nodes Reason youngest_first File Priority Fairshare; do
    has_text "is not known and has no effect; did you mean $key?"
  done
}

test_what_slurm_accepts_is_accepted() {
  site PriorityWeightTRES=CPU=-320 PriorityWeightPartition=1000 EnforcePartLimits=true \
    PriorityMaxAge=INFINITE SchedulerParameters=bf_interval=0 'PowerAction=off Program=/bin/true' \
    'PartitionName=p Nodes=ALL Default=UP TRESBillingWeights=CPU=1,Node=-5'
  job 1 NumCPUs=8
  says ' 1 p 920 ' sprio
  says 'to start at' sbatch --test-only --container-type=x --mem-update=5@1 --resources=a
}

test_sacctmgr_passes_over_what_exists_and_takes_first_letters() {
  site
  accounts 'add acct lab fair=100 par=top' 'add account lab fairshare=5' 'add user u1 acc=lab' \
    'add user u1 account=lab share=9' 'add qos q prio=3' 'add qos q priority=9' 'delete user nobody' \
    'mod user u1 set qos+=q' reconfigure
  says ' lab 100 ' sshare -a
  has_text ' lab u1 1 '
  job 1 QOS=q
  says ' 1 p 3 ' sprio --set PriorityWeightQOS=1 --set PriorityFlags=NO_NORMAL_QOS
}

test_a_spreadsheets_total_is_no_qos() {
  site PriorityWeightQOS=1000
  printf '%s\n' 'Name|Priority' 'normal|10' 'total|20' 'Total|30' >sacctmgr-qos.psv
  job 1
  says ' 1 p 500 ' sprio
  has_text "the row 'Total' is taken for a spreadsheet's sums"
}

test_the_table_says_of_each_key_of_slurm_conf_what_its_reader_does() {
  local place key value status
  site
  history
  "$fairwarp" keys --csv >table
  "$fairwarp" simulate --site . --json | sed -n '/"settings"/,/}/s/^ *"\(.*\)": ".*/\1/p' >modelled
  [[ -s modelled ]]
  while read -r key; do grep -qiE "^slurm.conf,($key,|SchedulerParameters,$key),modelled" table; done <modelled
  while IFS=, read -r place key value status; do
    [[ $place == slurm.conf && $key != PreemptMode && ($value || $status != modelled) ]] || continue
    [[ $key != @(Scheduler|Preempt)Parameters ]] || value+='=1'
    site "$key=${value:-1}"
    "$fairwarp" keys --site . --csv >output 2>errors
    [[ $(<errors) != *'not known'* ]]
    (($(wc -l <output) == 1)) || [[ $status == 'not modelled' ]]
    (($(wc -l <output) == 2)) || [[ $status != 'not modelled' ]]
  done <table
}
# It starts the command a thousand times, on lines that differ too little to interest a sanitizer.
[[ -z ${FAIRWARP_SANITIZER:-} ]] || unset test_the_table_says_of_each_key_of_slurm_conf_what_its_reader_does

test_a_sweep_looks_for_its_array_where_it_was_submitted() {
  local sweep=(sweep --vary 'load=1,2' --submit --out grid)
  site
  history
  mkdir bin
  printf '%s\n' '#!/bin/sh' 'echo >>submitted' 'echo "7;far"' >bin/sbatch
  # shellcheck disable=SC2016 # The script expands it.
  printf '%s\n' '#!/bin/sh' '[ "$SLURM_CLUSTERS" != near,far ] || printf "CLUSTER: near\nCLUSTER: far\n7\n"' \
    >bin/squeue
  chmod +x bin/*
  PATH=$PWD/bin:$PATH
  SLURM_CLUSTERS=near,far says 'submitted 2 runs as job 7' "${sweep[@]}"
  SLURM_CLUSTERS=near,far fails 1 'job 7 is still in the queue' "${sweep[@]}"
  fails 1 'job 7 is still in the queue' "${sweep[@]}"
  (($(wc -l <submitted) == 1))
}
