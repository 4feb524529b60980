#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "apps/cli/bench_cases/bench_case.hpp"
#include "kernels/core/random.hpp"

namespace fairwarp {

enum class TreeShape {
  kFourLevels,  ///< three levels of accounts with skewed fan-out, then users
  kOneAccount,  ///< every user directly under the root
  kDeepChain,   ///< users spread over 100 nested accounts
};

/// In [0, bound), with small values the most likely.
std::uint32_t skewed_below(Random& random, std::size_t bound);

struct BenchTree {
  /// At least two associations, with the root among them.
  BenchTree(std::size_t associations, TreeShape shape, Random& random);

  ShareTree tree;
  /// By AssocId.
  std::vector<double> usage;
  std::vector<AssocId> users;
};

/// A whole priority pass in steady state. Each run is one calculation period: it decays, charges
/// another 1% of the users, ranks by Fair Tree, scores with every weight non-zero and three TRES,
/// and orders the whole queue. The steps are public so that a sweep can time each.
class PriorityCase final : public BenchCase {
 public:
  /// At least one job, and two associations with the root among them.
  PriorityCase(const Execution& execution, std::size_t jobs, std::size_t associations,
               TreeShape shape);

  void prepare() override;
  void run() override;
  std::uint64_t digest() override;
  Backend backend() const override { return backend_; }

  void decay_and_charge();
  void rank() { passes_->rank_fair_tree(); }
  void score() { passes_->score(now_, EntryId{0}); }
  void order(std::size_t limit) { order_ = passes_->order(limit); }
  /// What a simulator does between periods: starts the first job of the last order, and submits
  /// and scores another.
  void replace_first_job();
  /// Returns when the steps so far are done. On a GPU that costs an order(1).
  void wait() {
    if (backend_ == Backend::kCuda) order(1);
  }

 private:
  void submit(std::size_t jobs, Instant from, Duration over);

  Backend backend_;
  std::unique_ptr<PriorityPasses> passes_;
  Random random_{1};
  Instant now_ = at_second(1'700'000'000);
  std::vector<AssocId> users_;
  std::vector<Charge> charges_;
  std::vector<QueueEntry> entries_;
  std::vector<std::uint64_t> tres_;
  std::size_t jobs_;
  std::size_t ids_taken_ = 0;
  std::span<const EntryId> order_;
};

/// The case of `fairwarp bench priority`, on a tree of four levels.
std::unique_ptr<BenchCase> make_priority_case(const Execution& execution, std::size_t jobs,
                                              std::size_t associations);

}  // namespace fairwarp
