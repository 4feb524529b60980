#include "scheduler/forecast/arrivals.hpp"

#include <algorithm>

#include "host/text/input_limits.hpp"
#include "kernels/core/known_value.hpp"

namespace fairwarp::forecast {
namespace {

constexpr std::chrono::days kDay{1};
constexpr std::chrono::weeks kWeek{1};
constexpr std::int64_t kMostWeeksBack = 4;

}  // namespace

FutureArrivals::FutureArrivals(const Past& past, const Workload& queue, std::uint32_t play,
                               std::size_t most)
    : past_(past),
      now_(known_value(queue.warm_start)),
      machine_nodes_(queue.site.nodes.size()),
      most_(most),
      number_(std::ranges::max(queue.jobs.number)) {
  const std::span<const JobId> all = past.arrivals();
  if (all.empty()) return;
  const auto time_of = [&](JobId job) { return past.jobs().eligible[job]; };
  const std::optional<Record>& record = past.workload().record;
  const Instant first = record && record->begin ? *record->begin : time_of(all.front());
  // A history that ends long before the queue's moment is taken from where it has jobs.
  const Instant last =
      now_ - std::chrono::floor<std::chrono::days>(now_ - std::min(now_, past.known_until()));
  const Duration span = last - first;
  if (span <= Duration::zero()) return;
  const Duration step = span >= kWeek ? kWeek : std::min<Duration>(span, kDay);
  period_ = step * (1 + play % std::min(span / step, kMostWeeksBack));
  rows_ = {std::ranges::upper_bound(all, last - period_, {}, time_of),
           std::ranges::upper_bound(all, last, {}, time_of)};
  lag_ = now_ - last;
  last_ = std::min(now_ + std::min<Duration>(span, kMostWeeksBack * kWeek), at_second(kMaxSeconds));
  find_next();
}

void FutureArrivals::find_next() {
  const JobTable& jobs = past_.jobs();
  next_ = kNever;
  for (; !rows_.empty() && taken_ < most_; ++taken_) {
    const JobId row = rows_[taken_ % rows_.size()];
    const Instant time =
        jobs.eligible[row] + lag_ + period_ * static_cast<std::int64_t>(1 + taken_ / rows_.size());
    if (time > last_) return;
    const bool is_reserved =
        past_.workload().site.requests[jobs.request[row]].reservation.has_value();
    const bool was_withdrawn = jobs.details_of(row).cancel <= now_;
    if (is_reserved || was_withdrawn || jobs.nodes[row] > machine_nodes_) continue;
    next_ = time;
    return;
  }
}

JobId FutureArrivals::add_to(EventLoop& loop, Random& random) {
  const JobTable& jobs = past_.jobs();
  const JobId row = rows_[taken_++ % rows_.size()];
  Submission job{.number = ++number_,
                 .assoc = jobs.assoc[row],
                 .request = jobs.request[row],
                 .time_limit = jobs.time_limit[row],
                 .submit = next_};
  if (const std::string& group = jobs.details_of(row).group; !group.empty())
    job.details.edit().group = group;
  WorkloadFacts facts{jobs.run_time[row], std::max(jobs.procs[row], 1U),
                      std::max(jobs.nodes[row], 1U)};
  if (past_.end(row) > now_) {
    past_.draw_run_times(past_.person(job.assoc), job.time_limit, facts.procs, Duration{0}, now_,
                         random, {&facts.run_time, 1});
  }
  find_next();
  return loop.add(job, facts);
}

}  // namespace fairwarp::forecast
