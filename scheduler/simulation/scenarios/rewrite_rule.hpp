#pragma once

// `time_limit<=4h and account=physics: qos=short` as a record.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/jobs/request.hpp"
#include "host/text/values/local_time.hpp"

namespace fairwarp {

struct RewriteRule {
  enum class Field : std::uint8_t {
    // Names.
    kUser,
    kAccount,
    kPartition,
    kQos,
    kFeatures,
    // Numbers. Times are seconds, and memory is in MiB.
    kTimeLimit,
    kRunTime,
    kNodes,
    kProcs,
    kGpus,
    /// On each node.
    kMemory,
    kMemoryPerCpu,
    kJobId,
    kSubmit,
    /// 1 or 0.
    kWithdrawn,
  };

  struct Condition {
    Field field{};
    /// Which outcomes of comparing a job's value with this one's pass. A name is equal to one of
    /// `names`, or else greater.
    bool takes_less = false;
    bool takes_equal = false;
    bool takes_greater = false;
    std::vector<std::string> names;
    std::int64_t number = 0;
  };

  /// A time is set to `value` if there is one, and is otherwise multiplied by `factor`.
  struct TimeChange {
    std::optional<Duration> value;
    double factor = 1;
  };

  /// The rule changes the jobs that meet all of these.
  std::vector<Condition> conditions;

  // The changes. An empty one leaves that field of the job as it is.
  std::string account;
  std::vector<std::string> partitions;
  std::string qos;
  TimeChange time_limit;
  TimeChange run_time;
  std::optional<std::int32_t> nice;
  std::optional<bool> is_exclusive;
  std::optional<Memory> memory;
  double memory_factor = 1;
  /// A constraint, which may be empty.
  std::optional<std::string> features;
  std::optional<bool> rejects;
};

/// The part of a rule before its colon. Throws InputError with the cause.
std::vector<RewriteRule::Condition> read_conditions(std::string_view text, const LocalTime& clock);

/// Throws InputError with the cause; the caller adds where the text came from.
RewriteRule read_rewrite_rule(std::string_view text, const LocalTime& clock);

/// Whether it has a colon, and after that a field that a rule can change.
bool looks_like_rewrite_rule(std::string_view text);

}  // namespace fairwarp
