#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <set>
#include <utility>

#include "kernels/core/types.hpp"

namespace fairwarp::tiers {

/// The running jobs that are preemptible, or will be once their protection is over.
class Victims {
 public:
  void add(JobId job, Instant start, Instant protected_until, std::uint64_t slots);
  /// Whether or not it is among them.
  void remove(JobId job);
  /// Ends the protections that are over by `now`.
  void advance(Instant now);

  /// Or kNever.
  Instant next_exposure() const { return protected_.empty() ? kNever : protected_.begin()->first; }
  /// kNever for a job that is not among them.
  Instant protected_until(JobId job) const;
  /// The most slots that any preemptible job holds, or 0.
  std::uint64_t most_slots() const { return sizes_.empty() ? 0 : *sizes_.rbegin(); }

  /// Of the preemptible jobs that help, the one that has run longest, and then the highest id.
  template <class Helps>
  std::optional<JobId> choose(Helps helps) const {
    for (const auto& [start, inverse] : exposed_) {
      if (helps(JobId{~inverse})) return JobId{~inverse};
    }
    return std::nullopt;
  }

 private:
  struct Stoppable {
    Instant start;
    Instant protected_until;
    std::uint64_t slots;
  };

  absl::flat_hash_map<JobId, Stoppable> all_;
  std::set<std::pair<Instant, JobId>> protected_;
  /// Starts, and ids with their bits inverted.
  std::set<std::pair<Instant, std::uint32_t>> exposed_;
  std::multiset<std::uint64_t> sizes_;
};

}  // namespace fairwarp::tiers
