#pragma once

#include <compare>
#include <cstdint>
#include <utility>

namespace fairwarp::slurm {

/// The caller's own id for a job: any 64 bits. Of running jobs that end together, Slurm imagines
/// the one with the lower key ending first.
struct JobKey {
  std::uint64_t value = 0;

  auto operator<=>(const JobKey&) const = default;

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, JobKey key) {  // NOLINT(readability-identifier-naming)
    return Hash::combine(std::move(hash), key.value);
  }
};

/// One stay of a job in the queue. Where several jobs fall due together they are taken in this
/// order, so the requeued ones come last.
struct WaitingKey {
  bool is_requeued = false;
  JobKey job;

  auto operator<=>(const WaitingKey&) const = default;
};

}  // namespace fairwarp::slurm
