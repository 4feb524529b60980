// The rules by which a job's nodes are chosen.

#include "tests/scheduler/slurm/timeline.hpp"

namespace fairwarp::slurm {
namespace {

using SelectionRule = Timeline;
INSTANTIATE_TEST_SUITE_P(On, SelectionRule, host_backends(), backend_label);

TEST_P(SelectionRule, BestFitWorksOnRunsAndNotOnSingleNodes) {
  begin(4, {"SelectType=select/cons_tres"}, "22.05");
  running(1, 1, {.cpus = 2});
  running(2, 3, {.cpus = 5});
  // The free CPUs are 6, 8, 3 and 8. Once n3 is full, the runs have 14 and 8.
  submit(3, {.cpus = 3});
  submit(4, {.cpus = 4});
  submit(5, {.cpus = 1});
  EXPECT_EQ(passes(), (Lines{"3 starts on n3", "4 starts on n4", "5 starts on n4"}));
}

TEST_P(SelectionRule, InRelease26AJobOfOneNodeTakesTheFirstThatFits) {
  const auto choice_in = [&](std::string_view version) {
    begin(4, {}, version);
    running(1, 1, {.cpus = 2});
    running(2, 3, {.cpus = 5});
    submit(3, {.cpus = 3, .request = {.max_nodes = 1}});
    return passes();
  };
  EXPECT_EQ(choice_in("25.11"), Lines{"3 starts on n3"});
  EXPECT_EQ(choice_in("26.05"), Lines{"3 starts on n1"});
}

TEST_P(SelectionRule, WholeNodesComeFromTheSmallestRunThatIsEnoughOrElseTheLargest) {
  for (const char* type : {"SelectType=select/linear", "SelectType=select/cons_tres"}) {
    const auto choice_of = [&](std::uint32_t count) {
      begin(8, {type});
      running(1, 4);
      running(2, 7);  // The idle runs are n1-3, n5-6 and n8.
      submit(3, {.nodes = count});
      return passes();
    };
    EXPECT_EQ(choice_of(1), Lines{"3 starts on n8"}) << type;
    EXPECT_EQ(choice_of(2), Lines{"3 starts on n5-6"}) << type;
    EXPECT_EQ(choice_of(4), Lines{"3 starts on n1-3,8"}) << type;
  }
}

TEST_P(SelectionRule, AContiguousJobWaitsForOneRun) {
  begin(4);
  running(1, 2);
  submit(2, {.nodes = 3, .request = {.is_contiguous = true}});
  EXPECT_EQ(plan(), Lines{"2 Resources 1:00 n1-3"});
}

TEST_P(SelectionRule, LighterNodesGoFirst) {
  for (const char* type : {"SelectType=select/linear", "SelectType=select/cons_tres"}) {
    begin(3, {type});
    NodeRecord heavy = plain_node();
    heavy.kind.weight = 2;
    put_node(1, heavy);
    submit(1, {.nodes = 2});
    submit(2);
    EXPECT_EQ(passes(), (Lines{"1 starts on n2-3", "2 starts on n1"})) << type;
  }
}

TEST_P(SelectionRule, OtherModesReplaceBestFit) {
  const auto choice_with = [&](const std::string& setting) {
    begin(3, {setting}, "25.11");
    running(1, 1, {.cpus = 6});
    running(2, 3, {.cpus = 4});
    submit(3, {.cpus = 1});
    return passes();
  };
  EXPECT_EQ(choice_with("partition.batch.LLN=NO"), Lines{"3 starts on n1"});
  EXPECT_EQ(choice_with("partition.batch.LLN=YES"), Lines{"3 starts on n2"});
  EXPECT_EQ(choice_with("pack_serial_at_end=yes"), Lines{"3 starts on n3"});
}

TEST_P(SelectionRule, ARangeOrASpreadTakesAsManyNodesAsItCan) {
  begin(6);
  submit(1, {.request = {.max_nodes = 3, .prefers_max_nodes = true}});
  submit(2, {.cpus = 3, .request = {.is_spread = true}});
  EXPECT_EQ(passes(), (Lines{"1 starts on n1-3", "2 starts on n4-6"}));
}

TEST_P(SelectionRule, NamedNodesAreTakenOrLeft) {
  begin(4);
  submit(1, {.request = {.excluded_nodes = node_list(1, 1)}});
  submit(2, {.nodes = 2, .request = {.required_nodes = node_list(4, 4)}});
  EXPECT_EQ(passes(), (Lines{"1 starts on n2", "2 starts on n3-4"}));
}

TEST_P(SelectionRule, ANodeNeedsTheFeaturesAndMustBeUp) {
  begin(3);
  NodeRecord node = plain_node();
  node.kind.features = {"fast"};
  put_node(3, node);
  node.kind.features = {"fast", "rare"};
  node.state = NodeState::kDrained;
  put_node(2, node);
  submit(1, {.request = {.features = "none"}});
  submit(2, {.request = {.features = "fast&rare"}});
  submit(3, {.request = {.features = "fast|rare"}});
  EXPECT_EQ(plan(), (Lines{"1 BadConstraints", "2 ReqNodeNotAvail", "3 starts on n3"}));
}

TEST_P(SelectionRule, ANodeOffersOnlyTheCpusThatItsMemoryCovers) {
  begin(3);
  submit(1, {.cpus = 6, .request = {.memory = {Memory::Per::kCpu, 2000}}});
  submit(2, {.cpus = 1, .request = {.memory = {Memory::Per::kNode, 0}}});
  submit(3, {.cpus = 1, .request = {.memory = {Memory::Per::kNode, 3000}}});
  EXPECT_EQ(passes(), (Lines{"1 starts on n1-2", "2 starts on n3", "3 starts on n2"}));
}

TEST_P(SelectionRule, AJobOverMaxMemPerCpuIsGivenMoreCpus) {
  begin(2, {"MaxMemPerCPU=1000"});
  submit(1, {.cpus = 2, .request = {.memory = {Memory::Per::kCpu, 1500}}});
  submit(2, {.cpus = 1, .request = {.memory = {Memory::Per::kNode, 2500}}});
  passes();
  EXPECT_EQ(controller().running().at({1}).tres[kCpuTres], 4);
  EXPECT_EQ(controller().running().at({1}).tres[kMemoryTres], 3000);
  EXPECT_EQ(controller().running().at({2}).tres[kCpuTres], 3);
}

TEST_P(SelectionRule, CpusAreHandedOutInWholeCoresOrSockets) {
  const auto cpus_with = [&](const std::string& unit) {
    begin(1, {"SelectTypeParameters=" + unit});
    NodeRecord node = plain_node();
    node.kind.cpus_per_core = 2;
    node.kind.cpus_per_socket = 4;
    put_node(1, node);
    submit(1, {.cpus = 5});
    passes();
    return controller().running().at({1}).tres[kCpuTres];
  };
  EXPECT_EQ(cpus_with("CR_CPU"), 5);
  EXPECT_EQ(cpus_with("CR_Core"), 6);
  EXPECT_EQ(cpus_with("CR_Socket"), 8);
}

TEST_P(SelectionRule, GpusGoByTypeOrByAnyAndPerNodeTaskOrJob) {
  const auto outcome_of = [&](std::uint32_t cpus, const Request& request) {
    NodeRecord node = plain_node();
    node.kind.gres = {{tres("gres/gpu:a"), 2}};
    put_node(2, node);
    node.kind.gres = {{tres("gres/gpu:b"), 4}};
    put_node(3, node);
    submit(1, {.cpus = cpus, .request = request});
    return plan().front();
  };
  begin(3);
  const TresId any = tres("gres/gpu");
  EXPECT_EQ(outcome_of(1, {.gres_per_node = {{tres("gres/gpu:b"), 1}}}), "1 starts on n3");
  EXPECT_EQ(outcome_of(1, {.gres_per_node = {{any, 3}}}), "1 starts on n3");
  EXPECT_EQ(outcome_of(1, {.gres_per_node = {{any, 5}}}), "1 BadConstraints");
  EXPECT_EQ(outcome_of(1, {.gres_per_job = {{any, 5}}}), "1 starts on n2-3");
  EXPECT_EQ(outcome_of(3, {.gres_per_task = {{any, 2}}}), "1 starts on n2-3");
  EXPECT_EQ(outcome_of(4, {.gres_per_task = {{any, 2}}}), "1 BadConstraints");
}

TEST_P(SelectionRule, OnATreeAJobTakesTheSmallestLeafThatHoldsIt) {
  for (const char* type : {"select/cons_tres", "select/cons_res", "select/linear"}) {
    const auto choice_of = [&](std::uint32_t count) {
      begin(7, {"TopologyPlugin=topology/tree", std::string("SelectType=") + type}, "22.05");
      controller().set_switches({{}, {0, nodes(1, 4)}, {0, nodes(5, 7)}});
      running(1, 1);
      running(2, 7);  // The leaves have n2-4 and n5-6 idle.
      submit(3, {.nodes = count});
      return passes();
    };
    EXPECT_EQ(choice_of(2), Lines{"3 starts on n5-6"}) << type;
    EXPECT_EQ(choice_of(3), Lines{"3 starts on n2-4"}) << type;
    // If no leaf is enough, select/linear begins with the smallest and the others with the largest.
    const bool is_linear = std::string_view(type) == "select/linear";
    EXPECT_EQ(choice_of(4), Lines{is_linear ? "3 starts on n2-3,5-6" : "3 starts on n2-5"}) << type;
  }
}

TEST_P(SelectionRule, OnATreeALighterClassIsUsedInFull) {
  begin(4, {"TopologyPlugin=topology/tree"});
  controller().set_switches({{}, {0, nodes(1, 1)}, {0, nodes(2, 4)}});
  NodeRecord heavy = plain_node();
  heavy.kind.weight = 2;
  for (const std::uint32_t node : {2U, 3U, 4U}) put_node(node, heavy);
  submit(1, {.nodes = 3});
  EXPECT_EQ(passes(), Lines{"1 starts on n1-3"});
}

}  // namespace
}  // namespace fairwarp::slurm
