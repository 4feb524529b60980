#pragma once

// What the views show of the policy.

#include <cstdint>
#include <optional>
#include <vector>

#include "scheduler/maui/queue.hpp"
#include "scheduler/maui/reservations.hpp"

namespace fairwarp::maui {

/// How a job came to start.
struct Launch {
  enum class Way : std::uint8_t {
    kPriority,
    kReservation,  ///< one that it kept from an earlier iteration
    kBackfill,
    kBackfillOverSoftLimit,
    kWarmStart,
  };

  Way way{};
  std::int64_t priority = 0;
  /// The jobs of higher priority that it passed.
  std::uint32_t passed = 0;
  /// The jobs that ended in that second.
  std::uint32_t ended = 0;
};

struct JobStatus {
  JobId job{};
  Entry entry;
  /// As they are at the moment shown, for an active job too.
  FactorValues values;
  /// The sum of the components, and what the order goes by.
  double points = 0;
  std::int64_t priority = 0;

  // Of a job that waits.
  Standing standing{};
  Violation violation;
  Instant deferred_until{};
  std::optional<JobReservation> reservation;

  // Of an active job.
  const SlotRun* run = nullptr;
  Launch launch;
};

struct Status {
  /// By the time that they have left.
  std::vector<JobStatus> active;
  /// By priority.
  std::vector<JobStatus> idle;
  /// By submission.
  std::vector<JobStatus> blocked;

  /// Decayed, in processor-seconds, by CredentialId.
  std::vector<double> usage;
  /// In processor-seconds, by age and CredentialId.
  std::vector<std::vector<double>> windows;
};

}  // namespace fairwarp::maui
