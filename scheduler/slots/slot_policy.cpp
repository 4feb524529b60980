#include "scheduler/slots/slot_policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>

#include "scheduler/simulation/policies.hpp"

namespace fairwarp {
namespace {

void say_what_slots_ignore(const Workload& workload, bool gives_whole_nodes, const Notify& notify) {
  const Site& site = workload.site;
  const auto shares_more = [&](const Request& request) {
    return !gives_whole_nodes && !request.is_exclusive &&
           (request.memory.mib > 0 || !request.gres_per_node.empty() ||
            !request.gres_per_job.empty() || !request.gres_per_task.empty());
  };
  if (std::ranges::any_of(site.requests, shares_more)) {
    notify("this policy counts only processors; memory and devices just rule nodes out");
  }
  say_what_only_slurm_models(workload, notify);
}

}  // namespace

SlotPolicy::SlotPolicy(const PolicyInputs& inputs, bool gives_whole_nodes)
    : workload_(inputs.workload),
      notify_(inputs.execution.notify),
      needs_(workload_.site, gives_whole_nodes),
      slots_(workload_.site.nodes),
      empty_(slots_),
      outages_(workload_.outages, workload_.site.nodes.size()),
      phases_(workload_.jobs.size(), Phase::kToCome),
      to_come_(workload_.jobs.size()) {
  say_what_slots_ignore(workload_, gives_whole_nodes, notify_);
}

void SlotPolicy::step(const Events& events, std::vector<Start>& starts) {
  now_ = events.now;
  has_begun_ = true;
  starts_ = &starts;
  stops_.clear();
  for (const Run& run : events.ended) end_run(run.job);
  take_outages();
  // The event loop ends the jobs that have started.
  while (!cancellations_.empty() && cancellations_.begin()->first <= now_) {
    const JobId job = cancellations_.extract(cancellations_.begin()).value().second;
    if (phases_[job] == Phase::kWaiting || phases_[job] == Phase::kNotEligible) {
      withdraw(job, Ending::kCancelled);
    }
  }
  if (now_ == workload_.warm_start) adopt(events.submitted);
  while (!admissions_.empty() && admissions_.begin()->first <= now_) {
    const JobId job = admissions_.extract(admissions_.begin()).value().second;
    if (phases_[job] == Phase::kNotEligible) admit(job);
  }
  to_come_ -= events.submitted.size();
  for (const JobId job : events.submitted) submit(job);
  schedule();
  give_up_if_stuck();
}

void SlotPolicy::take_addition(JobId job) {
  // The rows that have moved are all still to come, so their phases need not move with them.
  phases_.push_back(Phase::kToCome);
  ++to_come_;
  job_added(job);
}

Instant SlotPolicy::next_timer() const {
  if (!has_begun_) return kNever;
  const auto first = [](const Calendar& due) { return due.empty() ? kNever : due.begin()->first; };
  return std::min({next_pass(), outages_.next_change(), first(admissions_), first(cancellations_)});
}

std::vector<JobId> SlotPolicy::jobs_in(Phase wanted) const {
  std::vector<JobId> found;
  for (std::uint32_t i = 0; i < phases_.size(); ++i) {
    if (phases_[JobId{i}] == wanted) found.push_back(JobId{i});
  }
  return found;
}

Start& SlotPolicy::start(JobId job, SlotAllocation allocation, Duration progress) {
  assert(phases_[job] != Phase::kRunning && phases_[job] != Phase::kGone);
  const Duration limit = jobs().time_limit[job];
  const Duration left = limit < kUnlimitedTime ? limit - progress : limit;
  const Request& request = workload_.site.requests[jobs().request[job]];
  const auto requeue = requeued_.extract(job);
  const Instant eligible = requeue ? requeue.mapped() : jobs().eligible[job];
  Start& decision = starts_->emplace_back(
      Start{.job = job,
            .nodes = allocation.nodes(),
            .grant = Start::Grant{request.partitions.front(), request.qos.front(),
                                  allocation.slots(), left, eligible},
            .progress = progress});
  slots_.take(allocation);
  phases_[job] = Phase::kRunning;
  running_[job] = {std::move(allocation), now_, limit < kUnlimitedTime ? now_ + left : kNever};
  return decision;
}

void SlotPolicy::stop(JobId job, Ending ending) {
  stops_.push_back({job, ending});
  end_run(job);
  if (ending != Ending::kRequeued) return;
  requeued_[job] = now_;
  phases_[job] = Phase::kWaiting;
  job_waits(job);
}

void SlotPolicy::withdraw(JobId job, Ending ending, std::string reason) {
  stops_.push_back({job, ending, std::move(reason)});
  if (std::exchange(phases_[job], Phase::kGone) == Phase::kWaiting) job_leaves(job);
}

void SlotPolicy::end_run(JobId job) {
  const auto held = running_.extract(job);
  slots_.release(held.mapped().allocation);
  phases_[job] = Phase::kGone;
  job_ended(job, held.mapped());
}

void SlotPolicy::take_outages() {
  if (outages_.next_change() > now_) return;
  const NodeSet failed = outages_.advance(now_);
  slots_.set_outages(outages_.out_of_service());
  std::vector<JobId> lost;
  for (const auto& [job, run] : running_) {
    if (failed.count_in(run.allocation.nodes()) > 0) lost.push_back(job);
  }
  std::ranges::sort(lost);
  for (const JobId job : lost) {
    stop(job, jobs().details_of(job).refuses_requeue ? Ending::kNodeFail : Ending::kRequeued);
  }
}

/// The jobs of a warm start are placed afresh, in the order they started.
void SlotPolicy::adopt(std::span<const JobId> submitted) {
  std::vector<JobId> ran;
  for (const JobId job : submitted) {
    if (workload_.is_running_at_start(job)) ran.push_back(job);
  }
  std::ranges::stable_sort(ran, {}, [&](JobId job) { return jobs().recorded_start[job]; });
  std::size_t unplaced = 0;
  for (const JobId job : ran) {
    std::optional<SlotAllocation> allocation = slots_.place(needs(job));
    unplaced += allocation ? 0 : 1;
    if (!allocation) continue;
    start(job, std::move(*allocation));
    SlotRun& run = running_.at(job);
    run.start = jobs().recorded_start[job];
    job_adopted(job, run);
  }
  if (unplaced > 0) {
    notify_(fmt::format(
        "{} of the {} jobs that ran at the start find no room, and wait to run the rest", unplaced,
        ran.size()));
  }
}

void SlotPolicy::submit(JobId job) {
  const JobDetails& details = jobs().details_of(job);
  if (details.cancel != kNever) {
    cancellations_.emplace(std::max(details.cancel, now_ + Duration{1}), job);
  }
  if (phases_[job] == Phase::kRunning) return;
  phases_[job] = Phase::kNotEligible;
  if (details.is_filtered_out) {
    withdraw(job, Ending::kRejected, kFilterReason);
  } else if (!empty_.fits(needs(job))) {
    withdraw(job, Ending::kRejected, "BadConstraints");
  } else if (details.hold != Hold::kNone) {
    return;
  } else if (jobs().eligible[job] > now_) {
    admissions_.emplace(jobs().eligible[job], job);
  } else {
    admit(job);
  }
}

void SlotPolicy::admit(JobId job) {
  if (std::string reason = refusal(job); !reason.empty()) {
    return withdraw(job, Ending::kRejected, std::move(reason));
  }
  phases_[job] = Phase::kWaiting;
  job_waits(job);
}

void SlotPolicy::give_up_if_stuck() {
  if (to_come_ > 0 || !running_.empty() || next_timer() != kNever) return;
  for (const JobId job : jobs_in(Phase::kNotEligible)) {
    const bool is_own = jobs().details_of(job).hold == Hold::kByUser;
    withdraw(job, Ending::kPending, is_own ? "JobHeldUser" : "JobHeldAdmin");
  }
  for (const JobId job : jobs_in(Phase::kWaiting)) {
    withdraw(job, Ending::kPending, reason_to_wait(job));
  }
}

}  // namespace fairwarp
