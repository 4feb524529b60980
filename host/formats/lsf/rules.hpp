#pragma once

// An LSF site's files, as records. Limits count slots, and the defaults are LSF's.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/jobs/request.hpp"
#include "kernels/arithmetic/dynamic_priority.hpp"

namespace fairwarp::lsf {

/// Names of users or hosts and of their groups, where `all` is everything and `~name` excludes.
using Names = std::vector<std::string>;

/// `[name, shares]`.
struct ShareEntry {
  enum class Kind : std::uint8_t {
    kNamed,       ///< one account, for a user or a whole group
    kEachMember,  ///< `group@`
    kDefault,     ///< an account for each user who is not named
    kOthers,      ///< one account for them all
  };

  Kind kind = Kind::kNamed;
  /// Without the `@`.
  std::string name;
  std::uint32_t shares = 1;

  bool operator==(const ShareEntry&) const = default;
};
using Shares = std::vector<ShareEntry>;

/// What lsb.params sets, and a queue may set anew.
struct ShareFormula {
  LoadFactors factors;
  /// ENABLE_HIST_RUN_TIME.
  bool keeps_finished_run_time = false;
  /// RUN_TIME_PER_SLOT, which is no key of LSF's: its manual leaves this open.
  bool counts_run_time_per_slot = false;
};

struct Parameters {
  ShareFormula formula;
  Names default_queues;
  Duration mbd_sleep_time{60};
  std::optional<Duration> scheduling_interval;
  std::uint32_t accept_interval = 1;
};

/// A time that lsb.queues gives in multiples of MBD_SLEEP_TIME, and bqueues in seconds.
struct Period {
  std::uint32_t count = 0;
  bool is_in_seconds = false;

  Duration length(const Parameters& parameters) const {
    return count * (is_in_seconds ? Duration{1} : parameters.mbd_sleep_time);
  }
};

struct QueueRules {
  std::string name;
  std::string description;
  std::uint32_t priority = 1;
  /// Empty is first come, first served.
  Shares shares;
  Names fairshare_queues;
  /// DISPATCH_ORDER=QUEUE.
  bool is_dispatched_by_queue = false;

  std::uint32_t slots = kUnlimitedCount;
  std::uint32_t slots_per_user = kUnlimitedCount;
  std::uint32_t slots_per_host = kUnlimitedCount;
  std::optional<double> slots_per_processor;
  std::optional<Duration> default_run_limit;
  Duration run_limit = kUnlimitedTime;
  Names users{"all"};
  Names hosts{"all"};

  std::optional<Period> accept_interval;
  std::optional<Period> slot_reserve;
  std::optional<Period> resource_reserve;
  bool backfills = false;

  /// As a saved `bqueues` counted them.
  struct {
    std::uint32_t pending = 0;
    std::uint32_t running = 0;
    std::uint32_t reserved = 0;
  } saved_slots{};

  /// The modelled keys that it was given, in capitals, with their values.
  std::map<std::string, std::string> given;
};

struct UserGroup {
  Names members;
  Shares shares;
};

/// A row of the User section. Its name is a user's, a group's, `group@` or `default`.
struct UserSlotLimits {
  std::uint32_t slots = kUnlimitedCount;
  std::optional<double> slots_per_processor;
};

/// A row of the Host section. Its name is a host's or `default`.
struct HostSlotLimits {
  /// Absent is one for each CPU.
  std::optional<std::uint32_t> slots;
  std::uint32_t slots_per_user = kUnlimitedCount;
};

struct HostPartition {
  std::string name;
  Names hosts;
  Shares shares;
};

/// A row of a SHARE_INFO_FOR table.
struct SavedAccount {
  std::string name;
  /// Its slots are those started and those reserved.
  ShareUsage usage;
  std::uint32_t reserved = 0;
  /// The priority that bqueues printed. It is only compared with the computed one.
  double printed_priority = 0;
};

struct SavedTable {
  std::string queue;
  /// From the top down to the one whose members these are.
  Names groups;
  std::vector<SavedAccount> accounts;
};

struct LsfRules {
  Parameters parameters;
  /// In the order of the file.
  std::vector<QueueRules> queues;
  /// No group contains itself.
  std::map<std::string, UserGroup, std::less<>> user_groups;
  std::map<std::string, UserSlotLimits, std::less<>> users;
  std::map<std::string, HostSlotLimits, std::less<>> hosts;
  /// No host group contains itself either.
  std::map<std::string, Names, std::less<>> host_groups;
  std::vector<HostPartition> host_partitions;
  std::vector<SavedTable> saved_tables;

  /// The first of DEFAULT_QUEUE that exists, or else the first of all. There is one.
  const QueueRules& default_queue() const {
    for (const std::string& name : parameters.default_queues) {
      const auto found = std::ranges::find(queues, name, &QueueRules::name);
      if (found != queues.end()) return *found;
    }
    return queues.front();
  }
};

}  // namespace fairwarp::lsf
