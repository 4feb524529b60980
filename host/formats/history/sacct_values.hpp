#pragma once

// The kinds of value in sacct's fields. A reader throws InputError with what it expected; its
// caller adds the place, the field and the value.

#include <cstdint>
#include <optional>
#include <string_view>

#include "host/text/values/local_time.hpp"

namespace fairwarp {

/// `7`, `7_3`, `7_[1-5,9%2]`, `7+1`, or any of these before a step such as `.batch`.
struct SacctJobId {
  /// For a part of a heterogeneous job, its own.
  std::int64_t number = 0;
  std::optional<std::uint32_t> task;
  /// What stands between the brackets.
  std::string_view tasks;
  /// The list of tasks is cut off, and `task` is its first.
  bool is_cut = false;
  bool is_step = false;
  /// What follows the `+`.
  std::optional<std::uint32_t> component;
};

std::optional<SacctJobId> parse_sacct_job_id(std::string_view text);

enum class SacctState : std::uint8_t {
  kPending,
  kRunning,
  kCompleted,
  kFailed,
  kTimeout,
  kCancelled,
  kInterrupted,  ///< requeued, preempted or on a failed node: another row may follow
  kResized,      ///< the run goes on in another row
};

/// By name or abbreviation, and also where it is cut short with `+`.
std::optional<SacctState> parse_sacct_state(std::string_view text);

/// Whether sacct, or a tool that has been over its output, prints this for no value.
bool is_unknown_value(std::string_view text);

/// At most kMaxSeconds.
Instant read_sacct_time(std::string_view text, const LocalTime& clock);
/// `[[days-]hh:]mm:ss`, or a plain number of `unit`. A fraction of a second is rounded up.
Duration read_sacct_duration(std::string_view text, Duration unit);

}  // namespace fairwarp
