#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "scheduler/slurm/limits/ledger.hpp"

namespace fairwarp::slurm {

/// Why a job waits. Apart from kLimit, each is the Reason of that name.
enum class Cause : std::uint8_t {
  kNone,
  kPriority,
  kResources,
  kLimit,
  kLicenses,
  kReqNodeNotAvail,
  kBadConstraints,
  kJobArrayTaskLimit,
  // These keep a job out of the queue in one partition.
  kPartitionDown,
  kPartitionInactive,
  /// It asks for more CPUs than the partition has.
  kPartitionConfig,
  kPartitionTimeLimit,
  kPartitionNodeLimit,
  kMaxMemPerLimit,
  kAccountNotAllowed,
  /// Slurm names it AccountNotAllowed too.
  kGroupNotAllowed,
  kQosNotAllowed,
  kInvalidQos,
  kInvalidAccount,
  // These keep it out altogether. It is not eligible, and does not age.
  kReservation,
  kBeginTime,
  kDependency,
  kDependencyNeverSatisfied,
  kJobHeldUser,
  kJobHeldAdmin,
  kDeadline,
  // These only turn a submission away.
  kArrayTooLarge,
  kQueueFull,
  /// No Reason of Slurm's: see OutsideFacts::is_blocked.
  kBlocked,
};

constexpr bool is_eligible(Cause cause) {
  return cause < Cause::kReservation;
}

struct Reason {
  Cause cause = Cause::kNone;
  /// With kLimit.
  Breach breach = {};

  static Reason of(const std::optional<Breach>& breach) {
    return breach ? Reason{Cause::kLimit, *breach} : Reason{};
  }
  explicit operator bool() const { return cause != Cause::kNone; }
};

/// As `squeue` prints it.
std::string reason_name(const Reason& reason, const TresCatalog& catalog);

}  // namespace fairwarp::slurm
