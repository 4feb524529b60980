#include <algorithm>
#include <iostream>
#include <set>
#include <tuple>

#include "apps/cli/slurm/reason_text.hpp"
#include "apps/cli/slurm/squeue_layout.hpp"
#include "apps/cli/slurm/views.hpp"
#include "host/text/values/host_list.hpp"
#include "scheduler/slurm/views/shown_plans.hpp"
#include "scheduler/slurm/views/snapshot.hpp"

namespace fairwarp {
namespace {

class QueueListing {
 public:
  QueueListing(const OpenSite& open, const SqueueOptions& options)
      : site_(open.site),
        options_(options),
        filter_(options.filter.resolved(open.site)),
        snapshot_(open.snapshot(options.site.execution, open.now)) {
    const std::set<JobState> states = read_listed_states(options.states);
    options.filter.note_unknown_names(site_, options.site.execution.notify);
    if (options.plans_every_job) snapshot_.plan_every_job();
    const bool is_whole = site_.hidden.jobs.empty() && site_.hidden.usage.empty();
    if (is_whole || options.shows_starts) {
      forecast_ = snapshot_.forecast(depth_of_interest());
      shown_ = shown_plans(forecast_->estimates, snapshot_.config().release);
    } else {
      options.site.execution.notify(
          "PrivateData hid other people's rows, so reasons are the captured ones");
    }
    for (std::size_t job = 0; job < site_.jobs.size(); ++job) {
      if (filter_.passes(site_.jobs[job])) add_job(job);
    }
    if (forecast_)
      std::ranges::for_each(forecast_->started,
                            [&](const auto& each) { add_started(each.first, each.second); });
    std::erase_if(rows_, [&](const SqueueRow& row) {
      return !states.contains(row.state) ||
             std::ranges::none_of(row.partitions, [&](PartitionId id) {
               return filter_.passes(site_.partitions[id]);
             });
    });
    sort();
  }

  std::span<const SqueueRow> rows() const { return rows_; }

 private:
  /// Backfill can stop after the last job that is listed, unless a later one may preempt, or is a
  /// component of the same job.
  std::size_t depth_of_interest() {
    const std::span<const slurm::Entry> order = snapshot_.order();
    slurm::Dispatch& dispatch = snapshot_.controller().dispatch();
    if (dispatch.preemption().is_on() || !dispatch.waiting_components().empty())
      return order.size();
    const auto is_listed = [&](const slurm::Entry& entry) {
      return filter_.passes(site_.jobs[snapshot_.job_of(entry.job->id)]);
    };
    std::size_t depth = order.size();
    while (depth > 0 && !is_listed(order[depth - 1])) --depth;
    return depth;
  }

  void add_job(std::size_t position) {
    const CapturedJob& job = site_.jobs[position];
    const Request& request = site_.requests[job.submission.request];
    SqueueRow row{&job, job_label(job.submission), request.partitions, job.state};
    row.cpus = request.cpus;
    if (job.state == JobState::kRunning || job.state == JobState::kSuspended) {
      if (options_.shows_starts && options_.states.empty()) return;
      row.cpus = job.allocated[kCpuTres];
      row.tres = job.allocated;
      row.start = job.start;
      row.nodes = job.nodes;
      if (forecast_ &&
          std::ranges::binary_search(forecast_->preempted,
                                     std::pair(snapshot_.key_of(position), snapshot_.now()))) {
        row.state = JobState::kFailed;
      }
    } else if (job.state != JobState::kPending) {
      return;
    } else if (!forecast_) {
      row.reason = job.answers.reason;
    } else {
      const slurm::Prospect& prospect = forecast_->prospects[position];
      if (prospect.started >= std::max<std::size_t>(job.submission.tasks.size(), 1)) return;
      row.label = job_label(job.submission, prospect.started);
      row.reason = shown_reason(prospect.reason, job, site_.tres);
      if (prospect.reason.cause == slurm::Cause::kReqNodeNotAvail) {
        row.reason_detail = unavailability_text(*forecast_, position);
      }
      if (options_.plans_every_job) {
        std::tie(row.start, row.nodes) = prospect.started == 0
                                             ? std::pair(prospect.start, prospect.nodes)
                                             : next_task_plan(*forecast_, position);
      } else if (const auto shown = shown_.find(snapshot_.key_of(position));
                 shown != shown_.end()) {
        row.start = shown->second.start;
        row.nodes = shown->second.nodes;
      }
      if (prospect.reason.cause == slurm::Cause::kBeginTime) row.start = job.submission.begin;
    }
    row.priority = snapshot_.priority(position);
    row.node_count = row.nodes.empty()
                         ? snapshot_.controller()
                               .needs(job.submission.request, request.partitions.front())
                               .min_nodes
                         : node_count(row.nodes);
    rows_.push_back(std::move(row));
  }

  std::string unavailability_text(const slurm::Forecast& forecast, std::size_t position) const {
    const auto found = forecast.unavailable.find(snapshot_.key_of(position));
    if (found == forecast.unavailable.end()) return "";
    const auto& [is_for_maintenance, nodes] = found->second;
    if (is_for_maintenance) return ", Reserved for maintenance";
    return nodes.empty() ? ", May be reserved for other job"
                         : ", UnavailableNodes:" + format_host_list(site_.nodes, nodes);
  }

  /// For an array of which some tasks start at once.
  std::pair<Instant, NodeList> next_task_plan(const slurm::Forecast& forecast,
                                              std::size_t position) const {
    const auto estimate =
        std::ranges::find(forecast.estimates, snapshot_.key_of(position), &slurm::Estimate::job);
    return estimate == forecast.estimates.end() ? std::pair(kNever, NodeList())
                                                : std::pair(estimate->start, estimate->nodes);
  }

  void add_started(slurm::JobKey id, const slurm::RunningJob& started) {
    const std::size_t position = snapshot_.job_of(id);
    const CapturedJob& job = site_.jobs[position];
    if (!filter_.passes(job)) return;
    rows_.push_back({&job,
                     job_label(started.submission),
                     {started.partition},
                     JobState::kRunning,
                     "None",
                     started.priority,
                     started.start,
                     started.allocation.nodes,
                     node_count(started.allocation.nodes),
                     started.tres[kCpuTres],
                     started.tres});
  }

  void sort() {
    if (options_.shows_starts) {
      std::ranges::stable_sort(rows_, {}, &SqueueRow::start);
      return;
    }
    // As in Slurm, equal priorities go by the latest start, and without one by the highest id.
    std::ranges::stable_sort(rows_, {}, [&](const SqueueRow& row) {
      return std::tuple(std::string_view(site_.partitions[row.partitions.front()].name), row.state,
                        ~row.priority, -epoch_seconds(row.start),
                        row.start == kNever ? -row.job->raw_number : 0);
    });
  }

  const Site& site_;
  const SqueueOptions& options_;
  JobFilter filter_;
  slurm::Snapshot snapshot_;
  std::optional<slurm::Forecast> forecast_;
  absl::flat_hash_map<slurm::JobKey, slurm::ShownPlan> shown_;
  std::vector<SqueueRow> rows_;
};

}  // namespace

Table squeue_table(const OpenSite& open, const SqueueOptions& options) {
  return queue_table(QueueListing(open, options).rows(), open.site);
}

void run_squeue(const SqueueOptions& options) {
  const OpenSite open = open_site(options.site, kWholeSite);
  const QueueListing listing(open, options);
  std::cout << (options.site.format == TableFormat::kText
                    ? queue_text(listing.rows(), open, options)
                    : render(queue_table(listing.rows(), open.site), options.site.format));
}

}  // namespace fairwarp
