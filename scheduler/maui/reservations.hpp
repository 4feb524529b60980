#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "scheduler/slots/slot_policy.hpp"

namespace fairwarp::maui {

/// Slots on particular nodes, set aside for a waiting job.
struct JobReservation {
  JobId job{};
  Interval during;
  SlotAllocation allocation;

  bool operator==(const JobReservation&) const = default;
};

/// What is free when, if every running job reaches its limit.
///
/// Backfill sees it as windows. The first has all the slots that are free now, and ends when the
/// first reservation begins. Each later one has lost what that reservation takes, and lasts until
/// the next. The last has no end.
class ReservationTable {
 public:
  /// The map is of this moment, and outlives the plan.
  explicit ReservationTable(const SlotMap& free_now) : free_now_(free_now) {}

  /// The slots are free at `end`. They stay put until the run is removed.
  void add_run(JobId job, const SlotAllocation& slots, Instant end);
  void remove_run(JobId job, Instant end);
  /// Nodes have left service or come back.
  void note_outages() { forget_future(); }

  /// By start.
  std::span<const JobReservation> reservations() const { return reservations_; }
  /// At the earliest moment that a run or a reservation ends. Returns false if there is none at
  /// which the job fits.
  bool reserve(JobId job, const SlotNeeds& needs, Duration time_limit);
  void cancel(JobId job);

  std::size_t windows() const { return reservations_.size() + 1; }
  Instant window_end(std::size_t window) const;
  const SlotMap& window(std::size_t window);
  /// Slots that are free from now until `end`.
  std::optional<SlotAllocation> place_now(const SlotNeeds& needs, Instant end);

 private:
  using Releases = std::map<std::pair<Instant, JobId>, const SlotAllocation*>;

  /// The map at a moment that moves forwards.
  struct Future {
    SlotMap free;
    Releases::const_iterator next_release;
    Instant time = Instant::min();
  };

  void advance(Future& future, Instant to) const;
  void forget_future();
  std::optional<SlotAllocation> place_at(const Future& start, const SlotNeeds& needs,
                                         Instant end) const;
  std::optional<SlotAllocation> place_sparing_idle_nodes(const SlotMap& free,
                                                         const SlotNeeds& needs) const;

  const SlotMap& free_now_;
  Releases releases_;
  std::vector<JobReservation> reservations_;
  /// All but the first. They are made when they are first needed.
  std::vector<SlotMap> later_windows_;
  /// While there is only one, the map at its beginning, which reserve() has worked out anyway.
  std::optional<SlotMap> at_first_reservation_;
};

}  // namespace fairwarp::maui
