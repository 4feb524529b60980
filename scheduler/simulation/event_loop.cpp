#include "scheduler/simulation/event_loop.hpp"

#include <fmt/format.h>

#include <cassert>
#include <functional>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "host/jobs/withdrawn_jobs.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "kernels/core/known_value.hpp"
#include "scheduler/power/meter.hpp"

namespace fairwarp {
namespace {

void require_of_job(bool holds, std::int64_t number, std::string_view problem) {
  if (!holds) throw InputError(fmt::format("job {}: {}", number, problem));
}

void check_run(std::int64_t number, Duration run_time, Ending ending) {
  require_of_job(run_time > Duration::zero() && run_time.count() <= kMaxSeconds, number,
                 "its run time must be at least 1 s, and below 2^32 s");
  require_of_job(ending <= Ending::kCancelled, number,
                 "its ending must be COMPLETED, FAILED, TIMEOUT or CANCELLED");
}

/// The table holds no run time above the limit.
void cut_to_limit(Duration limit, Duration& run_time, Ending& ending) {
  if (run_time <= limit) return;
  run_time = limit;
  ending = Ending::kTimeout;
}

}  // namespace

EventLoop::EventLoop(Workload& workload, Policy& policy, PowerMeter* meter)
    : workload_(workload),
      jobs_(workload.jobs),
      policy_(policy),
      meter_(meter),
      arrivals_(policy.holds_ineligible_jobs() ? jobs_.submit : jobs_.eligible),
      begin_(workload.warm_start.value_or(Instant{})),
      earliest_arrival_(begin_),
      has_finished_(jobs_.size()) {}

std::span<const Run> EventLoop::step() {
  now_ = next_second();
  if (now_ == kNever) throw std::logic_error("the policy left jobs waiting on an idle machine");

  if (meter_ != nullptr) meter_->advance(now_);
  ended_.clear();
  while (!ends_.empty() && ends_.front().time == now_) {
    end_run(ends_.front().slot);
    has_finished_[index(ended_.back().job)] = true;
    std::ranges::pop_heap(ends_, std::greater{});
    ends_.pop_back();
  }
  finished_ += ended_.size();

  submitted_.clear();
  while (submitted_count_ < jobs_.size() && arrival(submitted_count_) == now_) {
    submitted_.push_back(id_at<JobId>(submitted_count_++));
  }
  earliest_arrival_ = now_ + Duration{1};

  starts_.clear();
  policy_.step({now_, ended_, submitted_}, starts_);
  for (const Stop& stop : policy_.stops()) apply(stop);
  for (Start& start : starts_) begin_run(start);
  for (Run& run : ended_) restore_beginning(run);
  return ended_;
}

std::vector<Run> EventLoop::waiting_runs() const {
  while (finished_rows_ < submitted_count_ && has_finished_[finished_rows_]) ++finished_rows_;
  std::vector<bool> is_running(submitted_count_ - finished_rows_);
  for_each_running([&](const Run& run) { is_running[index(run.job) - finished_rows_] = true; });
  std::vector<Run> runs;
  for (std::size_t row = finished_rows_; row < submitted_count_; ++row) {
    if (has_finished_[row] || is_running[row - finished_rows_]) continue;
    const auto job = id_at<JobId>(row);
    runs.push_back({{.job = job, .grant = request_of(job)}, {kNever, kNever}, Ending::kPending});
  }
  return runs;
}

JobId EventLoop::add(const Submission& job, WorkloadFacts facts) {
  check_addition(job, facts);
  cut_to_limit(job.time_limit, facts.run_time, facts.ending);
  JobId first = jobs_.add(job, facts);
  has_finished_.resize(jobs_.size());
  for (std::size_t row = index(first); row < jobs_.size(); ++row) {
    const JobId place = place_for(id_at<JobId>(row));
    jobs_.move_up(id_at<JobId>(row), place);
    policy_.take_addition(place);
    first = std::min(first, place);
  }
  return first;
}

void EventLoop::check_addition(const Submission& job, const WorkloadFacts& facts) {
  const auto require = [&](bool holds, std::string_view problem) {
    require_of_job(holds, job.number, problem);
  };
  const Site& site = workload_.site;
  require(job.submit >= std::max(now_, begin_), "its submit time has passed in the simulation");
  require(epoch_seconds(std::max(job.submit, job.begin)) <= kMaxSeconds,
          "its submit and begin times must be below 2^32 s");
  require(facts.recorded_start >= job.submit, "its recorded start is before its submit time");
  require(index(job.assoc) < site.associations.size() && site.associations.is_user(job.assoc),
          "its association is not a user's on the site");
  require(index(job.request) < site.requests.size(), "its request is not one of the site's");
  require(job.time_limit > Duration::zero() && job.time_limit <= kUnlimitedTime,
          "its time limit must be at least 1 s, and at most unlimited");
  require(facts.procs > 0 && facts.nodes > 0, "it must take at least one processor and one node");
  require(!job.accrue && !job.outside, "only a captured job has an accrue time or outside facts");
  require(std::ranges::adjacent_find(job.tasks, std::greater_equal{}) == job.tasks.end(),
          "its tasks must ascend");
  check_run(job.number, facts.run_time, facts.ending);

  const std::int64_t highest = highest_number();
  // Numbers mostly rise, and then no search is needed.
  for (std::uint32_t i = 0; job.number <= highest && i < jobs_.size(); ++i) {
    if (jobs_.number[JobId{i}] != job.number) continue;
    const std::uint32_t task = jobs_.task[JobId{i}];
    require(task != kNoTask && !job.tasks.empty() && !std::ranges::binary_search(job.tasks, task),
            "the workload already has a job of that number and task");
  }
  highest_number_ = std::max(job.number, highest);
}

std::int64_t EventLoop::highest_number() {
  if (!highest_number_) highest_number_ = jobs_.size() > 0 ? std::ranges::max(jobs_.number) : 0;
  return *highest_number_;
}

/// Where a new row belongs among those before it that have not arrived.
JobId EventLoop::place_for(JobId job) const {
  const auto key = [this](JobId row) {
    return std::tie(arrivals_[row], jobs_.submit[row], jobs_.number[row], jobs_.task[row]);
  };
  std::size_t place = index(job);
  while (place > submitted_count_ && key(job) < key(id_at<JobId>(place - 1))) --place;
  return id_at<JobId>(place);
}

void EventLoop::change_run_time(JobId job, Duration run_time, Ending ending) {
  if (index(job) >= jobs_.size()) throw InputError(fmt::format("there is no row {}", index(job)));
  const std::int64_t number = jobs_.number[job];
  require_of_job(!has_finished_[index(job)], number, "it has finished, so its run time is final");
  check_run(number, run_time, ending);
  cut_to_limit(jobs_.time_limit[job], run_time, ending);
  require_of_job(policy_.allows_run_time(job, run_time), number,
                 "the policy chose its time limit by its run time, and this one needs another; "
                 "give the job a limit of its own");
  jobs_.run_time[job] = run_time;
  jobs_.ending[job] = ending;

  const std::optional<std::uint32_t> slot = slot_of(job);
  if (!slot) return;
  End end = take_end(*slot);
  plan_end(running_[*slot]);
  end.time = running_[*slot].during.end;
  ends_.push_back(end);
  std::ranges::push_heap(ends_, std::greater{});
}

/// The policy starts a job that ran at a warm start in that second. Its Run gets the real start.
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
  run.during.begin = now_;
  run.waking = meter_ != nullptr ? meter_->begin_run(run) : Duration{0};
  plan_end(run);
  ends_.push_back({run.during.end, started_++, slot});
  std::ranges::push_heap(ends_, std::greater{});
}

