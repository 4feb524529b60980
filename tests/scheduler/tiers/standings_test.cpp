#include "scheduler/tiers/standings.hpp"

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "kernels/core/random.hpp"

namespace fairwarp::tiers {
namespace {

/// One user's jobs, numbered from 1, in both kinds of standings.
class Line {
 public:
  explicit Line(Allowance allowance) { allow(allowance); }

  void allow(Allowance allowance) {
    for (const auto& each : both_) each->set_allowance(UserId{0}, allowance);
  }
  void add(std::uint32_t job, bool may_be_opportunistic) {
    is_running[job] = false;
    for (const auto& each : both_) {
      each->add({JobId{job}, UserId{0}, false, may_be_opportunistic, &needs_});
    }
  }
  void start(std::uint32_t job) {
    is_running[job] = true;
    ++clock_;
    for (const auto& each : both_) each->start(JobId{job}, at_second(clock_));
  }
  void end(std::uint32_t job) {
    is_running.erase(job);
    for (const auto& each : both_) each->remove(JobId{job});
  }

  /// By id: N, V for Overflow, O and H.
  std::string tiers() const {
    std::array<std::string, 2> letters;
    for (const auto& [job, runs] : is_running) {
      for (const std::size_t i : {0, 1})
        letters[i] += "NVOH"[static_cast<int>(both_[i]->tier(JobId{job}))];
    }
    EXPECT_EQ(letters[0], letters[1]);
    EXPECT_EQ(promoted_[0], promoted_[1]);
    return letters[0];
  }

  std::map<std::uint32_t, bool> is_running;

 private:
  NodePool pool_;
  SlotNeeds needs_{.pool = &pool_};
  std::int64_t clock_ = 0;
  std::array<std::vector<JobId>, 2> promoted_;
  std::array<std::unique_ptr<Standings>, 2> both_{
      make_plain_standings([this](JobId job) { promoted_[0].push_back(job); }),
      make_tuned_standings([this](JobId job) { promoted_[1].push_back(job); })};
};

std::string ten_jobs_of(const std::string& role, bool may_be_opportunistic) {
  Line line(TierRules().roles.at(role));
  for (std::uint32_t job = 1; job <= 10; ++job) line.add(job, may_be_opportunistic);
  return line.tiers();
}

TEST(TierStandings, CountWaitingJobsAgainstEachRolesAllowance) {
  EXPECT_EQ(ten_jobs_of("undergraduate", true), "NNNOOOOOOO");
  EXPECT_EQ(ten_jobs_of("undergraduate", false), "NNNHHHHHHH");
  for (const char* const role : {"postgraduate", "staff"}) {
    EXPECT_EQ(ten_jobs_of(role, true), "NNNNNVVOOO");
    EXPECT_EQ(ten_jobs_of(role, false), "NNNNNVVHHH");
  }
  EXPECT_EQ(ten_jobs_of("administrator", true), "NNNNNNNNNN");
  EXPECT_EQ(ten_jobs_of("administrator", false), "NNNNNNNNNN");
}

TEST(TierStandings, PromoteARunningJobBeforeAHeldOne) {
  Line line({5, 2});
  for (std::uint32_t job = 1; job <= 9; ++job) line.add(job, job < 9);
  for (std::uint32_t job = 1; job <= 8; ++job) line.start(job);
  EXPECT_EQ(line.tiers(), "NNNNNVVOH");
  line.end(1);
  EXPECT_EQ(line.tiers(), "NNNNNVVH");
  line.end(2);
  EXPECT_EQ(line.tiers(), "NNNNNVV");
}

TEST(TierStandings, PromoteTheJobThatStartedFirst) {
  Line line({1, 0});
  for (std::uint32_t job = 1; job <= 3; ++job) line.add(job, true);
  for (const std::uint32_t job : {1, 3, 2}) line.start(job);
  line.end(1);
  EXPECT_EQ(line.tiers(), "ON");
}

TEST(TierStandings, DemoteOnlyWaitingJobs) {
  Line line({3, 1});
  for (std::uint32_t job = 1; job <= 4; ++job) line.add(job, job != 3);
  line.start(1);
  line.start(2);
  EXPECT_EQ(line.tiers(), "NNNV");
  line.allow({1, 0});
  EXPECT_EQ(line.tiers(), "NNHO");
  line.end(1);
  EXPECT_EQ(line.tiers(), "NHO");
}

TEST(TierStandings, AgreeAfterEveryChange) {
  Random random(1);
  Line line({2, 1});
  for (int change = 0; change < 3000 && !HasFailure(); ++change) {
    const std::uint32_t job = random.below(16);
    if (random.chance(0.03)) {
      line.allow({random.below(6), random.chance(0.1) ? kUnlimitedCount : random.below(4)});
    } else if (!line.is_running.contains(job)) {
      line.add(job, random.chance(0.6));
    } else if (!line.is_running[job] && random.chance(0.7)) {
      line.start(job);
    } else {
      line.end(job);
    }
    EXPECT_EQ(line.tiers().size(), line.is_running.size());
  }
}

}  // namespace
}  // namespace fairwarp::tiers
