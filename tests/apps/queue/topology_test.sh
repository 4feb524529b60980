# shellcheck shell=bash
# Trees, blocks and topology.yaml.

# tree [LINE...]: leaves of 4, 2 and 3 nodes under one switch.
tree() {
  site 'NodeName=n[1-9]' TopologyPlugin=topology/tree "$@"
  printf '%s\n' 'SwitchName=s1 Nodes=n[1-4]' 'SwitchName=s2 Nodes=n[5-6]' \
    'SwitchName=s3 Nodes=n[7-9]' 'SwitchName=top Switches=s[1-3]' >topology.conf
}

# blocks SIZES: four base blocks of four nodes.
blocks() {
  site 'NodeName=n[1-16]' TopologyPlugin=topology/block
  captured 24.11.5
  printf '%s\n' 'BlockName=b1 Nodes=n[1-4]' 'BlockName=b2 Nodes=n[5-8]' \
    'BlockName=b3 Nodes=n[9-12]' 'BlockName=b4 Nodes=n[13-16]' "BlockSizes=$1" >topology.conf
}

# job_on_one_leaf ID NODES: it would wait two hours for that.
job_on_one_leaf() {
  job "$1" NumNodes="$2-$2" NumCPUs="$2"
  sed -i '$s/$/ Switches=1@02:00:00/' scontrol-job.txt
}

three_topologies() {
  site 'NodeName=n[1-4]' 'PartitionName=p Nodes=ALL Default=YES' \
    'PartitionName=racks Nodes=ALL Topology=racks' 'PartitionName=any Nodes=ALL Topology=loose' "$@"
  captured 25.05.1
  cat >topology.yaml <<'YAML'
---
- topology: loose
  flat: true
- topology: fabric  # Odd and even nodes.
  cluster_default: true
  tree:
    switches:
      - {switch: top, children: "s[1-2]"}
      - switch: s1
        nodes: n[1,3]
      - switch: s2
        nodes: n[2,4]
- topology: racks
  block:
    block_sizes: [2]
    blocks:
      - block: b1
        nodes: n[1,4]
      - block: b2
        nodes: n[2-3]
YAML
}

test_each_partition_has_its_topology_of_topology_yaml() {
  three_topologies
  lands_on 'n[1,3]' -N2
  lands_on 'n[2-3]' -N2 -p racks
  lands_on 'n[1-2]' -N2 -p any
  site=slurm.conf says 'on nodes n[1,3]' sbatch --test-only -N2 -u u1
}

test_topology_yaml_goes_before_topology_conf_from_25_05() {
  three_topologies TopologyPlugin=topology/tree
  echo 'SwitchName=s Nodes=n[3-4]' >topology.conf
  lands_on 'n[1,3]' -N2
  captured 24.11.5
  lands_on 'n[3-4]' -N2
}

test_a_nodes_line_moves_it_to_another_leaf() {
  three_topologies 'NodeName=n[5-7] Topology=fabric:top:s3,racks:b3'
  lands_on 'n[5-7]' -N3
  lands_on 'n[1,3,5-7]' -N5
  lands_on 'n[5-6]' -N2 -p racks -x 'n[1-2]'
}

test_a_fault_in_topology_yaml_is_given_with_its_line() {
  three_topologies
  sed -i 's/s\[1-2\]/s[1-3]/' topology.yaml
  fails 2 "topology.yaml:8: Switches is 's[1-3]': there is no switch 's3'" squeue
  three_topologies
  sed -i 's/\[2\]/[2, 6]/' topology.yaml
  fails 2 "topology.yaml:15: BlockSizes is '2,6': expected the first size times" squeue
  echo '- topology: [' >topology.yaml
  fails 2 'this is not valid YAML' squeue
  printf '%s\n' '- topology: a' '  cluster_defualt: true' >topology.yaml
  says 'did you mean cluster_default?' squeue
}

test_a_job_waits_for_its_switches_until_its_time_is_up() {
  tree SchedulerParameters=max_switch_wait=7200
  running 1 n1 8 10:20:00
  job_on_one_leaf 2 4
  plan_is <<<'2 Resources 10:20:00 n[1-4]'
  # It was submitted an hour ago.
  plan_is --set max_switch_wait=3600 <<<'2 now n[2-5]'
  plan_is --set TopologyPlugin=topology/flat <<<'2 now n[2-5]'
}

test_a_job_that_no_leaf_holds_is_accepted_and_has_no_plan_while_it_waits() {
  tree SchedulerParameters=max_switch_wait=7200
  job_on_one_leaf 1 5
  plan_is <<<'1 Resources'
  says 'once its wait for them is over' explain 1
}

