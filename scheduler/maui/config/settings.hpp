#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "host/formats/maui/maui_cfg.hpp"
#include "host/settings/setting.hpp"
#include "kernels/arithmetic/maui_priority.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp::maui {

/// What a throttling limit counts. Processor equivalents are in kUsageParts.
enum class Throttled : std::uint8_t {
  kJobs,
  kProcs,
  kNodes,
  kMemory,
  kProcEquivalent,
  kProcSeconds,
  kWalltime
};
inline constexpr std::size_t kLimits = 7;

/// The jobs that it counts.
enum class Pool : std::uint8_t { kActive, kIdle };
enum class Strictness : std::uint8_t { kSoft, kHard };

/// By Pool, Throttled and Strictness. 0 is unset.
using Bounds = std::array<std::array<std::array<std::uint64_t, 2>, kLimits>, 2>;

/// A USERCFG or its like.
struct CredentialRules {
  std::string name;
  Credential scoring;
  Bounds bounds{};
  /// Of a QOS: OMAXJOB and its like, which replace the bounds of all of a job's credentials.
  Bounds overrides{};
  /// QDEF.
  std::string default_qos;
  /// QFLAGS=NOBF.
  bool refuses_backfill = false;
  bool is_from_setting = false;
};

/// Some QOS, and how many reservations their jobs may hold between them.
struct ReservationGroup {
  std::uint32_t depth = 1;
  /// Empty is all that no other group names.
  std::vector<std::string> qos;
};

struct Settings {
  enum class Usage : std::uint8_t { kNone, kDedicated, kProcEquivalent, kUtilized };
  enum class Accrual : std::uint8_t { kAlways, kQueuePolicy, kFullPolicy };
  enum class Reserving : std::uint8_t { kCurrentHighest, kHighest, kNever };
  enum class Backfill : std::uint8_t { kFirstFit, kBestFit, kNone };
  enum class Metric : std::uint8_t { kProcs, kSeconds, kProcSeconds };

  PriorityRules priority;
  bool enables_negative = false;
  bool rejects_negative = false;
  Accrual accrual{};

  Usage usage{};
  Duration window{};
  double decay = 1;

  Duration poll_interval{};
  Duration defer_time{};
  bool gives_whole_nodes = false;
  Reserving reserving{};
  std::map<std::uint32_t, ReservationGroup> reservation_groups{{0, {}}};
  Backfill backfill{};
  Metric metric{};
  /// 0 is all.
  std::uint32_t backfill_depth = 0;

  /// By CredentialKind, and then by name in lower case.
  std::array<std::map<std::string, CredentialRules>, kCredentialKinds> credentials;

  /// Each parameter once, with its last value, in the form that a run takes.
  std::vector<Setting> in_force;

  /// Whether both the factor and its component have a weight.
  bool weighs(Factor factor) const;
  /// A parameter's value as it was written, or empty.
  std::string_view value_of(std::string_view name) const;
};

/// Maui 3.3.1's defaults, then the file if there is one, then the overrides. Throws InputError for
/// a bad value, or an override that is not modelled. In the file, that only gets a notice.
Settings read_settings(const ConfigFile* file, std::span<const Setting> overrides,
                       const Notify& notify);

}  // namespace fairwarp::maui
