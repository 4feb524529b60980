#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <span>

#include "apps/cli/inputs/replay_to.hpp"
#include "apps/cli/lsf/views.hpp"
#include "apps/cli/output/topics.hpp"
#include "apps/cli/output/units.hpp"
#include "host/text/values/host_list.hpp"
#include "scheduler/lsf/dispatcher.hpp"

namespace fairwarp::lsf {
namespace {

constexpr std::size_t kEndedJobsNamed = 5;

std::string load_text(const ShareAccountRow& row) {
  const LoadTerms& terms = row.terms;
  const ShareUsage& used = row.usage;
  std::string text = fmt::format(
      "{:.3f} for {:.1f} CPU hours + {:.3f} for {:.1f} hours of run time + {:.3f} for 1 + {}",
      terms.cpu_time, used.cpu.seconds / 3600, terms.run_time,
      (used.run.seconds + used.hist_seconds) / 3600, terms.run_job, counted(used.slots, "slot"));
  if (terms.committed_run_time > 0) {
    text += fmt::format(" + {:.3f} for committed run time", terms.committed_run_time);
  }
  if (terms.gpu_run_time > 0) text += fmt::format(" + {:.3f} for GPU time", terms.gpu_run_time);
  return text;
}

class DispatchExplainer {
 public:
  DispatchExplainer(const ReplayedSite& replay, JobId job)
      : replay_(replay), job_(job), story_(policy_.trace().value_or(JobTrace{job})) {}

  Topics explain() && {
    using enum SlotPolicy::Phase;
    add_job();
    if (policy_.phase(job_) == kWaiting) {
      add_waiting();
    } else if (policy_.phase(job_) == kNotEligible) {
      const bool is_held = jobs_.details_of(job_).hold != Hold::kNone;
      topics_.add("State", is_held ? "held" : "not eligible until " + time(jobs_.eligible[job_]));
    } else {
      add_state();
      if (story_.dispatch) add_dispatch(*story_.dispatch);
    }
    return std::move(topics_);
  }

 private:
  std::string time(Instant at) const { return replay_.clock().format(at); }

  void add_job() {
    const ClusterIndex& layout = policy_.layout();
    const QueueRules& queue = layout.queue(layout.submitter_of(job_).queue);
    topics_.add("Job",
                fmt::format("{} of {}, for {}, submitted at {}", job_label(jobs_, job_),
                            site_.associations.name(jobs_.assoc[job_]),
                            counted(policy_.needs(job_).slots, "slot"), time(jobs_.submit[job_])));
    const bool is_shared = policy_.route_of(job_).account != kTopAccount;
    const auto higher = std::ranges::count_if(policy_.rules().queues, [&](const QueueRules& other) {
      return other.priority > queue.priority;
    });
    topics_.add("Queue",
                fmt::format("{}, {}, with PRIORITY {}{}", queue.name,
                            is_shared ? "by fairshare" : "first come, first served", queue.priority,
                            higher > 0 ? ", below " + counted(higher, "other") : ""),
                queue.name);
  }

  void add_state() {
    if (const auto run = policy_.running().find(job_); run != policy_.running().end()) {
      return topics_.add("State",
                         fmt::format("running on {} since {}",
                                     format_host_list(site_.nodes, run->second.allocation.nodes()),
                                     time(run->second.start)),
                         epoch_seconds(run->second.start));
    }
    const Run& last = replay_.ended_runs().back();
    topics_.add("State",
                fmt::format("{}{}{}", ending_name(last.ending),
                            last.during.end == kNever ? "" : " at " + time(last.during.end),
                            last.reason.empty() ? "" : ": " + last.reason));
  }

