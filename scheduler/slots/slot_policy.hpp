#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/simulation/outage_calendar.hpp"
#include "scheduler/simulation/policy.hpp"
#include "scheduler/slots/slot_map.hpp"

namespace fairwarp {

/// A job that holds slots.
struct SlotRun {
  SlotAllocation allocation;
  /// For a job that ran at a warm start, the recorded one.
  Instant start;
  /// When its limit ends it, or kNever.
  Instant deadline;
};

/// What the policies on processor slots have in common. It deals with jobs that are held, not yet
/// eligible, cancelled, too large or left waiting for ever, with outages and with a warm start. A
/// derived class adds the rules by which waiting jobs start.
///
/// Within a second come the ends, changes to nodes, cancellations, arrivals and then schedule().
class SlotPolicy : public Policy {
 public:
  enum class Phase : std::uint8_t { kToCome, kNotEligible, kWaiting, kRunning, kGone };

  void step(const Events& events, std::vector<Start>& starts) final;
  void take_addition(JobId job) final;
  std::span<const Stop> stops() const final { return stops_; }
  bool holds_ineligible_jobs() const final { return true; }
  Instant next_timer() const final;

  const Workload& workload() const { return workload_; }
  const JobTable& jobs() const { return workload_.jobs; }
  /// The second of the last step, or the epoch.
  Instant now() const { return now_; }
  const SlotMap& slots() const { return slots_; }
  const SlotNeeds& needs(JobId job) const { return needs_[jobs().request[job]]; }
  Phase phase(JobId job) const { return phases_[job]; }
  /// By id. It looks at every job, so it is for views.
  std::vector<JobId> jobs_in(Phase wanted) const;
  /// In no fixed order, so no decision may depend on it. A run keeps its address.
  const absl::node_hash_map<JobId, SlotRun>& running() const { return running_; }

 protected:
  /// Gives a notice of what the workload has that such a policy does not model.
  explicit SlotPolicy(const PolicyInputs& inputs, bool gives_whole_nodes = false);

  /// See Policy::take_addition().
  virtual void job_added(JobId /*job*/) {}
  /// Why a job that has just become eligible is turned away, or empty. It fits the machine.
  virtual std::string refusal(JobId /*job*/) { return {}; }
  /// It joins the queue: it has become eligible, or was requeued.
  virtual void job_waits(JobId job) = 0;
  /// It leaves the queue without a start: it is cancelled, or will never start.
  virtual void job_leaves(JobId job) = 0;
  /// It ran at a warm start, and has never waited.
  virtual void job_adopted(JobId job, const SlotRun& run) = 0;
  /// Its run is over, for whatever cause, and its slots are free.
  virtual void job_ended(JobId job, const SlotRun& run) = 0;
  virtual void schedule() = 0;
  /// When schedule() is next due even without an event, or kNever. On an idle machine it must come
  /// to be kNever once time alone cannot start a job.
  virtual Instant next_pass() const { return kNever; }
  /// Of a job that waits when nothing can change any more.
  virtual std::string reason_to_wait(JobId /*job*/) const { return "Resources"; }

  /// Starts a waiting job, which the caller takes out of its own queue. The Start is valid until
  /// the next, and takes the priority.
  Start& start(JobId job, SlotAllocation allocation, Duration progress = Duration{0});
  /// Ends the run of a job that started before this second. With kRequeued it waits again.
  void stop(JobId job, Ending ending);
  /// Takes a waiting job out of the queue for good.
  void withdraw(JobId job, Ending ending, std::string reason = {});
  /// To take and release slots that no run holds, such as those of a reservation.
  SlotMap& edit_slots() { return slots_; }

 private:
  using Calendar = std::set<std::pair<Instant, JobId>>;

  void end_run(JobId job);
  void take_outages();
  void adopt(std::span<const JobId> submitted);
  void submit(JobId job);
  void admit(JobId job);
  void give_up_if_stuck();

  const Workload& workload_;
  Notify notify_;
  SlotNeedsTable needs_;
  SlotMap slots_;
  /// With no job and no outage.
  SlotMap empty_;
  OutageCalendar outages_;

  Instant now_{};
  bool has_begun_ = false;
  Column<JobId, Phase> phases_;
  absl::node_hash_map<JobId, SlotRun> running_;
  /// When each job that was requeued last was.
  absl::flat_hash_map<JobId, Instant> requeued_;
  std::size_t to_come_;
  Calendar admissions_;
  Calendar cancellations_;
  std::vector<Start>* starts_ = nullptr;
  std::vector<Stop> stops_;
};

}  // namespace fairwarp
