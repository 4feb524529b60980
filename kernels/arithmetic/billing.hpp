#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace fairwarp {

/// How weighted resources combine: PriorityFlags with neither, MAX_TRES or MAX_TRES_GRES.
enum class BillingMode { kSum, kMaxTres, kMaxTresGres };

enum class TresKind {
  kNodeResource,  ///< CPUs, memory and nodes
  kGres,
  kGlobal,  ///< licences, burst buffers and the like
};

/// One resource of an allocation with its entry of TRESBillingWeights. Memory is in MiB.
struct BilledTres {
  TresKind kind = TresKind::kNodeResource;
  std::uint64_t amount = 0;
  double weight = 0;
};

/// The rate at which a job is charged, not truncated. A partition without weights bills `cpus`.
constexpr double billing_rate(std::span<const BilledTres> weighted, BillingMode mode,
                              std::uint64_t cpus) {
  if (weighted.empty()) return static_cast<double>(cpus);
  double largest = 0;
  double sum = 0;
  for (const BilledTres& tres : weighted) {
    const double term = static_cast<double>(tres.amount) * tres.weight;
    const bool competes = (mode != BillingMode::kSum && tres.kind == TresKind::kNodeResource) ||
                          (mode == BillingMode::kMaxTres && tres.kind == TresKind::kGres);
    if (competes) {
      largest = std::max(largest, term);
    } else {
      sum += term;
    }
  }
  // Weights may be negative, but usage never shrinks.
  return std::max(largest + sum, 0.0);
}

}  // namespace fairwarp
