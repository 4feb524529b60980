#pragma once

#include <absl/container/btree_map.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/maui_passes.hpp"
#include "scheduler/maui/throttle.hpp"
#include "scheduler/slots/slot_needs.hpp"

namespace fairwarp::maui {

/// Where a waiting job stands. Maui lists all but the first as Blocked.
enum class Standing : std::uint8_t {
  kIdle,
  kOverSoftLimit,  ///< it can still be backfilled
  kOverHardLimit,
  kOverCap,   ///< of fairshare
  kNegative,  ///< under REJECTNEGPRIOJOBS
  kDeferred,  ///< too few nodes are in service
  kClassDisabled,
  kHeld,
  kBeforeStartDate,
};

/// The standing's name as a reason to wait, such as HardLimit.
std::string_view standing_name(Standing standing);

/// What an iteration reads of every waiting job.
struct Contender {
  JobId job{};
  std::uint32_t slots = 0;
  /// See Entry, which has it only if it counts.
  std::uint32_t bypassed = 0;
  Standing standing = Standing::kIdle;
  bool refuses_backfill = false;
  bool has_reservation = false;
  /// Whether the job has started in this iteration.
  bool has_started = false;

  bool can_start() const { return standing <= Standing::kOverSoftLimit && !has_started; }
};

/// The rest.
struct Waiting {
  Entry entry;
  const SlotNeeds* needs = nullptr;
  /// Never unlimited.
  Duration time_limit{};
  Instant deferred_until{};
  /// The cause of kOverSoftLimit or kOverHardLimit, or the credential of kOverCap.
  Violation violation;
};

/// A job's place in one iteration's order.
struct Rank {
  std::int64_t priority;
  JobId job;
  EntryId id;
  // Backfill passes over most jobs by these alone.
  std::uint32_t slots;
  Duration time_limit;

  /// Equal jobs stay in the order of submission.
  bool operator<(const Rank& other) const {
    return priority != other.priority ? priority > other.priority : job < other.job;
  }
};

/// The eligible jobs that wait, in no order, and the copy that the passes score.
class IdleJobs {
 public:
  explicit IdleJobs(Passes& passes) : passes_(passes) {}

  bool empty() const { return candidates_.empty(); }
  std::size_t size() const { return candidates_.size(); }
  EntryId id_of(JobId job) const {
    return std::ranges::lower_bound(by_submission_, job, {}, &Rank::job)->id;
  }
  std::span<const Contender> candidates() const { return candidates_; }
  Contender& operator[](EntryId id) { return candidates_[id]; }
  const Contender& operator[](EntryId id) const { return candidates_[id]; }
  Waiting& waiting(EntryId id) { return waiting_[id]; }
  const Waiting& waiting(EntryId id) const { return waiting_[id]; }

  void add(const Contender& candidate, const Waiting& waiting);
  /// Another job gets its id.
  void erase(JobId job);
  /// The way to change an Entry.
  template <class Value>
  void set(EntryId id, Value Entry::* field, Value value) {
    Value& stored = waiting_[id].entry.*field;
    if (stored != value) changed_ids_.push_back(id);
    stored = value;
  }

  /// Gives every entry to passes that have been loaded afresh.
  void resend();

  /// Whether a job that can start needs no more slots than these.
  bool has_job_within(std::uint64_t slots) const;
  /// All the jobs by id, which is the order of submission, with priorities of 0.
  std::span<Rank> by_submission() { return by_submission_; }
  bool has_system_priorities() const { return system_priorities_ > 0; }
  /// By EntryId.
  std::span<const std::int64_t> score(Instant now);

 private:
  void send_changes();

  Passes& passes_;
  Column<EntryId, Contender> candidates_;
  Column<EntryId, Waiting> waiting_;
  std::vector<Rank> by_submission_;
  /// How many jobs need each number of slots.
  absl::btree_map<std::uint32_t, std::uint32_t> sizes_;
  std::size_t system_priorities_ = 0;
  std::vector<EntryId> changed_ids_;
  std::vector<Entry> changed_;
};

}  // namespace fairwarp::maui
