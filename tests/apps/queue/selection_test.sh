# shellcheck shell=bash
# Which nodes a job gets.

free_6_8_3_8() {
  site
  running 1 n1 2 12:00:00
  running 2 n3 5 12:00:00
}

test_best_fit_works_on_runs_and_not_on_single_nodes() {
  free_6_8_3_8
  job 3 NumCPUs=3 CPUs/Task=3
  job 4 NumCPUs=4 CPUs/Task=4
  job 5
  plan_is <<<$'3 now n3\n4 now n4\n5 now n4'
}

test_a_job_of_at_most_one_node_takes_the_first_that_fits_from_26_05() {
  free_6_8_3_8
  lands_on n3 -N1 -c3 --slurm-version 25.11
  captured 26.05.3
  lands_on n1 -N1 -c3
  lands_on n1 -n1 -c3
  lands_on n3 -c3
  lands_on n3 -n3
}

test_a_node_offers_only_the_cpus_of_its_tasks_from_23_02_5() {
  site 'NodeName=n[1-5] CPUs=16'
  running 1 n1 1 12:00:00
  running 2 'n[2,4]' 32 12:00:00
  running 3 n5 4 12:00:00
  lands_on 'n[3,5]' -N2 --ntasks-per-node=8 --slurm-version 23.02.4
  lands_on 'n[1,3]' -N2 --ntasks-per-node=8 --slurm-version 23.02.5
}

test_whole_nodes_come_from_the_smallest_run_that_is_enough_or_else_the_largest() {
  site 'NodeName=n[1-14]'
  running 1 'n[3,8,10]' 24 12:00:00
  for plugin in select/cons_tres select/linear; do
    lands_on n9 -N1 --exclusive --set SelectType=$plugin
    lands_on 'n[4-6]' -N3 --exclusive --set SelectType=$plugin
    lands_on 'n[4-7,9]' -N5 --exclusive --set SelectType=$plugin
    lands_on 'n[1-2,4-7,11-14]' -N10 --exclusive --set SelectType=$plugin
  done
  says 'to start at 2026-03-03T12:00:00' sbatch --test-only -N5 --contiguous
}

test_least_loaded_goes_by_the_fraction_of_free_cpus() {
  site 'NodeName=n[1-2] CPUs=16' 'NodeName=n[3-4] CPUs=4'
  running 1 'n[1-2]' 16 12:00:00
  running 2 'n[3-4]' 2 12:00:00
  lands_on n3 --set SelectTypeParameters=CR_Core_Memory,CR_LLN
  lands_on 'n[1,3-4]' -N3 --set partition.p.LLN=YES
}

test_pack_serial_at_end_takes_the_last_node_for_one_cpu() {
  site SchedulerParameters=pack_serial_at_end
  lands_on n4
  lands_on n1 -c2
}

test_lighter_nodes_go_first_and_names_are_ordered_as_numbers() {
  site 'NodeName=n10 Weight=5' 'NodeName=n2 Weight=5' 'NodeName=b1 Weight=9'
  for plugin in select/cons_tres select/linear; do
    lands_on n2 --set SelectType=$plugin
    lands_on 'n[2,10]' -N2 --set SelectType=$plugin
    lands_on 'b1,n[2,10]' -N3 --set SelectType=$plugin
  done
}

test_select_linear_shares_no_node() {
  site SelectType=select/linear 'NodeName=n[1-2]'
  running 1 n1 8 12:00:00
  job 2
  job 3
  plan_is <<<$'2 now n2\n3 Resources 11:00:00 n2'
}

test_on_a_tree_a_job_takes_the_smallest_leaf_that_holds_it() {
  site 'NodeName=n[1-9]' TopologyPlugin=topology/tree
  printf '%s\n' 'SwitchName=s1 Nodes=n[1-4]' 'SwitchName=s2 Nodes=n[5-6]' \
    'SwitchName=s3 Nodes=n[7-9]' 'SwitchName=top Switches=s[1-3]' >topology.conf
  for plugin in select/cons_tres select/cons_res; do
    lands_on 'n[5-6]' -N2 --set SelectType=$plugin
    lands_on 'n[7-9]' -N3 --set SelectType=$plugin
    lands_on 'n[1-6]' -N6 --set SelectType=$plugin
  done
  lands_on 'n[7-8]' -N2 -w n8
  lands_on 'n[1-2]' -N2 --set TopologyPlugin=topology/none
}

test_memory_keeps_a_job_off_a_node_with_free_cpus() {
  site 'NodeName=n[1-2]'
  running 1 n1 1 12:00:00 TRES=cpu=1,mem=6000M
  lands_on n1 --mem=2000
  lands_on n2 --mem=2001
  lands_on n2 --mem=0
  lands_on n2 -c3 --mem-per-cpu=1000
  lands_on n1 --mem=2001 --set SelectTypeParameters=CR_Core
  refuses 'no node in p has 9G of memory' --mem=9G
}

test_a_request_is_rounded_up_to_cores_or_raised_for_its_memory() {
  site 'NodeName=n1 CPUs=8 Sockets=1 CoresPerSocket=4 ThreadsPerCore=2'
  says 'using 4 processors' sbatch --test-only -c3
  says 'using 3 processors' sbatch --test-only -c3 --set SelectTypeParameters=CR_CPU_Memory
  says 'using 8 processors' sbatch --test-only --exclusive
  says 'using 6 processors' sbatch --test-only --mem-per-cpu=6000 --set MaxMemPerCPU=1000
}

