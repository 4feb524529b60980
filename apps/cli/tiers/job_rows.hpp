#pragma once

#include <string_view>
#include <vector>

#include "scheduler/tiers/policy.hpp"

namespace fairwarp::tiers {

/// An unfinished job, in the words of the views. What does not apply to it is empty.
struct JobRow {
  enum class State : std::uint8_t { kRunning, kPreempting, kPending, kNotEligible };

  JobId job{};
  State state = State::kPending;
  std::string_view tier;
  std::string_view protection;
  std::string_view reason;
  Instant start = kNever;
  Instant protected_until = kNever;
  NodeList nodes;
};

/// Those that hold workers, by id; the waiting, in the order in which they may start; and last
/// those that are not yet eligible.
std::vector<JobRow> job_rows(const TierPolicy& policy, Instant now);

}  // namespace fairwarp::tiers
