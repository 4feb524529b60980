#pragma once

#include <fairwarp.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/library/tres_list.hpp"
#include "kernels/arithmetic/multifactor.hpp"
#include "scheduler/simulation/formula.hpp"
#include "scheduler/slurm/config/config.hpp"

namespace fairwarp::library {

fairwarp_factors weighted_factors(const Multifactor& rules, double age, double fairshare,
                                  const StandingTerms& terms);

/// fairwarp_score(): the priorities of jobs that the engine does not hold.
class Scorer {
 public:
  Scorer(const slurm::Config& config, const TresList& tres);

  /// It holds for the calls of score() that follow.
  void set_scale(const fairwarp_scale& scale);
  /// `factors` may be null, and `tres_factors` empty.
  std::uint32_t score(const fairwarp_standing& job, Instant now, fairwarp_factors* factors,
                      std::span<double> tres_factors);

 private:
  std::uint32_t by_formula(const fairwarp_standing& job, Instant now);

  /// They have one partition, which is that of the job at hand.
  ScoreRules rules_;
  /// Of each weighted resource: its place among the caller's, and what the job has of it.
  std::vector<std::size_t> places_;
  std::vector<std::uint64_t> amounts_;
  std::string order_;
  std::optional<Formula> formula_;
};

}  // namespace fairwarp::library