test_a_typed_gres_matches_its_type_and_an_untyped_one_any() {
  site GresTypes=gpu NodeName=n1 'NodeName=n2 Gres=gpu:v100:2' 'NodeName=n3 Gres=gpu:a100:4'
  lands_on n3 --gres=gpu:a100:1
  lands_on n3 --gres=gpu:3
  lands_on 'n[2-3]' --gpus=6
  refuses 'no node in p has gres/gpu:h100=1' --gres=gpu:h100:1
  refuses 'no node in p has gres/gpu=5' --gres=gpu:5
  refuses 'Invalid generic resource' --gres=fpga

  running 1 n3 1 12:00:00 TRES=cpu=1,gres/gpu=3,gres/gpu:a100=3
  job 2 TresPerNode=gres:gpu:h100:1
  job 3 TresPerNode=gres:gpu:2
  job 4 TresPerNode=gres:gpu:a100:2
  plan_is <<<$'2 BadConstraints\n3 now n2\n4 Resources 12:00:00 n3'
  says "no node has 'gres/gpu:h100'" squeue
}

test_features_and_node_lists_narrow_the_nodes() {
  site 'NodeName=n1 Features=old' 'NodeName=n2 Features=new' 'NodeName=n3 Features=new,big' \
    'NodeName=n4 Features=old,big'
  lands_on n3 -C 'new&big'
  lands_on 'n[2-4]' -N3 -C 'new|big'
  lands_on 'n[3-4]' -N2 -C '(old|new)&big'
  lands_on n2 -C new -x n3
  lands_on 'n[3-4]' -N2 -w n3
  refuses 'no node in p has the features old&new' -C 'old&new'
  refuses 'no set of nodes in p has all' -N3 -C old
  refuses "no node has the feature 'odd'" -C odd
}

test_a_constraint_that_is_only_approximated_gets_a_notice() {
  site 'NodeName=n[1-2] Features=old' 'NodeName=n[3-4] Features=new'
  says 'in a constraint are not modelled' sbatch --test-only -N2 -C '[old|new]'
  job 1 'Features=old*1'
  says 'in a constraint are not modelled' squeue
}

test_nodes_that_are_down_or_drained_take_no_job() {
  site
  printf 'NodeName=%s\n' 'n1 State=DOWN' 'n2 State=IDLE+DRAIN' 'n3 State=IDLE' 'n4 State=IDLE' \
    >scontrol-node.txt
  job 1 ReqNodeList=n2
  wide 2 2 60
  wide 3 3 60
  plan_is <<<$'1 ReqNodeNotAvail\n2 now n[3-4]\n3 Resources'
}

test_select_linear_takes_the_largest_and_last_of_unequal_nodes() {
  site SelectType=select/linear 'NodeName=n[1-2] CPUs=4' 'NodeName=n[3-4] CPUs=16'
  lands_on n1 -n4
  lands_on n4 -n9
  lands_on 'n[3-4]' -n20
}

test_a_lighter_run_displaces_the_one_with_a_required_node() {
  site 'NodeName=n[1-2] Weight=3' 'NodeName=n3 Weight=2'
  lands_on 'n[1,3]' -n10 -w n1
}

test_select_linear_adds_one_kind_of_node_after_another() {
  site SelectType=select/linear 'NodeName=n[1-2] CPUs=4' 'NodeName=n[3-4] CPUs=16'
  lands_on 'n[1-2]' -n5
}

test_select_linear_counts_only_the_cpus_of_the_tasks_on_a_node() {
  site SelectType=select/linear 'NodeName=n1 CPUs=16' 'NodeName=n[2-3] CPUs=4'
  lands_on n1 -N1 --ntasks-per-node=2 -x n2
}

test_select_linear_plans_without_weights() {
  site SelectType=select/linear 'NodeName=n1 Weight=9' 'NodeName=n2 Weight=1'
  running 1 'n[1-2]' 16 11:00:00
  job 2
  plan_is <<<'2 Resources 11:00:00 n1'
}

test_select_linear_uses_up_the_smallest_leaves_of_a_tree() {
  site SelectType=select/linear 'NodeName=n[1-9]' TopologyPlugin=topology/tree
  printf '%s\n' 'SwitchName=s1 Nodes=n[1-4]' 'SwitchName=s2 Nodes=n[5-6]' \
    'SwitchName=s3 Nodes=n[7-9]' 'SwitchName=top Switches=s[1-3]' >topology.conf
  lands_on 'n[7-9]' -N3
  lands_on 'n[1,5-9]' -N6
}

# Three CPUs are two tasks' worth, so n3 has too few GPUs and splits the run.
test_the_least_cpus_of_a_node_add_no_task_that_would_need_a_gpu() {
  site GresTypes=gpu 'NodeName=n1 Gres=gpu:2'
  captured 24.11.0
  running 1 n1 1 12:00:00 TresPerNode=gres/gpu:1
  job 2 NumCPUs=2 NumTasks=1 CPUs/Task=2 MinCPUsNode=3 TresPerTask=gres/gpu:1
  plan_is -j 2 <<<'2 now n1'
}