/// A run ends when its work is done, at its limit or when it is cancelled, and always after now.
/// The policy counts on that limit, so the time in which nodes wake does not move it.
void EventLoop::plan_end(Run& run) const {
  const Instant soonest = now_ + Duration{1};
  run.during.end = std::max(run.during.begin + jobs_.run_time[run.job] - run.progress, soonest);
  run.ending = jobs_.ending[run.job];
  const auto cut = [&](Instant end, Ending ending) {
    if (end >= run.during.end) return;
    run.during.end = std::max(end, soonest);
    run.ending = ending;
  };
  cut(run.during.begin + known_value(run.grant).time_limit, Ending::kTimeout);
  if (!is_withdrawn(jobs_, run.job)) cut(jobs_.details_of(run.job).cancel, Ending::kCancelled);
  if (run.waking == Duration::zero()) return;
  run.during.end += run.waking;
  cut(run.during.begin + known_value(run.grant).time_limit, run.ending);
  if (!is_withdrawn(jobs_, run.job)) cut(jobs_.details_of(run.job).cancel, Ending::kCancelled);
}

void EventLoop::end_run(std::uint32_t slot) {
  if (meter_ != nullptr) {
    Run& run = running_[slot];
    meter_->end_run(run);
    run.waking = std::min(run.waking, now_ - run.during.begin - Duration{1});
  }
  if (slots_) slots_->erase(running_[slot].job);
  ended_.push_back(std::move(running_[slot]));
  free_slots_.push_back(slot);
}

std::optional<std::uint32_t> EventLoop::slot_of(JobId job) {
  if (!slots_) {
    slots_.emplace();
    for (const End& end : ends_) slots_->emplace(running_[end.slot].job, end.slot);
  }
  const auto found = slots_->find(job);
  return found == slots_->end() ? std::nullopt : std::optional(found->second);
}

EventLoop::End EventLoop::take_end(std::uint32_t slot) {
  // Every other end is after now, so this one rises to the top of the heap, and leaves from there.
  const auto end = std::ranges::find(ends_, slot, &End::slot);
  end->time = now_;
  std::ranges::push_heap(ends_.begin(), end + 1, std::greater{});
  std::ranges::pop_heap(ends_, std::greater{});
  const End taken = ends_.back();
  ends_.pop_back();
  return taken;
}

void EventLoop::apply(const Stop& stop) {
  if (stop.ending != Ending::kRequeued) {
    ++finished_;
    has_finished_[index(stop.job)] = true;
  }
  const std::optional<std::uint32_t> slot = slot_of(stop.job);
  if (!slot) {
    assert(!has_started(stop.job));
    Run& left = ended_.emplace_back();
    left.job = stop.job;
    left.grant = request_of(stop.job);
    left.during = {kNever, stop.ending == Ending::kPending ? kNever : now_};
    left.ending = stop.ending;
    left.reason = stop.reason;
    return;
  }
  end_run(take_end(*slot).slot);
  ended_.back().during.end = now_;
  ended_.back().ending = stop.ending;
}

}  // namespace fairwarp
