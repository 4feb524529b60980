// What the library's calls send to a GPU and fetch from it.

#include <functional>

#include "kernels/queue_entry.hpp"
#include "tests/apps/library/engine.hpp"
#include "tests/emulator/emulator.hpp"

namespace fairwarp::testing {
namespace {

/// 200 more users with a job each, on the emulated GPU and on the CPU.
class LibraryTraffic : public ::testing::Test {
 protected:
  static constexpr std::uint64_t kUsers = 200;
  /// A few records, and far less than a column of the queue or the tree.
  static constexpr std::size_t kFewBytes = 3 * sizeof(QueueEntry);

  LibraryTraffic() {
    std::vector<fairwarp_association> users;
    std::vector<OwnJob> jobs;
    for (std::uint64_t id = 100; id < 100 + kUsers; ++id) {
      users.push_back(user(id));
      jobs.emplace_back(job_of(id, 1, 10)).association = id;
    }
    after([&](const Engine& engine) {
      put_small_cluster(engine);
      engine.put(users);
      engine.put(jobs);
    });
  }

  static fairwarp_association user(std::uint64_t id, std::uint32_t priority = 0) {
    return {.id = id, .parent = 2, .user = id, .is_user = 1, .shares = 1, .priority = priority};
  }

  /// The counts of a change and of the pass that follows, whose answer is checked.
  emulator::Counters after(const std::function<void(const Engine&)>& change) {
    emulator::take_counters();
    change(cpu);
    change(gpu);
    EXPECT_EQ(gpu.order(0, 3), cpu.order(0, 3));
    return emulator::take_counters();
  }

  Rules rules{{"PriorityWeightFairshare=1000", "PriorityWeightAssoc=2000",
               "PriorityWeightJobSize=100", "PriorityDecayHalfLife=60"}};
  Engine cpu{rules};
  Engine gpu{rules, FAIRWARP_CUDA};
};

TEST_F(LibraryTraffic, FollowsTheChangeAndTheHeadOfTheOrder) {
  const std::vector<std::function<void(const Engine&)>> changes{
      [](const Engine& engine) { engine.charge(300, {{0, 11, 300, 8}}); },
      [](const Engine& engine) { engine.set_usage({{0, 100, 5000}}); },
      [](const Engine& engine) { engine.put({user(150, 7)}); },
      [](const Engine& engine) { engine.put({OwnNode{{.id = 8, .cpus = 4}}}); }};
  for (const auto& change : changes) {
    SCOPED_TRACE(&change - changes.data());
    const emulator::Counters counts = after(change);
    EXPECT_LT(counts.bytes_to_device, kFewBytes);
    EXPECT_LT(counts.bytes_to_host / counts.waits, kUsers * sizeof(std::uint32_t) / 2);
  }
  EXPECT_EQ(gpu.rank(0, 1).front().job, 150);
}

TEST_F(LibraryTraffic, LeavesUsageToTheHostsLogHoweverManyPeriodsPass) {
  const auto usage_of = [](const Engine& engine) {
    std::vector<double> usage;
    for (const fairwarp_usage& row : engine.usage({FAIRWARP_ROOT, 1, 11, 12, 21})) {
      usage.push_back(row.usage);
    }
    return usage;
  };
  // More than the log holds.
  after([](const Engine& engine) {
    for (int period = 0; period < 70; ++period) engine.charge(300 + period, {{0, 11, 7, 0.1}});
  });
  EXPECT_EQ(usage_of(gpu), usage_of(cpu));

  // The charges in the log go to the account that the user had then.
  after([](const Engine& engine) {
    engine.charge(300, {{0, 12, 300, 3}});
    engine.put({{.id = 12, .parent = 2, .user = 2, .is_user = 1, .shares = 1}});
  });
  emulator::plant(emulator::Fault::kFailingLaunches);
  after([](const Engine& engine) {
    engine.charge(300, {{0, 12, 300, 3}});
    engine.set_usage({{0, 21, 9}});
  });
  emulator::plant(emulator::Fault::kNone);
  EXPECT_EQ(fairwarp_backend(gpu), FAIRWARP_CPU);
  EXPECT_EQ(usage_of(gpu), usage_of(cpu));
}

}  // namespace
}  // namespace fairwarp::testing
