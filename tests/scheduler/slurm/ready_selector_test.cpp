#include "scheduler/slurm/selection/ready_selector.hpp"

#include <gtest/gtest.h>

#include <deque>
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
  }

  NodeSet suitable(const Needs& needs) { return eligibility_.suitable(needs); }
  std::span<const Machine::Held> held() const { return machine_.held(); }

  void start_if_it_fits(const Needs& needs, Instant end) {
    if (!plain_.fits_now(needs, suitable(needs))) return;
    const auto job = id_at<JobId>(allocations_.size());
    machine_.occupy(job, allocations_.emplace_back(plain_.allocation()), end);
    ready_.times().occupy({end, job}, allocations_.back());
  }

  /// The answer of the Selector, when it sees every candidate.
  Selected expected(const Needs& needs, const NodeSet& candidates, ReleaseKey released,
                    bool in_full, Purpose purpose) {
    plain_.offers().begin(needs, candidates, in_full);
    for (const Machine::Held& each : held()) {
      if (each.key() <= released) plain_.offers().release(each, candidates);
    }
    return selected(plain_.choose(purpose), plain_);
  }
  Selected found(const Needs& needs, const NodeSet& candidates, ReleaseKey released, bool in_full,
                 Purpose purpose) {
    return selected(ready_.choose(needs, candidates, released, in_full, purpose), guided_);
  }

  std::deque<Needs> all_needs;

 private:
  static Selected selected(bool fits, const Selector& selector) {
    if (!fits) return std::nullopt;
    return std::pair(selector.chosen(), selector.allocation().rows);
  }

  testing::RandomCase drawn_;
  Site& site_ = drawn_.workload.site;
  Config config_ = configure(site_, release_of(drawn_.scenario.version), drawn_.scenario.settings,
                             [](std::string_view /*notice*/) {});
  Layout layout_{site_, config_};
  Eligibility eligibility_{layout_};
  Machine machine_{layout_};
  std::deque<Allocation> allocations_;
  Selector plain_{layout_, machine_};
  Selector guided_{layout_, machine_};
  ReadySelector ready_{layout_, machine_, guided_};
};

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
      const ReleaseKey some_release = both.held().empty() ? kNoRelease : any(both.held()).key();
      for (int question = 0; question < 12; ++question) {
        NodeSet candidates = both.suitable(needs);
        if (random.chance(0.2)) candidates.erase(NodeId{random.below(3)});
        const ReleaseKey released = random.chance(0.5) ? kNoRelease : some_release;
        const bool in_full = random.chance(0.5);
        const Purpose purpose = random.chance(0.5) ? Purpose::kStart : Purpose::kPlan;
        const Selected expected = both.expected(needs, candidates, released, in_full, purpose);
        ASSERT_EQ(both.found(needs, candidates, released, in_full, purpose), expected);
        fits += expected ? 1 : 0;
      }
      both.start_if_it_fits(any(both.all_needs), at_second(random.between(100, 110)));
    }
  }
  EXPECT_GT(fits, 10'000);
}

}  // namespace
}  // namespace fairwarp::slurm
