#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "kernels/arithmetic/slowdown.hpp"
#include "kernels/reference/backend.hpp"

namespace fairwarp::reference {
namespace {

class PlainMember {
 public:
  PlainMember(const Ensemble& ensemble, const Member& member)
      : ensemble_(ensemble),
        member_(member),
        jobs_(std::span(ensemble.jobs).subspan(index(member.first), member.jobs)) {}

  MemberFigures run(std::vector<ScheduledJob>& schedule) {
    for (std::uint32_t next = 0; next < jobs_.size() || !running_.empty();) {
      now_ = next < jobs_.size() ? jobs_[next].arrival : kNever;
      for (const Run& run : running_) now_ = std::min(now_, run.end);
      for (; next < jobs_.size() && jobs_[next].arrival == now_; ++next) {
        if (jobs_[next].nodes > member_.nodes) continue;
        queue_.push_back(next);
        if (!sort_queue()) return {};
        if (jobs_[next].nodes <= free_at(now_)) pass();
      }
      while (end_one()) {
        if (!sort_queue()) return {};
        pass();
      }
    }
    schedule = std::move(schedule_);
    return figures_;
  }

 private:
  struct Run {
    std::uint32_t job;
    Instant start, end;
  };

  double value_of(std::uint32_t job) const {
    std::vector<double> columns(member_.order.columns);
    for (std::uint32_t k = 0; k < member_.order.inputs; ++k) {
      columns[k] = ensemble_.input_values[ensemble_.input_begins[member_.first_input + k] + job];
    }
    const auto program =
        std::span(ensemble_.programs).subspan(member_.first_instruction, member_.instructions);
    return run_order<1>(program, now_, columns.data(), 1).front();
  }

  /// Returns whether all values are finite.
  bool sort_queue() {
    std::vector<std::pair<double, std::uint32_t>> ranked;
    for (const std::uint32_t job : queue_) {
      if (!std::isfinite(ranked.emplace_back(-value_of(job), job).first)) return false;
    }
    std::ranges::sort(ranked);
    std::ranges::transform(ranked, queue_.begin(), [](const auto& each) { return each.second; });
    return true;
  }

  Instant expiry_of(const Run& run) const { return run.start + jobs_[run.job].limit; }

  /// If every running job goes on to its limit.
  std::uint32_t free_at(Instant time) const {
    std::uint32_t free = member_.nodes;
    for (const Run& run : running_) free -= expiry_of(run) > time ? jobs_[run.job].nodes : 0;
    return free;
  }

  void pass() {
    while (!queue_.empty() && jobs_[queue_.front()].nodes <= free_at(now_)) start(0);
    if (queue_.empty() || !member_.backfills) return;
    const std::uint32_t head_nodes = jobs_[queue_.front()].nodes;
    Instant shadow = kNever;
    for (const Run& run : running_) {
      if (free_at(expiry_of(run)) >= head_nodes) shadow = std::min(shadow, expiry_of(run));
    }
    for (std::size_t place = 1; place < queue_.size();) {
      const EnsembleJob& job = jobs_[queue_[place]];
      const bool spares_head =
          now_ + job.limit <= shadow || head_nodes + job.nodes <= free_at(shadow);
      if (job.nodes <= free_at(now_) && spares_head) {
        start(place);
      } else {
        ++place;
      }
    }
  }

  void start(std::size_t place) {
    const std::uint32_t id = queue_[place];
    queue_.erase(queue_.begin() + static_cast<std::ptrdiff_t>(place));
    const Instant end = std::min(now_ + Duration{jobs_[id].run_s}, jobs_[id].cancel);
    running_.push_back({id, now_, std::max(end, now_ + Duration{1})});
    schedule_.push_back({now_, id});
  }

  /// Returns whether a job ends now.
  bool end_one() {
    const auto run = std::ranges::find(running_, now_, &Run::end);
    if (run == running_.end()) return false;
    ++figures_.jobs;
    figures_.node_seconds +=
        jobs_[run->job].nodes * static_cast<std::uint64_t>((now_ - run->start).count());
    figures_.last_end = now_;
    if (!jobs_[run->job].was_running || run->start != jobs_[run->job].arrival) {
      ++figures_.measured_jobs;
      const Duration wait = run->start - jobs_[run->job].submit;
      figures_.total_wait += wait;
      figures_.longest_wait = std::max(figures_.longest_wait, wait);
      figures_.total_slowdown += bounded_slowdown(wait, run->end - run->start);
    }
    running_.erase(run);
    return true;
  }

  const Ensemble& ensemble_;
  const Member& member_;
  std::span<const EnsembleJob> jobs_;
  Instant now_;
  std::vector<std::uint32_t> queue_;
  /// In the order in which they started.
  std::vector<Run> running_;
  std::vector<ScheduledJob> schedule_;
  MemberFigures figures_{.is_valid = 1};
};

}  // namespace

void run_ensemble(const Ensemble& ensemble, EnsembleResults& results) {
  for (std::size_t place = 0; place < ensemble.members.size(); ++place) {
    std::vector<ScheduledJob> schedule;
    results.figures[place] = PlainMember(ensemble, ensemble.members[place]).run(schedule);
    if (ensemble.keeps_schedules) {
      std::ranges::copy(schedule, results.room_for_schedule(place).begin());
    }
  }
}

}  // namespace fairwarp::reference
