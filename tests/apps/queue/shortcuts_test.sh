# shellcheck shell=bash disable=SC2154 # run.sh sets fairwarp.
# Corners in which a shortcut could leave the reference's schedule, and which random sites seldom reach.

# submitted ID USER SUBMIT SECONDS MINUTES PARTITIONS NODES CPUS [SBATCH_OPTION...]
submitted() {
  [[ -e sacct.psv ]] ||
    echo 'JobID|User|Submit|Elapsed|Timelimit|Partition|ReqNodes|ReqCPUS|SubmitLine' >sacct.psv
  echo "$1|$2|2026-03-03T$3|$4|$5|$6|$7|$8|sbatch ${*:9} job.sh" >>sacct.psv
}

# replays_alike: both back ends write the same jobs.csv, which is left in cpu/.
replays_alike() {
  for backend in reference cpu; do "$fairwarp" simulate --site . --backend $backend --out $backend; done
  diff reference/jobs.csv cpu/jobs.csv
}

test_the_first_of_the_lighter_nodes_in_a_tree_gets_the_spare_cpus() {
  site TopologyPlugin=topology/tree 'NodeName=n1 Weight=2' 'NodeName=n2 Weight=1' 'NodeName=n3 Weight=3'
  captured 26.05.0
  printf 'SwitchName=%s\n' 'a Nodes=n[1-2]' 'b Nodes=n3' 'top Switches=a,b' >topology.conf
  submitted 1 u1 08:00:00 500 100 p 3 9 -N3 -c3 --mincpus=4
  submitted 2 u1 08:00:10 50 100 p 1 3 -N1 -c3
  replays_alike
  grep -E '^2,.*,n2(,|$)' cpu/jobs.csv
}

test_jobs_that_have_started_elsewhere_do_not_count_towards_a_partitions_depth() {
  site SchedulerType=sched/builtin SchedulerParameters=partition_job_depth=3,batch_sched_delay=0 \
    'PartitionName=p Nodes=n1 PriorityTier=2 Default=YES' 'PartitionName=q Nodes=n2 QOS=one'
  accounts 'add qos one MaxJobsPU=1'
  echo 'Name|TimeStart|TimeEnd|Flags|NodeName
m|2026-03-03T08:33:00|2026-03-03T10:30:00|MAINT|n1' >sacctmgr-reservation.psv
  submitted 1 u1 08:00:00 5000 100 q 1 1
  submitted 2 u1 08:01:40 50 100 p,q 1 1 --time-min=10
  submitted 3 u1 08:01:40 50 10 p,q 1 1
  submitted 4 u1 08:01:40 50 10 p,q 1 1
  submitted 5 u2 08:01:40 50 10 q 1 1
  replays_alike
}

test_maui_does_not_count_a_deferred_job_as_bypassed() {
  site 'NodeName=n[1-4] CPUs=1'
  echo 'Event|NodeName|TimeStart|TimeEnd|State
Node|n4|2026-03-03T08:00:50|2026-03-03T08:03:20|DRAIN' >sacctmgr-event.psv
  submitted 1 u1 08:00:00 2000 100 p 1 1
  submitted 2 u1 08:01:40 50 100 p 4 4
  submitted 3 u1 08:06:40 50 100 p 4 4
  submitted 4 u1 08:06:40 50 100 p 4 4
  submitted 5 u2 08:08:20 50 10 p 1 1
  for backend in reference cpu; do says 'past 2 jobs' explain 5 --policy maui --backend $backend; done
}
