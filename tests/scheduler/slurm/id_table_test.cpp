#include "scheduler/slurm/jobs/id_table.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <map>

#include "kernels/core/random.hpp"

namespace fairwarp::slurm {
namespace {

TEST(IdTable, AgreesWithAMapWhileIdsComeAndGo) {
  // In a small table, runs of slots often wrap around the end.
  for (const std::uint32_t ids : {3U, 14U, 500U}) {
    SCOPED_TRACE(::testing::Message() << "ids and seed " << ids);
    Random random(ids);
    IdTable<int> table;
    std::map<std::uint64_t, int> expected;
    for (int step = 1; step < 5000; ++step) {
      // 0 and the greatest id are among them.
      const std::uint64_t id = std::uint64_t{random.below(ids)} - 1;
      ASSERT_EQ(table.find(id), expected.contains(id) ? expected[id] : 0);
      if (expected.erase(id) > 0) {
        table.erase(id);
      } else {
        table.insert(id, expected[id] = step);
      }
    }
    EXPECT_EQ(table.size(), expected.size());
    std::size_t visited = 0;
    table.for_each([&](int /*value*/) { ++visited; });
    EXPECT_EQ(visited, expected.size());
  }
}

}  // namespace
}  // namespace fairwarp::slurm
