#include "scheduler/slurm/selection/ready_selector.hpp"

#include <gtest/gtest.h>

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/core/random.hpp"
#include "scheduler/slurm/config/settings.hpp"
#include "scheduler/slurm/selection/eligibility.hpp"
#include "tests/scheduler/random_site.hpp"

namespace fairwarp::slurm {
namespace {

using Selected = std::optional<std::pair<NodeList, std::vector<Amount>>>;

/// A random site's machine, with both selectors.
class TwoSelectors {
 public:
  explicit TwoSelectors(std::uint64_t seed) : drawn_(testing::random_site(seed, 40)) {
    for (std::size_t i = 0; i < site_.requests.size(); ++i) {
      const auto id = id_at<RequestId>(i);
      all_needs.emplace_back(layout_, id, site_.requests[id].partitions.front());
    }
    rebuild();
  }

  NodeSet suitable(const Needs& needs) { return eligibility_.suitable(needs); }
  std::span<const Machine::Held> held() const { return machine_.held(); }

  void start_if_it_fits(const Needs& needs, Instant end, Exposure exposure) {
    if (!plain_.fits_now(needs, suitable(needs))) return;
    const JobKey job{++started_};
    const Job& kept = jobs_[job] = {plain_.allocation(), exposure};
    machine_.occupy(job, kept.allocation, end);
    ready_->times().occupy({end, job}, kept.allocation);
  }
  void end(ReleaseKey key) {
    machine_.vacate(key.second, jobs_.at(key.second).allocation, key.first);
    ready_->times().vacate(key, jobs_.at(key.second).allocation);
  }
  /// Makes the ReadySelector afresh, from the jobs that run.
  void rebuild() {
    ready_.emplace(layout_, machine_, guided_,
                   [this](JobKey job) { return jobs_.at(job).exposure; });
  }

  /// The answer of the Selector, when it sees every candidate.
  Selected expected(const Needs& needs, const NodeSet& candidates, const Released& released,
                    bool in_full, Purpose purpose) {
    plain_.offers().begin(needs, candidates, in_full);
    for (const Machine::Held& each : held()) {
      if (each.key() <= released.through ||
          released.preemptor.may_preempt(jobs_.at(each.job).exposure)) {
        plain_.offers().release(each, candidates);
      }
    }
    return selected(plain_.choose(purpose), plain_,
                    purpose == Purpose::kPlan && needs.has_one_size);
  }
  Selected found(const Needs& needs, const NodeSet& candidates, const Released& released,
                 bool in_full, Purpose purpose) {
    return selected(ready_->choose(needs, candidates, released, in_full, purpose), guided_,
                    purpose == Purpose::kPlan && needs.has_one_size);
  }

  std::deque<Needs> all_needs;

 private:
  struct Job {
    Allocation allocation;
    Exposure exposure;
  };

  static Selected selected(bool fits, const Selector& selector, bool has_only_nodes) {
    if (!fits) return std::nullopt;
    if (has_only_nodes) return std::pair(selector.chosen(), std::vector<Amount>());
    return std::pair(selector.chosen(), selector.allocation().rows);
  }

  testing::RandomCase drawn_;
  Site& site_ = drawn_.workload.site;
  Config config_ = configure(site_, release_of(drawn_.scenario.version), drawn_.scenario.settings,
                             [](std::string_view /*notice*/) {});
  Layout layout_{site_, config_};
  Eligibility eligibility_{layout_};
  Machine machine_{layout_};
  std::map<JobKey, Job> jobs_;
  std::uint32_t started_ = 0;
  Selector plain_{layout_, machine_};
  Selector guided_{layout_, machine_};
  std::optional<ReadySelector> ready_;
};

/// Of two groups: all of the first, by priority in the second, or both.
const std::array<PreemptableGroups, 3> some_groups{
    {{{true, false}}, {{false, false}, 1}, {{true, false}, 1}}};

Preemptor random_preemptor(Random& random) {
  if (random.chance(0.5)) return {};
  return {&some_groups[random.below(3)], random.below(4), at_second(random.below(4))};
}

Exposure random_exposure(Random& random) {
  if (random.chance(0.2)) return {};
  return {at_second(random.below(4)), random.below(2), random.below(4)};
}

/// Expects the same answer from both, and returns whether the job fits.
bool ask_both(TwoSelectors& both, const Needs& needs, ReleaseKey some_key,
              const Preemptor& preemptor, Random& random) {
  NodeSet candidates = both.suitable(needs);
  if (random.chance(0.2)) candidates.erase(NodeId{random.below(3)});
  const Released released{random.chance(0.5) ? kNoRelease.through : some_key, preemptor};
  const bool in_full = random.chance(0.5);
  const Purpose purpose = random.chance(0.5) ? Purpose::kStart : Purpose::kPlan;
  const Selected expected = both.expected(needs, candidates, released, in_full, purpose);
  EXPECT_EQ(both.found(needs, candidates, released, in_full, purpose), expected);
  return expected.has_value();
}

// Few values of each argument, so that questions recur or differ in one respect.
TEST(ReadySelector, GivesTheSelectorsAnswersHoweverOftenItIsAsked) {
  int fits = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    TwoSelectors both(seed);
    const auto any = [&](const auto& items) -> const auto& {
      return items[random.below(static_cast<std::uint32_t>(items.size()))];
    };
    for (int round = 0; round < 20; ++round) {
      const Needs& needs = any(both.all_needs);
      const ReleaseKey some_key = both.held().empty() ? kNoRelease.through : any(both.held()).key();
      const std::array preemptors{random_preemptor(random), random_preemptor(random)};
      for (int question = 0; question < 12; ++question) {
        fits += ask_both(both, needs, some_key, any(preemptors), random) ? 1 : 0;
      }
      both.start_if_it_fits(any(both.all_needs), at_second(random.between(100, 110)),
                            random_exposure(random));
      if (random.chance(0.1) && some_key != kNoRelease.through) both.end(some_key);
      if (random.chance(0.1)) both.rebuild();
    }
  }
  EXPECT_GT(fits, 10'000);
}

}  // namespace
}  // namespace fairwarp::slurm
