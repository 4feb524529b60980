#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/priority_passes.hpp"

namespace fairwarp::slurm {

inline void change_usage(PriorityPasses& passes, double decay, std::span<const Charge> charges) {
  if (decay != 1) passes.decay(decay);
  if (!charges.empty()) passes.charge(charges);
}

/// Calls of change_usage() that are put off. Each rounds, so they are kept apart.
class UsageLog {
 public:
  /// The bounds limit both its memory and the time that one replay takes.
  bool is_full() const { return steps_.size() >= kMostSteps || charges_.size() >= kMostCharges; }

  void add(double decay, std::span<const Charge> charges) {
    steps_.push_back({decay, charges.size()});
    charges_.insert(charges_.end(), charges.begin(), charges.end());
  }

  /// Makes the calls, and forgets them.
  void replay(PriorityPasses& passes) {
    std::span<const Charge> left = charges_;
    for (const auto [decay, count] : steps_) {
      change_usage(passes, decay, left.first(count));
      left = left.subspan(count);
    }
    steps_.clear();
    charges_.clear();
  }

 private:
  static constexpr std::size_t kMostSteps = 64;
  static constexpr std::size_t kMostCharges = std::size_t{1} << 20;

  struct Step {
    double decay;
    std::size_t charges;
  };

  std::vector<Step> steps_;
  std::vector<Charge> charges_;
};

}  // namespace fairwarp::slurm
