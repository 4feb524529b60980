#include "kernels/ensemble.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "kernels/core/random.hpp"
#include "kernels/cuda/backend.hpp"
#include "kernels/cuda/tuning.hpp"
#include "kernels/steered_ensemble.hpp"
#include "tests/kernels/every_backend.hpp"

namespace fairwarp::testing {
namespace {

using enum Operation;

struct TestJob {
  std::int64_t submit;
  std::uint32_t nodes;
  std::uint32_t limit;
  std::uint32_t run = limit;
};

/// The inputs of every order here.
enum Input : std::uint32_t { kSubmit, kLimit, kNodes, kSpare };

struct TestOrder {
  std::vector<Instruction> program;
  bool is_bounded = true;
  bool favours_age = true;
};

constexpr Instruction kWait{.column = kSubmit, .is_elapsed = true};

const TestOrder oldest_first{{kWait}};
const TestOrder youngest_first{{{.column = kSubmit}}, true, false};
const TestOrder shortest_first{{{.scale = -1, .column = kLimit}}};
const TestOrder expansion_factor{
    {kWait, {.column = kLimit, .operation = kAdd}, {.column = kLimit, .operation = kDivide}}};
/// wait > 40 ? nodes : -limit
const TestOrder wide_once_old{{{.column = kNodes},
                               {.column = kSpare, .operation = kStore},
                               {.scale = -1, .column = kLimit},
                               {.column = kSpare + 1, .operation = kStore},
                               kWait,
                               {.scale = 0, .offset = 40, .operation = kGreater},
                               {.column = kSpare, .operation = kChoose}},
                              true,
                              false};
/// sqrt(150 - wait)
const TestOrder fails_once_old{
    {{.scale = -1, .offset = 150, .is_elapsed = true}, {.operation = kSquareRoot}}, false, false};
const TestOrder calls_host{
    {kWait, {.operation = kCall, .function = [](double wait) { return std::sin(wait); }}},
    false,
    false};

Ensemble ensemble_of(const std::vector<TestJob>& jobs) {
  Ensemble ensemble{.input_values = std::vector<double>(kSpare * jobs.size()),
                    .keeps_schedules = true};
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> last_like;
  for (std::uint32_t id = 0; id < jobs.size(); ++id) {
    const auto [submit, nodes, limit, run] = jobs[id];
    ensemble.jobs.push_back(
        {{Duration{limit}, nodes, JobId{id}}, run, at_second(submit), at_second(submit)});
    if (const auto [last, is_new] = last_like.try_emplace({nodes, limit}, id); !is_new) {
      EnsembleJob& ahead = ensemble.jobs[std::exchange(last->second, id)];
      ahead.next_in_line = JobId{id};
      ensemble.jobs.back().line = ahead.line;
    }
    ensemble.input_values[kSubmit * jobs.size() + id] = static_cast<double>(submit);
    ensemble.input_values[kLimit * jobs.size() + id] = limit;
    ensemble.input_values[kNodes * jobs.size() + id] = nodes;
  }
  return ensemble;
}

/// Over the jobs from `first` on.
Member& add_member(Ensemble& ensemble, std::uint32_t nodes, const TestOrder& order,
                   std::uint32_t first = 0) {
  const auto size_of = [](const auto& array) { return static_cast<std::uint32_t>(array.size()); };
  ensemble.members.push_back(
      {.first = JobId{first},
       .jobs = size_of(ensemble.jobs) - first,
       .nodes = nodes,
       .order = {kSpare, kSpare + 2, true, order.is_bounded, order.favours_age},
       .first_instruction = size_of(ensemble.programs),
       .instructions = size_of(order.program),
       .first_input = size_of(ensemble.input_begins)});
  ensemble.programs.insert(ensemble.programs.end(), order.program.begin(), order.program.end());
  for (std::size_t input = 0; input < kSpare; ++input) {
    ensemble.input_begins.push_back(input * ensemble.jobs.size() + first);
  }
  return ensemble.members.back();
}

/// Few distinct times and sizes, so that events and values tie.
Ensemble random_ensemble(Random& random, std::size_t size, std::uint32_t widest) {
  std::vector<TestJob> jobs;
  for (std::int64_t submit = 0; jobs.size() < size; submit += 10 * (random.below(4) / 3)) {
    const std::uint32_t limit = 10 * random.between(1, 12);
    jobs.push_back({submit, random.chance(0.7) ? random.between(1, 2) : random.between(1, widest),
                    limit, std::min(limit, 10 * random.between(1, 16))});
  }
  Ensemble ensemble = ensemble_of(jobs);
  for (EnsembleJob& job : ensemble.jobs) {
    if (random.chance(0.1)) job.cancel = job.submit + Duration{10 * random.below(9)};
    job.was_running = random.chance(0.1);
  }
  return ensemble;
}

class Ensembles : public EveryBackend {
 protected:
  static EnsembleResults run(const Ensemble& ensemble) {
    return run_ensemble({GetParam().backend, GetParam().threads}, ensemble);
  }

