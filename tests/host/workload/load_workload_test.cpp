#include "host/workload/load_workload.hpp"

#include <fmt/format.h>

#include "host/text/input_limits.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

using Numbers = std::vector<std::int64_t>;
using Skipped = std::map<std::string, std::uint64_t>;

struct Line {
  std::int64_t number = 1;
  std::int64_t submit = 0;
  std::int64_t wait = -1;
  std::int64_t run_time = 10;
  std::int64_t allocated = 1;
  std::int64_t requested = -1;
  std::int64_t limit = 60;
  std::int64_t user = 1;
  std::int64_t group = 1;
};

std::string trace(const std::vector<Line>& lines, std::string text = "; MaxProcs: 8\n") {
  for (const auto& [number, submit, wait, run, allocated, requested, limit, user, group] : lines) {
    text += fmt::format("{} {} {} {} {} -1 -1 {} {} -1 1 {} {} -1 -1 -1 -1 -1\n", number, submit,
                        wait, run, allocated, requested, limit, user, group);
  }
  return text;
}

class Loading : public InputFiles {
 protected:
  Workload load(const std::vector<std::string>& texts, const MachineRequest& machine = {}) {
    std::vector<std::filesystem::path> files;
    files.reserve(texts.size());
    for (const std::string& text : texts) {
      files.push_back(write(text, fmt::format("{}.swf", files.size() + 1)));
    }
    return load_workload(files, machine, notify);
  }

  std::string refusal_of(const std::string& text, const MachineRequest& machine = {}) {
    return refusal([&] { load({text}, machine); });
  }
};

TEST_F(Loading, CountsEachRecordThatCannotRunUnderOneReason) {
  const Workload workload = load({trace({{.number = 1, .submit = -1, .run_time = 0},
                                         {.number = 2, .run_time = 0},
                                         {.number = 3, .run_time = -1},
                                         {.number = 4, .allocated = 0},
                                         {.number = 5, .requested = 9},
                                         {.number = 6, .allocated = 9, .requested = 8}})});
  EXPECT_EQ(workload.jobs.number, Numbers{6});
  EXPECT_EQ(workload.records, 6);
  EXPECT_EQ(workload.skipped, (Skipped{{"larger_than_machine", 1},
                                       {"no_processors", 1},
                                       {"no_run_time", 2},
                                       {"no_submit_time", 1}}));
}

TEST_F(Loading, CutsRunsToTheirLimitAndGivesALimitWhereThereIsNone) {
  const JobTable jobs = load({trace({{.number = 1, .submit = 5, .wait = 2, .run_time = 61},
                                     {.number = 2, .submit = 5, .run_time = 60},
                                     {.number = 3, .submit = 5, .run_time = 99, .limit = -1},
                                     {.number = 4, .submit = 5, .run_time = 98, .limit = 0}})})
                            .jobs;
  const std::vector<Duration> expected{Duration{60}, Duration{60}, Duration{99}, Duration{98}};
  EXPECT_EQ(jobs.run_time, expected);
  EXPECT_EQ(jobs.time_limit, expected);
  EXPECT_EQ(jobs.ending, (std::vector{Ending::kTimeout, Ending::kCompleted, Ending::kCompleted,
                                      Ending::kCompleted}));
  EXPECT_EQ(jobs.recorded_start, (std::vector{at_second(7), kNever, kNever, kNever}));
  ASSERT_EQ(notices.size(), 2);
  EXPECT_TRUE(is_line_with(notices[0], "no requested time are given their run time as limit: 2"));
  EXPECT_TRUE(is_line_with(notices[1], "1 of 4 jobs ran over their requested time"));
}

TEST_F(Loading, KeepsTheLargestTimes) {
  const std::int64_t most = kMaxSeconds;
  const JobTable jobs = load({trace({{1, most, most, most, 1, 1, most}})}).jobs;
  EXPECT_EQ(jobs.submit.front(), at_second(most));
  EXPECT_EQ(jobs.run_time.front(), Duration{most});
  EXPECT_EQ(jobs.recorded_start.front(), at_second(2 * most));
}

TEST_F(Loading, MergesFilesBySubmitTimeAndThenNumber) {
  const Workload workload =
      load({trace({{9, 20}, {4, 30}, {8, 10}}), trace({{5, 20}}, "; MaxProcs: 16\n")});
  EXPECT_EQ(workload.jobs.number, (Numbers{8, 5, 9, 4}));
  EXPECT_EQ(workload.site.nodes.size(), 16);
  EXPECT_TRUE(is_line_with(notices.at(0), "MaxProcs from 8 to 16"));
}

