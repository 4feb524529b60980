#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fairwarp {

/// The jobs whose start a setting can change.
enum class Reach : std::uint8_t {
  kEveryJob,
  kPace,     ///< no job of itself: it only slows or cuts short the passes of a busy controller
  kNewJobs,  ///< those not yet submitted, since a record shows what it made of the others
  kArrays,
  kDependencies,
  kDevices,
  kLicenses,
  kPartition,
  kQos,
  kListedJobs,
};

/// A setting of a site, or a field of its jobs, that can change a schedule and is passed over.
struct Unmodelled {
  /// Such as `RootOnly`, or `PreemptMode=GANG`.
  std::string name;
  /// Where it is set and to what. For kListedJobs, what is done instead.
  std::string detail;
  Reach reach = Reach::kEveryJob;
  /// The partition's or the QOS's name.
  std::string holder;
  /// By their raw numbers.
  std::vector<std::int64_t> jobs;
  /// The user gave it for this run, and is told whatever it touches.
  bool is_override = false;
};

}  // namespace fairwarp