test_a_range_shrinks_to_keep_to_its_switches_from_23_02() {
  tree
  lands_on 'n[1-4]' -N2-6 --switches=1 --slurm-version 23.02
  lands_on 'n[1-6]' -N2-6 --switches=1@0 --slurm-version 23.02
}

test_with_topo_optional_only_switches_bring_in_the_tree() {
  tree TopologyParam=TopoOptional
  lands_on 'n[1-3]' -N3
  lands_on 'n[7-9]' -N3 --switches=1
}

test_a_dragonfly_takes_the_largest_leaf_or_else_a_node_from_each_in_turn() {
  tree TopologyParam=Dragonfly
  lands_on 'n[1-2]' -N2
  lands_on 'n[1-2,5-7]' -N5
}

test_a_leaf_needs_the_cpus_too_from_23_02() {
  tree
  running 1 n5 6 12:00:00
  lands_on 'n[7-8]' -N2 -n12 --slurm-version 23.02
}

test_a_job_waits_for_one_block_of_its_size() {
  blocks 4,8
  running 1 n1 8 11:00:00
  running 2 n5 8 12:00:00
  running 3 n9 8 12:00:00
  running 4 n13 8 12:00:00
  lands_on 'n[14-16]' -N3
  lands_on 'n[10-12,14-16]' -N6
  job 5 NumNodes=4-4 NumCPUs=4
  plan_is <<<'5 Resources 11:00:00 n[1-4]'
}

test_a_job_spans_only_as_many_base_blocks_as_it_must() {
  blocks 4,16
  lands_on 'n[9-10,13-16]' -N6
  lands_on 'n[3-4,13-16]' -N6 -x 'n[1-2,5-7,9-11]'
  refuses 'not available' -N6 -x 'n[1-2,5-6,9-10,13-14]'
}

test_each_segment_lies_in_one_block() {
  blocks 4,16
  lands_on 'n[7-8,11-12,15-16]' -N6 --segment=2 -x 'n[1-2,5-6,9-10,13-14]'
  lands_on 'n[9-11,13-15]' -N6 --segment=3
  refuses 'not available' -N5 --segment=2
  refuses 'not available' -N16 --segment=8
  lands_on 'n[1-16]' -N16 --segment=8 --slurm-version 25.11
  refuses 'not available' -N2 --segment=4
  lands_on 'n[13-14]' -N2 --segment=4 --slurm-version 26.05
}

test_each_segment_needs_its_share_of_the_cpus_on_offer() {
  blocks 4,16
  lands_on 'n[9-10,13-16]' -N6 -n27 --segment=2
  running 1 n13 6 12:00:00
  running 2 n14 6 12:00:00
  lands_on 'n[9-12]' -N4 -n16 --segment=2 -x 'n[15-16]'
}

test_a_range_in_blocks_takes_its_fewest_nodes_from_a_block_that_has_them() {
  blocks 4,16
  lands_on 'n[9-11]' -N3-8 -x 'n[13-15]'
}

test_a_node_outside_the_blocks_serves_only_if_no_block_offers_any() {
  blocks 4,16
  sed -i /b4/d topology.conf
  lands_on 'n[13-14]' -N2 -x 'n[1-12]'
  refuses 'not available' -n3 --segment=2
}

test_the_older_plugins_begin_with_the_leaf_of_a_required_node() {
  tree
  for plugin in select/cons_res select/linear; do
    lands_on 'n[1-5]' -N5 -w n1 --set SelectType=$plugin
  done
}

test_cons_res_looks_for_a_switch_with_the_most_nodes_of_a_range() {
  tree SelectType=select/cons_res
  lands_on 'n[1,5-9]' -N2-6
}

test_cons_res_starts_a_job_on_the_lighter_nodes_of_a_tree() {
  tree SelectType=select/cons_res
  sed -i 's/^NodeName=n\[1-9\]$/NodeName=n[1-4]\nNodeName=n[5-9] Weight=2/' slurm.conf
  lands_on 'n[1-2]' -N2
}

test_select_linear_counts_memory_only_with_cr_memory() {
  site SelectType=select/linear
  sed -i '/SelectTypeParameters/d' slurm.conf
  job 1 MinMemoryNode=1000M
  says 'cpu=8,node=1' squeue --csv
  says 'cpu=8,mem=1000M,node=1' squeue --csv --set SelectTypeParameters=CR_Memory
}
