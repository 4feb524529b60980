// The figures of a backfill cycle. In put_small_cluster(), job 2 reserves all the nodes from 3600
// to 7200, job 3 reserves one from then to 14400, and backfill starts job 4.

#include <utility>

#include "tests/apps/library/engine.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

fairwarp_cycle last_cycle(const Engine& engine) {
  fairwarp_cycle cycle{sizeof cycle};
  EXPECT_OK(fairwarp_get_cycle(engine, &cycle));
  return cycle;
}

/// Job 5 is like job 4, and comes last.
fairwarp_cycle small_cycle_under(Lines settings) {
  const Engine engine(Rules{std::move(settings)});
  put_small_cluster(engine);
  engine.put({job_of(5, 1, 30)});
  engine.plan(0);
  return last_cycle(engine);
}

TEST(LibraryCycle, CountsAWholeQueue) {
  const fairwarp_cycle cycle = small_cycle_under({});
  EXPECT_EQ(cycle.depth, 4);
  EXPECT_EQ(cycle.depth_tried, 4);
  // The map is cut at 3600, 7200 and 14400.
  EXPECT_EQ(cycle.table_size, 4);
  EXPECT_EQ(cycle.end, FAIRWARP_END_OF_QUEUE);
}

TEST(LibraryCycle, NamesTheCapThatEndedIt) {
  const fairwarp_cycle tested = small_cycle_under({"SchedulerParameters=bf_max_job_test=2"});
  EXPECT_EQ(tested.end, FAIRWARP_MAX_JOB_TEST);
  EXPECT_EQ(tested.depth_tried, 2);
  const fairwarp_cycle started = small_cycle_under({"SchedulerParameters=bf_max_job_start=1"});
  EXPECT_EQ(started.end, FAIRWARP_MAX_JOB_START);
  EXPECT_EQ(started.depth_tried, 3);
  EXPECT_EQ(small_cycle_under({"SchedulerParameters=bf_node_space_size=2"}).end,
            FAIRWARP_NODE_SPACE_SIZE);
}

TEST(LibraryCycle, CountsJobsPastAUsersCapButDoesNotTryThem) {
  const fairwarp_cycle cycle = small_cycle_under({"SchedulerParameters=bf_max_job_user=1"});
  EXPECT_EQ(cycle.depth, 4);
  EXPECT_EQ(cycle.depth_tried, 1);
}

TEST(LibraryCycle, IsOfTheLastPlanOnly) {
  const Engine engine(Rules{});
  put_small_cluster(engine);
  fairwarp_cycle cycle{sizeof cycle};
  EXPECT_EQ(fairwarp_get_cycle(engine, &cycle), FAIRWARP_BAD_ARGUMENT);
  EXPECT_TRUE(is_line_with(fairwarp_error(), "no plan to ask"));
  engine.plan(0);
  EXPECT_EQ(last_cycle(engine).depth, 3);
  engine.plan(0, 0);
  EXPECT_EQ(last_cycle(engine).depth, 0);

  EXPECT_EQ(fairwarp_get_cycle(engine, nullptr), FAIRWARP_BAD_ARGUMENT);
  cycle.size = 0;
  EXPECT_EQ(fairwarp_get_cycle(engine, &cycle), FAIRWARP_BAD_ARGUMENT);
}

}  // namespace
}  // namespace fairwarp::testing
