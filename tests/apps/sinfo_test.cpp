#include "apps/cli/slurm/sinfo.hpp"

#include <gtest/gtest.h>

namespace fairwarp {
namespace {

/// n1 is draining, n2 drained, n3 idle, n4 failing, n5 down and n6 not there yet.
Site site_in_every_state() {
  using enum NodeState;
  Site site;
  site.nodes.state = {kDrained, kDrained, kUp, kFailing, kDown, kFuture};
  site.nodes.kind.resize(6);
  site.allocated = {{.cpus = 1}};
  site.partitions = {
      {.name = "a-long-name", .nodes = {{NodeId{0}, 6}}, .is_default = true},
      {.name = "empty", .state = PartitionState::kDown, .max_time = std::chrono::days{100}},
      {.name = "hidden", .nodes = {{NodeId{2}, 1}}, .is_hidden = true, .max_time = Duration{300}}};
  return site;
}

TEST(Sinfo, PrintsSlurmsSummary) {
  EXPECT_EQ(summarize_partitions(site_in_every_state(), {}),
            "PARTITION    AVAIL  TIMELIMIT   NODES(A/I/O/T) NODELIST\n"
            "a-long-name*    up   infinite          1/2/2/5 n[1-5]\n"
            "empty         down 100-00:00:          0/0/0/0 \n");
}

TEST(Sinfo, ShowsAHiddenPartitionThatIsNamed) {
  EXPECT_EQ(
      summarize_partitions(site_in_every_state(), {.partitions = {"hidden"}, .omits_header = true}),
      "hidden       up       5:00          0/1/0/1 n3\n");
}

TEST(Sinfo, GivesSecondsInCsv) {
  EXPECT_EQ(summarize_partitions(site_in_every_state(),
                                 {.site = {.format = TableFormat::kCsv}, .shows_hidden = true}),
            "partition,default,avail,time_limit,allocated,idle,other,total,nodelist\n"
            "a-long-name,yes,up,,1,2,2,5,n[1-5]\n"
            "empty,no,down,8640000,0,0,0,0,\n"
            "hidden,no,up,300,0,1,0,1,n3\n");
}

}  // namespace
}  // namespace fairwarp