  void add_waiting() {
    const Obstacle obstacle = policy_.obstacle_of(job_);
    topics_.add("State", "pending at " + time(replay_.now()));
    topics_.add("Reason", fmt::format("it waits for {}", obstacle_text(obstacle)),
                std::string(obstacle_name(obstacle)));
    if (const auto limit = policy_.limit_in_the_way(job_)) {
      topics_.add_detail("Limit",
                         fmt::format("slots in use: {} of {}", limit->second, limit->first.slots),
                         std::int64_t{limit->first.slots});
    }
    if (const SlotReservation* const reservation = policy_.reservations().find(job_)) {
      topics_.add("Reserved",
                  fmt::format("{} of {} since {}; it lets them go at {} if it has not started",
                              reservation->holding.slots, counted(reservation->wanted, "slot"),
                              time(reservation->during.begin), time(reservation->during.end)),
                  std::int64_t{reservation->holding.slots});
    }
    story_.wait_for(story_.obstacle, replay_.now());
    add_waits();
    add_accounts(policy_.rungs_of(policy_.route_of(job_), replay_.now()));
  }

  void add_dispatch(const JobTrace::Dispatch& dispatch) {
    topics_.add(
        "Started",
        fmt::format("at {}, as number {} of its cycle; cycles are {} apart", time(dispatch.time),
                    dispatch.place, readable_time(policy_.cycle_time())),
        epoch_seconds(dispatch.time));
    topics_.add("Why then", why_then(dispatch), std::string(obstacle_name(story_.obstacle)));
    add_waits();
    add_accounts(dispatch.accounts);
    if (const Instant recorded = jobs_.recorded_start[job_]; recorded != kNever) {
      topics_.add("Recorded", "the history has it start at " + time(recorded),
                  epoch_seconds(recorded));
    }
  }

  std::string why_then(const JobTrace::Dispatch& dispatch) const {
    std::string text =
        story_.obstacle == Obstacle::kNextCycle
            ? "it was the first cycle that could try it"
            : fmt::format("until then it waited for {}", obstacle_text(story_.obstacle));
    if (!story_.ended.empty() && story_.obstacle != Obstacle::kNextCycle) {
      std::vector<std::string> named;
      for (const JobId job : story_.ended) {
        if (named.size() < kEndedJobsNamed) named.push_back(job_label(jobs_, job));
      }
      text += fmt::format("; {} had just ended ({}{})", counted(story_.ended.size(), "job"),
                          fmt::join(named, ", "), named.size() < story_.ended.size() ? " ..." : "");
    }
    if (dispatch.reserving_since)
      text += "; it had reserved slots since " + time(*dispatch.reserving_since);
    if (dispatch.has_backfilled) text += "; it backfills slots that another job has reserved";
    return text;
  }

  void add_waits() {
    std::vector<std::pair<Duration, Obstacle>> longest_first;
    longest_first.reserve(story_.waits.size());
    for (const auto& [obstacle, wait] : story_.waits) longest_first.emplace_back(wait, obstacle);
    std::ranges::sort(longest_first, std::greater{});
    for (const auto& [wait, obstacle] : longest_first) {
      topics_.add("Waited", fmt::format("{} for {}", readable_time(wait), obstacle_text(obstacle)),
                  wait.count());
    }
    if (story_.others_started == 0) return;
    topics_.add("Meanwhile",
                fmt::format("{} started, {} of them submitted after it",
                            counted(story_.others_started, "other job"), story_.later_started),
                static_cast<std::int64_t>(story_.later_started));
  }

  void add_accounts(std::span<const AccountRank> ranks) {
    for (const auto& [account, place, rivals] : ranks) {
      topics_.add(
          "Priority",
          fmt::format("{}: {:.3f}, number {} of {} with pending jobs at its level", account.name,
                      account.priority, place, counted(rivals, "share account")),
          double{account.priority});
      topics_.add_detail(
          "Load",
          fmt::format("= {} / ({})", counted(account.usage.shares, "share"), load_text(account)),
          account.terms.sum());
    }
  }

  const ReplayedSite& replay_;
  const Site& site_ = replay_.workload().site;
  const JobTable& jobs_ = replay_.workload().jobs;
  const Dispatcher& policy_ = replay_.policy<Dispatcher>();
  JobId job_;
  JobTrace story_;
  Topics topics_;
};

}  // namespace

void run_explain(const ExplainOptions& options) {
  ReplayedSite replay(options.site, "lsf");
  const JobId job = replay.find_job(options.job);
  replay.policy<Dispatcher>().follow(job);
  replay.run_to_start_of(job);
  std::cout << DispatchExplainer(replay, job).explain().render(options.site.format);
}

}  // namespace fairwarp::lsf
