// The host's share of a period through the library: the case of `fairwarp bench library`, linked
// against a cuda back end that does no work.
//
// usage: fairwarp_host_share JOBS ASSOCIATIONS THREADS [RUNS]

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "apps/cli/bench_cases/library_case.hpp"
#include "apps/cli/bench_cases/timing.hpp"
#include "kernels/core/random.hpp"
#include "kernels/dynamic_priority.hpp"
#include "kernels/ensemble.hpp"
#include "kernels/gpu.hpp"
#include "kernels/maui_passes.hpp"
#include "kernels/steered_ensemble.hpp"

namespace fairwarp {
namespace {

[[noreturn]] void refuse() {
  throw std::logic_error("the idle back end serves only a period of the library");
}

/// It knows only which entries are live. Its order is drawn from those at random, so that the
/// host's look-ups miss the cache as they do after a real one.
class IdlePasses final : public PriorityPasses {
 public:
  void load_tree(const ShareTree& /*tree*/, std::span<const double> /*usage*/) override {}
  void update_tree(const ShareTree& /*tree*/, std::span<const AssocId> /*changed*/) override {}
  void set_usage(std::span<const AssocId> /*ids*/, std::span<const double> /*usage*/) override {}

  void reset_queue(const ScoreRules& /*rules*/) override { is_live_.clear(); }
  void set_rules(const ScoreRules& /*rules*/) override {}
  void append(EntryBatch batch) override {
    is_live_.resize(is_live_.size() + batch.entries.size(), true);
  }
  void update(std::span<const EntryId> /*ids*/, EntryBatch /*batch*/) override {}
  void erase(std::span<const EntryId> ids) override {
    for (const EntryId id : ids) is_live_[index(id)] = false;
  }
  void compact() override { std::erase(is_live_, false); }

  void decay(double /*factor*/) override {}
  void charge(std::span<const Charge> /*charges*/) override {}
  void rank_fair_tree() override {}
  void set_fairshare(std::span<const double> /*factors*/) override {}
  void score(Instant /*now*/, EntryId /*first*/) override {}

  std::span<const RankedEntry> ranked(std::size_t limit,
                                      std::span<const EntryId> /*others*/) override {
    ranked_.clear();
    while (ranked_.size() < limit) {
      const std::uint32_t id = random_.below(static_cast<std::uint32_t>(is_live_.size()));
      if (is_live_[id]) ranked_.push_back({EntryId{id}, 0});
    }
    return ranked_;
  }

  std::span<const EntryId> order(std::size_t /*limit*/) override { refuse(); }
  std::span<const double> usage() override { refuse(); }
  std::span<const double> fairshare() override { refuse(); }
  std::span<const std::uint32_t> priorities() override { refuse(); }

 private:
  std::vector<bool> is_live_;
  std::vector<RankedEntry> ranked_;
  Random random_{1};
};

}  // namespace

// What the kernels leave for a program to supply, by linking one cuda back end or another.
namespace cuda {

std::optional<std::string> why_unavailable() {
  return std::nullopt;
}

int current_device() {
  return 0;
}

std::string device_name() {
  refuse();
}

std::unique_ptr<PriorityPasses> make_priority_passes() {
  return std::make_unique<IdlePasses>();
}

std::unique_ptr<DynamicPriorityPass> make_dynamic_priority_pass(const LoadFactors& /*factors*/) {
  refuse();
}

std::unique_ptr<maui::Passes> make_maui_passes() {
  refuse();
}

std::unique_ptr<SlotSearch> make_slot_search(std::uint32_t /*nodes*/) {
  refuse();
}

std::unique_ptr<SteeredEnsemble> make_steered_ensemble(const Ensemble& /*ensemble*/) {
  refuse();
}

std::vector<std::uint32_t> run_ensemble(const Ensemble& /*ensemble*/,
                                        EnsembleResults& /*results*/) {
  refuse();
}

}  // namespace cuda
}  // namespace fairwarp

int main(int count, char** words) try {
  using namespace fairwarp;
  if (count < 4 || count > 5) throw std::invalid_argument("expected three or four numbers");
  const auto number = [&](int place, unsigned least) {
    return std::max(static_cast<unsigned>(std::stoul(words[place])), least);
  };
  const auto period = make_library_case({Backend::kCuda, number(3, 0)}, number(1, 2), number(2, 2));
  const std::vector<double> seconds = time_runs(*period, count == 5 ? number(4, 1) : 5);
  fmt::print("median {:.2f} ms, least {:.2f}, most {:.2f}\n", 1e3 * median_of(seconds),
             1e3 * seconds.front(), 1e3 * seconds.back());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\nusage: fairwarp_host_share JOBS ASSOCIATIONS THREADS [RUNS]\n",
               error.what());
  return 2;
}
