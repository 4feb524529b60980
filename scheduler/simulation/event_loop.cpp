#include "scheduler/simulation/event_loop.hpp"
#include "kernels/core/known_value.hpp"

#include <functional>
#include <stdexcept>
#include <utility>

namespace fairwarp {

EventLoop::EventLoop(const Workload& workload, Policy& policy)
    : workload_(workload),
      jobs_(workload.jobs),
      policy_(policy),
      arrivals_(policy.holds_ineligible_jobs() ? jobs_.submit : jobs_.eligible),
      begin_(workload.warm_start.value_or(Instant{})) {}

std::span<const Run> EventLoop::step() {
  now_ = next_second();
  if (now_ == kNever) throw std::logic_error("the policy left jobs waiting on an idle machine");

  ended_.clear();
  while (!ends_.empty() && ends_.front().time == now_) {
    end_run(ends_.front().slot);
    std::ranges::pop_heap(ends_, std::greater{});
    ends_.pop_back();
  }
  finished_ += ended_.size();

  submitted_.clear();
  while (submitted_count_ < jobs_.size() && arrival(submitted_count_) == now_) {
    submitted_.push_back(id_at<JobId>(submitted_count_++));
  }

  starts_.clear();
  policy_.step({now_, ended_, submitted_}, starts_);
  for (const Stop& stop : policy_.stops()) apply(stop);
  for (Start& start : starts_) begin_run(start);
  for (Run& run : ended_) restore_beginning(run);
  return ended_;
}

/// To the policy, a job that ran at a warm start began then.
void EventLoop::restore_beginning(Run& run) const {
  if (run.during.begin != begin_ || !workload_.is_running_at_start(run.job)) return;
  run.during.begin = jobs_.recorded_start[run.job];
  Duration& limit = known_value(run.grant).time_limit;
  if (limit < kUnlimitedTime) limit += begin_ - run.during.begin;
}

Instant EventLoop::next_second() const {
  Instant next = policy_.next_timer();
  if (!ends_.empty()) next = std::min(next, ends_.front().time);
  if (submitted_count_ < jobs_.size()) next = std::min(next, arrival(submitted_count_));
  return next;
}

Start::Grant EventLoop::request_of(JobId job) const {
  const Request& request = workload_.site.requests[jobs_.request[job]];
  return {request.partitions.front(), request.qos.front(), jobs_.procs[job], jobs_.time_limit[job],
          jobs_.eligible[job]};
}

void EventLoop::begin_run(Start& start) {
  const JobId job = start.job;
  if (!start.grant) {
    start.grant = request_of(job);
    start.grant->cpus = std::uint64_t{jobs_.nodes[job]} * workload_.site.nodes.kinds.front().cpus;
  }
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<std::uint32_t>(running_.size()));
    running_.emplace_back();
  }
  const std::uint32_t slot = free_slots_.back();
  free_slots_.pop_back();
  if (slots_) slots_->emplace(job, slot);

  Run& run = running_[slot];
  static_cast<Start&>(run) = std::move(start);
  run.during = {now_, now_ + jobs_.run_time[job] - run.progress};
  run.ending = jobs_.ending[job];
  const auto cut = [&](Instant end, Ending ending) {
    if (end >= run.during.end) return;
    run.during.end = std::max(end, now_ + Duration{1});
    run.ending = ending;
  };
  cut(now_ + known_value(run.grant).time_limit, Ending::kTimeout);
  cut(jobs_.details_of(job).cancel, Ending::kCancelled);
  ends_.push_back({run.during.end, started_++, slot});
  std::ranges::push_heap(ends_, std::greater{});
}

void EventLoop::end_run(std::uint32_t slot) {
  if (slots_) slots_->erase(running_[slot].job);
  ended_.push_back(std::move(running_[slot]));
  free_slots_.push_back(slot);
}

void EventLoop::apply(const Stop& stop) {
  finished_ += stop.ending == Ending::kRequeued ? 0 : 1;
  if (!slots_) {
    slots_.emplace();
    for (const End& end : ends_) slots_->emplace(running_[end.slot].job, end.slot);
  }
  const auto found = slots_->find(stop.job);
  if (found == slots_->end()) {
    Run& left = ended_.emplace_back();
    left.job = stop.job;
    left.grant = request_of(stop.job);
    left.during = {kNever, stop.ending == Ending::kPending ? kNever : now_};
    left.ending = stop.ending;
    left.reason = stop.reason;
    return;
  }
  // Its end rises to the top of the heap, and leaves from there.
  const auto end = std::ranges::find(ends_, found->second, &End::slot);
  end->time = now_;
  end_run(end->slot);
  ended_.back().during.end = now_;
  ended_.back().ending = stop.ending;
  std::ranges::push_heap(ends_.begin(), end + 1, std::greater{});
  std::ranges::pop_heap(ends_, std::greater{});
  ends_.pop_back();
}

}  // namespace fairwarp