  /// By job, or -1.
  static std::vector<std::int64_t> starts(const Ensemble& ensemble, std::size_t member = 0) {
    std::vector<std::int64_t> seconds(ensemble.members[member].jobs, -1);
    const EnsembleResults results = run(ensemble);
    for (const auto [start, job] : results.schedule(member)) seconds[job] = epoch_seconds(start);
    return seconds;
  }

  static void expect_the_reference(const Ensemble& ensemble) {
    const EnsembleResults tested = run(ensemble);
    const EnsembleResults expected = run_ensemble({Backend::kReference}, ensemble);
    for (std::size_t member = 0; member < ensemble.members.size(); ++member) {
      EXPECT_EQ(tested.figures[member], expected.figures[member]) << "member " << member;
      EXPECT_TRUE(std::ranges::equal(tested.schedule(member), expected.schedule(member)))
          << "member " << member;
    }
  }

  /// The members that the GPU does not finish itself.
  static void expect_left_to_the_cpu(const Ensemble& ensemble,
                                     const std::vector<std::uint32_t>& members) {
    if (GetParam().backend != Backend::kCuda) return;
    EnsembleResults results(ensemble);
    EXPECT_EQ(cuda::run_ensemble(ensemble, results), members);
  }
};

using Seconds = std::vector<std::int64_t>;

TEST_P(Ensembles, BackfillOnlyWhatSparesTheHead) {
  // Job 1 waits for second 100, and leaves one node over.
  Ensemble ensemble = ensemble_of({{0, 2, 100}, {1, 4, 50}, {2, 2, 99}, {3, 1, 500}, {4, 2, 96}});
  add_member(ensemble, 5, oldest_first);
  add_member(ensemble, 5, oldest_first).backfills = false;
  EXPECT_EQ(starts(ensemble, 0), (Seconds{0, 100, 150, 3, 4}));
  EXPECT_EQ(starts(ensemble, 1), (Seconds{0, 100, 150, 150, 150}));
  expect_left_to_the_cpu(ensemble, {});
}

TEST_P(Ensembles, GiveEachMemberItsOwnOrderMachineAndWindow) {
  Ensemble ensemble = ensemble_of({{0, 1, 100}, {1, 1, 50}, {2, 2, 30}, {3, 1, 20}});
  add_member(ensemble, 1, shortest_first);
  add_member(ensemble, 2, oldest_first, 1).jobs = 2;
  EXPECT_EQ(starts(ensemble, 0), (Seconds{0, 120, -1, 100}));
  EXPECT_EQ(starts(ensemble, 1), (Seconds{1, 51}));
}

TEST_P(Ensembles, GiveFiguresWithoutSchedules) {
  Ensemble ensemble = ensemble_of({{0, 1, 100, 60}, {10, 1, 50}, {20, 1, 5}});
  ensemble.keeps_schedules = false;
  add_member(ensemble, 1, oldest_first);
  const EnsembleResults results = run(ensemble);
  EXPECT_EQ(results.figures.front(), (MemberFigures{3, 3, 1, Duration{140}, Duration{90},
                                                    1 + 2 + 9.5, 115, at_second(115)}));
  EXPECT_TRUE(results.schedule(0).empty());
}

TEST_P(Ensembles, MayBeEmpty) {
  Ensemble ensemble = ensemble_of({});
  EXPECT_TRUE(run(ensemble).figures.empty());
  add_member(ensemble, 1, oldest_first);
  EXPECT_EQ(run(ensemble).figures.front(), MemberFigures{.is_valid = 1});
}

TEST_P(Ensembles, VoidOnlyTheMemberWhoseOrderIsNotFinite) {
  Ensemble ensemble = ensemble_of({{0, 1, 200}, {1, 1, 50}});
  add_member(ensemble, 1, fails_once_old);
  add_member(ensemble, 2, fails_once_old);
  add_member(ensemble, 1, calls_host);
  const EnsembleResults results = run(ensemble);
  EXPECT_EQ(results.figures[0], MemberFigures{});
  EXPECT_EQ(results.figures[1].last_end, at_second(200));
  EXPECT_EQ(results.figures[2].last_end, at_second(250));
  expect_left_to_the_cpu(ensemble, {2, 0});
}

TEST_P(Ensembles, HoldMoreJobsThanAWarpHasLanes) {
  std::vector<TestJob> jobs;
  jobs.reserve(69);
  for (std::uint32_t i = 0; i < 35; ++i) jobs.push_back({0, 1, 100 - i / 2, 40 + i % 3});
  jobs.push_back({1, 36, 10});
  for (std::uint32_t i = 0; i < 33; ++i) jobs.push_back({2, 2, 120 - i, 5});
  Ensemble ensemble = ensemble_of(jobs);
  add_member(ensemble, 37, expansion_factor);
  expect_the_reference(ensemble);
}

TEST_P(Ensembles, EqualTheReferenceOnLargeRandomWorkloads) {
  for (std::uint32_t seed = 0; seed < 3; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::uint32_t nodes = 8U << (2 * seed);
    Ensemble ensemble = random_ensemble(random, 250, nodes);
    for (const TestOrder* order :
         {&oldest_first, &youngest_first, &shortest_first, &expansion_factor, &wide_once_old,
          &fails_once_old, &calls_host}) {
      add_member(ensemble, nodes, *order);
      add_member(ensemble, nodes - random.below(3), *order, random.below(100)).backfills =
          random.chance(0.5);
    }
    expect_the_reference(ensemble);
  }
}

/// The highest fairshare first, with a little for the wait.
const TestOrder by_fairshare{{{.scale = 1000, .column = kFairshareColumn},
                              {.column = kSubmit, .operation = kAdd, .is_elapsed = true}},
                             true,
                             false};

void add_fairshare_member(Ensemble& ensemble, std::uint32_t nodes, FairshareRules rules) {
  Member& member = add_member(ensemble, nodes, by_fairshare);
  member.order.has_fairshare = true;
  member.rules = static_cast<std::uint32_t>(ensemble.fairshare_rules.size());
  ensemble.fairshare_rules.push_back(std::move(rules));
}

TEST_P(Ensembles, PutFirstTheUserWhoHasRunLeastByTheLastPeriod) {
  ShareTree tree;
  const AssocId busy = tree.add_user(kRootAssoc, 1);
  const AssocId idle = tree.add_user(kRootAssoc, 1);
  Ensemble ensemble = ensemble_of({{0, 1, 100}, {1, 1, 10}, {2, 1, 20}});
  ensemble.jobs[0].owner = ensemble.jobs[1].owner = busy;
  ensemble.jobs[2].owner = idle;
  add_fairshare_member(ensemble, 1, {tree, Duration{100}});
  add_fairshare_member(ensemble, 1, {tree, Duration{101}});
  EXPECT_EQ(starts(ensemble, 0), (Seconds{0, 120, 100}));
  EXPECT_EQ(starts(ensemble, 1), (Seconds{0, 100, 110}));
  expect_left_to_the_cpu(ensemble, {});
}

TEST_P(Ensembles, EqualTheReferenceOnRandomTrees) {
  for (std::uint32_t seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    ShareTree tree;
    std::vector<AssocId> accounts{kRootAssoc};
    std::vector<AssocId> users;
    const auto any_of = [&](const std::vector<AssocId>& ids) {
      return ids[random.below(static_cast<std::uint32_t>(ids.size()))];
    };
    const auto shares = [&] {
      return random.chance(0.1) ? kParentShares : random.chance(0.5) ? 1 : random.below(4);
    };
    while (accounts.size() <= 6 * seed)
      accounts.push_back(tree.add_account(any_of(accounts), shares()));
    while (users.size() < 5 + 5 * seed) users.push_back(tree.add_user(any_of(accounts), shares()));
    Ensemble ensemble = random_ensemble(random, 80, 8);
    for (EnsembleJob& job : ensemble.jobs) job.owner = any_of(users);
    // Without decay, usage often ties.
    add_fairshare_member(ensemble, 8, {tree, Duration{30}, seed % 2 == 0 ? 1 : 0.9});
    add_member(ensemble, 8, shortest_first);
    expect_the_reference(ensemble);
  }
}

TEST_P(Ensembles, StopForTheCallerToChooseTheHead) {
  Ensemble ensemble = ensemble_of({{0, 2, 100}, {1, 2, 50}, {2, 1, 30}, {3, 2, 20}});
  add_member(ensemble, 2, oldest_first);
  const auto steered = make_steered_ensemble({GetParam().backend, GetParam().threads}, ensemble);
  const auto move = [&](Move made) {
    steered->advance({&made, 1});
    return steered->decisions().front();
  };
  EXPECT_THROW(move({0}), std::invalid_argument);
  EXPECT_THROW(move({.first = JobId{1}}), std::invalid_argument);
  EXPECT_EQ(move({}), (Decision{at_second(100), 3, 2}));
  EXPECT_TRUE(std::ranges::equal(
      steered->shown().first(4),
      std::vector<ShownJob>{{99, 50, 2, 1}, {98, 30, 1, 1}, {97, 20, 2, 1}, {}}));
  EXPECT_THROW(move({3}), std::invalid_argument);
  EXPECT_EQ(move({2}), (Decision{at_second(120), 2, 2}));
  EXPECT_EQ(steered->shown()[2], ShownJob{});
  const Decision end = move({1});
  EXPECT_EQ(end.waiting, 0U);
  EXPECT_EQ(end.figures.total_wait, Duration{97 + 118 + 149});
}

TEST_P(Ensembles, GiveTheUsualScheduleWhenSteeredToTheOldestJob) {
  Random random(1);
  Ensemble ensemble = random_ensemble(random, 60, 8);
  add_member(ensemble, 8, oldest_first);
  const auto steered = make_steered_ensemble({GetParam().backend, GetParam().threads}, ensemble);
  steered->advance({{Move{}}});
  while (steered->decisions().front().waiting > 0) steered->advance({{Move{0}}});
  EXPECT_EQ(steered->decisions().front().figures, run(ensemble).figures.front());
}

TEST_P(Ensembles, EqualTheReferenceUnderRandomSteering) {
  Random random(2);
  Ensemble ensemble = random_ensemble(random, 200, 8);
  // The first member has more jobs waiting than are shown.
  for (EnsembleJob& job : std::span(ensemble.jobs).first(150)) job.arrival = job.submit = {};
  add_member(ensemble, 8, oldest_first, 50);
  for (const std::uint32_t nodes : {6, 8, 20})
    add_member(ensemble, nodes, oldest_first, 175).backfills = nodes > 6;
  const auto tested = make_steered_ensemble({GetParam().backend, GetParam().threads}, ensemble);
  const auto expected = make_steered_ensemble({Backend::kReference}, ensemble);
  std::vector<Move> moves(ensemble.members.size());
  for (int step = 0; step < 40; ++step) {
    tested->advance(moves);
    expected->advance(moves);
    ASSERT_TRUE(std::ranges::equal(tested->decisions(), expected->decisions())) << step;
    ASSERT_TRUE(std::ranges::equal(tested->shown(), expected->shown())) << step;
    for (std::size_t place = 0; place < moves.size(); ++place) {
      const std::uint32_t choices = std::min(expected->decisions()[place].waiting, kShownJobs);
      const bool restarts = choices == 0 || random.chance(0.03);
      moves[place] = restarts
                         ? Move{.first = JobId{random.below(201 - ensemble.members[place].jobs)}}
                         : Move{random.below(choices)};
    }
  }
}

TEST_P(Ensembles, FinishOnTheCpuWhatIsTooLargeForAWarp) {
  // On one node they wait, and on as many as there are jobs they run.
  constexpr std::uint32_t kJobs = std::max(cuda::kEnsembleLines, cuda::kEnsembleRunning) + 2;
  Ensemble ensemble = ensemble_of(std::vector<TestJob>(kJobs, {0, 1, 10}));
  add_member(ensemble, 1, youngest_first, kJobs - cuda::kEnsembleLines - 2);
  add_member(ensemble, kJobs, oldest_first);
  const EnsembleResults results = run(ensemble);
  EXPECT_EQ(results.figures[0].last_end, at_second(10 * (cuda::kEnsembleLines + 2)));
  EXPECT_EQ(results.figures[1].jobs, kJobs);
  expect_left_to_the_cpu(ensemble, {0, 1});
}

INSTANTIATE_TEST_SUITE_P(, Ensembles, all_backends(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace fairwarp::testing
