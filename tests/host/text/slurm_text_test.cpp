#include <gtest/gtest.h>

#include "host/text/values/host_list.hpp"
#include "host/text/values/slurm_time.hpp"

namespace fairwarp {
namespace {

TEST(SlurmDuration, TakesItsUnitsFromTheSeparators) {
  EXPECT_EQ(parse_slurm_duration("90"), Duration{5'400});
  EXPECT_EQ(parse_slurm_duration("1:30"), Duration{90});
  EXPECT_EQ(parse_slurm_duration("1:02:03"), Duration{3'723});
  EXPECT_EQ(parse_slurm_duration("2-1"), Duration{176'400});
  EXPECT_EQ(parse_slurm_duration("2-1:30"), Duration{178'200});
  EXPECT_EQ(parse_slurm_duration("2-01:30:05"), Duration{178'205});
  EXPECT_EQ(format_slurm_duration(Duration{178'205}), "2-01:30:05");
  for (const char* text : {"", "-5", "1-", "1:2:3:4", "1.5", "1:2-3", "99999999999"}) {
    EXPECT_FALSE(parse_slurm_duration(text)) << text;
  }
}

TEST(HostList, NumbersNodesFromOne) {
  EXPECT_EQ(format_host_list("n", {}), "");
  EXPECT_EQ(format_host_list("n", NodeList{{NodeId{2}, 1}}), "n3");
  EXPECT_EQ(format_host_list("n", NodeList{{NodeId{0}, 4}, {NodeId{6}, 1}}), "n[1-4,7]");
}

}  // namespace
}  // namespace fairwarp
