#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "host/site/tres.hpp"

namespace fairwarp {

/// The limits of associations and QOS, in the order in which Slurm tests them. Times are minutes.
/// `Max*` without `Per*` is per job, except that kMaxJobs, kMaxSubmitJobs and kMaxJobsAccrue count
/// one association's jobs: on a QOS those names mean the per-user kinds.
enum class LimitKind : std::uint8_t {
  // Before node selection.
  kGrpJobs,
  kGrpWall,
  kMaxJobsPerAccount,
  kMaxJobsPerUser,
  kMaxJobs,
  kMaxWall,
  // After it. These have a value for each TRES.
  kGrpTresMins,
  kGrpTres,
  kGrpTresRunMins,
  kMaxTresMins,
  kMaxTres,
  kMaxTresPerNode,
  kMinTres,
  kMaxTresPerAccount,
  kMaxTresPerUser,
  kMaxTresRunMinsPerAccount,
  kMaxTresRunMinsPerUser,
  // At submission.
  kGrpSubmitJobs,
  kMaxSubmitJobsPerAccount,
  kMaxSubmitJobsPerUser,
  kMaxSubmitJobs,
  // On ageing.
  kGrpJobsAccrue,
  kMaxJobsAccruePerAccount,
  kMaxJobsAccruePerUser,
  kMaxJobsAccrue,
  // On backfill's reservations.
  kMinPrioThreshold,
};

constexpr bool is_per_tres(LimitKind kind) {
  return LimitKind::kGrpTresMins <= kind && kind <= LimitKind::kMaxTresRunMinsPerUser;
}

struct Limit {
  LimitKind kind{};
  /// kCpuTres unless is_per_tres(kind).
  TresId tres = kCpuTres;
  std::uint64_t value = 0;

  auto operator<=>(const Limit&) const = default;
};

/// The limits that one association or QOS sets itself, by kind and then TRES.
class Limits {
 public:
  std::optional<std::uint64_t> find(LimitKind kind, TresId tres = kCpuTres) const;
  void set(Limit limit);
  void unset(LimitKind kind, TresId tres = kCpuTres);

  bool empty() const { return limits_.empty(); }
  auto begin() const { return limits_.begin(); }
  auto end() const { return limits_.end(); }
  bool operator==(const Limits&) const = default;

 private:
  std::vector<Limit> limits_;
};

}  // namespace fairwarp