TEST_F(Loading, DropsACopyOfARecordAndRenumbersAnotherJobWithItsNumber) {
  const Workload workload = load({trace({{1, 50}, {2, 60}}), trace({{1, 40}, {2, 60}})});
  EXPECT_EQ(workload.jobs.number, (Numbers{1, 3, 2}));
  EXPECT_EQ(workload.jobs.submit.front(), at_second(40));
  EXPECT_EQ(workload.skipped, (Skipped{{"duplicate", 1}}));
  EXPECT_TRUE(is_line_with(notices.at(0), "renumbered from 3 to 3"));
}

TEST_F(Loading, CreatesAssociationsInOrderOfFirstSubmission) {
  const Workload workload = load({trace({{.number = 1, .submit = 9, .user = 7, .group = 2},
                                         {.number = 2, .user = 7, .group = 3},
                                         {.number = 3, .requested = 99, .user = 5, .group = 5},
                                         {.number = 4, .user = 7, .group = -1},
                                         {.number = 5, .user = -1, .group = 3},
                                         {.number = 6, .user = 7, .group = 3}})});
  const AssociationTree& tree = workload.site.associations;
  const auto path = [&](AssocId assoc) { return tree.account_of(assoc) + "/" + tree.name(assoc); };
  std::string created;
  for (std::uint32_t i = 1; i < tree.size(); ++i) created += path(AssocId{i}) + " ";
  EXPECT_EQ(created, "root/root root/g3 g3/u7 root/u7 g3/unknown root/g2 g2/u7 ");
  std::string owners;
  for (const AssocId assoc : workload.jobs.assoc) owners += path(assoc) + " ";
  EXPECT_EQ(owners, "g3/u7 root/u7 g3/unknown g3/u7 g2/u7 ");
}

TEST_F(Loading, SizesTheMachineByTheFlagsAndThenTheHeader) {
  const auto sizes = [&](const MachineRequest& machine) {
    const Workload workload = load({trace({{.requested = 5}})}, machine);
    return fmt::format("{} of {}x{}", workload.jobs.nodes.front(), workload.site.nodes.size(),
                       workload.site.nodes.kinds.front().cpus);
  };
  EXPECT_EQ(sizes({}), "5 of 8x1");
  EXPECT_EQ(sizes({.procs = 20}), "5 of 20x1");
  EXPECT_EQ(sizes({.nodes = 6}), "5 of 6x1");
  EXPECT_EQ(sizes({.nodes = 6, .cores_per_node = 4}), "2 of 6x4");
  EXPECT_EQ(sizes({.cores_per_node = 2}), "3 of 4x2");
  EXPECT_TRUE(notices.empty());
  EXPECT_EQ(sizes({.cores_per_node = 3}), "2 of 3x3");
  EXPECT_TRUE(is_line_with(notices.at(0), "8 processors are rounded up to 3 nodes"));
}

TEST_F(Loading, SaysWhatToTryWhenThereIsNothingToRun) {
  const std::vector<Line> wide{{.number = 1, .requested = 12}, {.number = 2, .requested = 40}};
  EXPECT_TRUE(is_line_with(refusal_of(trace(wide, "")),
                           "give 'procs' (the largest job, number 2, needs 40)"));
  EXPECT_TRUE(is_line_with(refusal_of(trace(wide)), "(2 larger_than_machine)"));
  EXPECT_TRUE(is_line_with(refusal_of(trace(wide)), "try procs=40"));
  EXPECT_TRUE(is_line_with(refusal_of(trace({{.run_time = 0}, {.allocated = -1}})),
                           "1.swf: no record can run (1 no_processors, 1 no_run_time)"));
  EXPECT_TRUE(is_line_with(refusal([&] { load({}); }), "no workload"));
}

TEST_F(Loading, RefusesAnImpossibleMachineBeforeItReads) {
  const std::string unread = "not a trace";
  EXPECT_TRUE(is_line_with(refusal_of(unread, {.procs = 0}), "at least 1"));
  EXPECT_TRUE(is_line_with(refusal_of(unread, {.procs = 4, .nodes = 4}), "give one of them"));
  EXPECT_TRUE(is_line_with(refusal_of(unread, {.nodes = kMaxNodes + 1}), "over the limit"));
  EXPECT_TRUE(is_line_with(refusal_of(unread, {.nodes = 65536, .cores_per_node = 65536}),
                           "over the limit"));
}

}  // namespace
}  // namespace fairwarp::testing
