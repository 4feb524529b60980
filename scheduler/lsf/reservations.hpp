#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "scheduler/lsf/cluster_index.hpp"
#include "scheduler/lsf/hosts.hpp"

namespace fairwarp::lsf {

/// The slots that a pending job has collected.
struct SlotReservation {
  Route route;
  std::uint32_t wanted = 0;
  /// The hosts from which it can have the rest.
  NodeSet hosts;
  Interval during;
  Holding holding{};
  /// What backfilling jobs have of it, by host.
  std::map<NodeId, std::uint32_t> lent{};
  /// When running jobs' limits will have given it the rest. Within a cycle it never gets later.
  Instant predicted_start = kNever;
};

/// Slot reservation and backfill. Reserved slots are taken from the map like a running job's.
class Reservations {
 public:
  /// Without `predicts_starts` no job may backfill.
  Reservations(SlotMap& slots, bool predicts_starts)
      : slots_(slots), predicts_starts_(predicts_starts) {}

  const std::map<JobId, SlotReservation>& all() const { return reservations_; }
  /// Or null.
  const SlotReservation* find(JobId job) const;
  std::uint64_t idle_slots() const { return idle_slots_; }
  /// Or kNever.
  Instant next_expiry() const;

  void open(JobId job, SlotReservation reservation);
  void collect(JobId job, const Holding& more);
  /// Its slots come free, or will when the jobs that backfill them end.
  SlotReservation close(JobId job);

  /// The reserved slots of jobs that are not expected to start before `end`.
  Spare spare_until(Instant end) const;
  /// Frees as many of those as a job that is about to start lacks. Returns whether it lacked any.
  bool lend(JobId job, const Holding& holding, Instant end);
  /// At the beginning of a cycle.
  void predict_starts();

  void job_started(JobId job, const Holding& holding, Instant deadline);
  /// Its slots are free, and those that it borrowed go back.
  void job_ended(JobId job, Instant deadline);

 private:
  struct Loan {
    JobId lender;
    NodeId host;
    std::uint32_t slots;
  };
  struct Running {
    Holding holding;
    std::vector<Loan> loans;
  };

  static std::uint32_t idle_on(const SlotReservation& reservation, const Holding::Part& part);
  void change_map(NodeRun hosts, std::uint32_t slots, bool takes);
  Instant predict_start(JobId job, const SlotReservation& reservation) const;

  SlotMap& slots_;
  bool predicts_starts_;
  std::map<JobId, SlotReservation> reservations_;
  std::uint64_t idle_slots_ = 0;
  /// By the end of their run limits.
  std::map<std::pair<Instant, JobId>, Running> running_;
};

}  // namespace fairwarp::lsf
