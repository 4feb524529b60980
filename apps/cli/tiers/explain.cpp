#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>

#include "apps/cli/inputs/replay_to.hpp"
#include "apps/cli/output/topics.hpp"
#include "apps/cli/output/units.hpp"
#include "apps/cli/tiers/job_rows.hpp"
#include "apps/cli/tiers/views.hpp"
#include "host/text/values/host_list.hpp"

namespace fairwarp::tiers {
namespace {

class TierExplainer {
 public:
  TierExplainer(const ReplayedSite& replay, JobId job) : replay_(replay), job_(job) {}

  Topics explain() && {
    add_job();
    for (const Happening& each : policy_.happenings()) {
      topics_.add("History", time(each.time) + ' ' + happening_text(each),
                  epoch_seconds(each.time));
    }
    const auto row = std::ranges::find(rows_, job_, &JobRow::job);
    if (row == rows_.end()) {
      add_end();
    } else if (row->state == JobRow::State::kRunning) {
      add_running(*row);
    } else if (row->state == JobRow::State::kPending) {
      add_waiting(row);
    } else {
      add_out_of_line();
    }
    return std::move(topics_);
  }

 private:
  std::string time(Instant at) const { return replay_.clock().format(at); }
  std::string label(JobId job) const { return job_label(jobs_, job); }
  std::string short_time() const { return readable_time(roster_.rules().protection); }

  void add_job() {
    topics_.add("Job", fmt::format("{} of {}, submitted at {}", label(job_), owner_.name,
                                   time(jobs_.submit[job_])));
    const SlotNeeds& needs = policy_.needs(job_);
    const Duration limit = roster_.requested_time(job_);
    topics_.add(
        "Asks for",
        fmt::format("{} on {}, {}, and is {}resumable", counted(needs.slots, "CPU"),
                    counted(needs.min_nodes, "worker"),
                    limit < kUnlimitedTime ? "for " + readable_time(limit) : "with no time limit",
                    roster_.is_resumable(job_) ? "" : "not "));
    topics_.add("Allowance", fmt::format("{} Normal and {} Overflow jobs; the role is {}",
                                         write_allowance(owner_.allowance.normal),
                                         write_allowance(owner_.allowance.overflow), owner_.role));
  }

  std::string happening_text(const Happening& happening) const {
    std::vector<std::string> others;
    others.reserve(happening.others.size());
    for (const JobId job : happening.others) others.push_back(label(job));
    const std::string_view tier = tier_name(happening.tier);
    if (happening.kind == Happening::Kind::kClassified) return fmt::format("became {}", tier);
    if (happening.kind == Happening::Kind::kPreempted) {
      return fmt::format("was preempted for job {}", others.front());
    }
    if (others.empty()) return fmt::format("started as {}, on idle workers", tier);
    return fmt::format("started as {}, the first job that fitted once {} had {}", tier,
                       fmt::join(others, ", "),
                       happening.follows_preemption ? "been preempted" : "ended");
  }

  void add_end() {
    const Run& last = replay_.ended_runs().back();
    topics_.add("State",
                fmt::format("{}{}{}", ending_name(last.ending),
                            last.during.end == kNever ? "" : " at " + time(last.during.end),
                            last.reason.empty() ? "" : ": " + last.reason));
  }

  void add_out_of_line() {
    if (const std::optional<Save>& save = policy_.save(); save && save->job == job_) {
      return topics_.add("State",
                         "stopped, and its output is being saved until " + time(save->ends),
                         epoch_seconds(save->ends));
    }
    topics_.add("State",
                jobs_.details_of(job_).hold != Hold::kNone
                    ? "on hold, so it has no tier"
                    : "not eligible, and so without a tier, until " + time(jobs_.eligible[job_]));
  }

  void add_running(const JobRow& row) {
    topics_.add("State",
                fmt::format("running on {} since {}", format_host_list(site_.nodes, row.nodes),
                            time(row.start)),
                epoch_seconds(row.start));
    topics_.add("Tier", std::string(row.tier), std::string(row.tier));
    topics_.add("Protection", protection_text(row), std::string(row.protection));
  }

  std::string protection_text(const JobRow& row) const {
    const Protection protection = policy_.protection(job_, replay_.now());
    if (protection == Protection::kNotOpportunistic) return "only Opportunistic jobs are preempted";
    if (protection == Protection::kSwitchedOff) return "Auto-preemption Off";
    if (protection == Protection::kPreemptible) {
      return fmt::format("Preemptible since {}, unless it is promoted", time(row.protected_until));
    }
    return row.protected_until == kNever
               ? "Protected to its end, since it is short or cannot resume"
               : "Protected until " + time(row.protected_until);
  }

  void add_waiting(std::vector<JobRow>::const_iterator row) {
    std::int64_t place = 1;
    for (const JobRow& other : rows_) {
      const bool is_ahead = other.state == JobRow::State::kRunning ||
                            (other.state == JobRow::State::kPending && other.job < job_);
      place += is_ahead && roster_.owner(other.job) == roster_.owner(job_) ? 1 : 0;
    }
    topics_.add("Tier",
                fmt::format("{}: it is number {} of {}'s jobs, with the running ones first",
                            row->tier, place, owner_.name),
                std::string(row->tier));
    const Tier tier = policy_.tier(job_);
    if (tier == Tier::kHeld) {
      topics_.add("Reason", "it is past both allowances, asks for more than " + short_time() +
                                " and is not resumable, so it waits even for idle workers");
      topics_.add("What if", "resumable, or asking for at most " + short_time() +
                                 ", it would be Opportunistic");
    } else {
      add_place(row);
    }
    if (tier < Tier::kOpportunistic) return add_preemption();
    const auto [normal, overflow] = owner_.allowance;
    if (normal == 0 && overflow == 0) return;
    const std::int64_t ends = place - normal - overflow;
    topics_.add(
        "What if",
        fmt::format("with {} fewer ahead of it in {}'s line, it becomes {}", counted(ends, "job"),
                    owner_.name, overflow > 0 ? "Overflow" : "Normal"),
        ends);
  }

  void add_place(std::vector<JobRow>::const_iterator row) {
    const NodeSet& pool = policy_.needs(job_).pool->nodes;
    const std::uint32_t idle = policy_.slots().idle().count_in(pool);
    topics_.add("Reason",
                fmt::format("it finds {} idle among its {}", idle,
                            counted(pool.count(), "compatible worker")),
                std::int64_t{idle});
    const std::int64_t ahead =
        std::ranges::count(rows_.cbegin(), row, JobRow::State::kPending, &JobRow::state);
    topics_.add("Place", fmt::format("{} in the queue, by tier and then by submission", ahead + 1),
                ahead + 1);
  }

  void add_preemption() {
    if (!roster_.rules().preemption) return topics_.add("Preemption", "it is switched off");
    if (const std::optional<Save>& save = policy_.save()) {
      return topics_.add("Preemption",
                         fmt::format("job {} is being saved until {}, and no other is preempted "
                                     "before that",
                                     label(save->job), time(save->ends)),
                         epoch_seconds(save->ends));
    }
    const JobRow* next = nullptr;
    for (const JobRow& other : rows_) {
      const bool is_sooner = other.protected_until < (next ? next->protected_until : kNever);
      if (is_sooner && other.protected_until > replay_.now() &&
          policy_.needs(job_).pool->nodes.count_in(other.nodes) > 0) {
        next = &other;
      }
    }
    if (next == nullptr) {
      return topics_.add("Preemption", "no one job that may be preempted would make room for it");
    }
    topics_.add(
        "Preemption",
        fmt::format("the next job on a compatible worker to lose its protection is {}, at {}",
                    label(next->job), time(next->protected_until)),
        epoch_seconds(next->protected_until));
  }

  const ReplayedSite& replay_;
  JobId job_;
  const Site& site_ = replay_.workload().site;
  const JobTable& jobs_ = replay_.workload().jobs;
  const TierPolicy& policy_ = replay_.policy<TierPolicy>();
  const Roster& roster_ = policy_.roster();
  const Roster::User& owner_ = roster_.users()[roster_.owner(job_)];
  std::vector<JobRow> rows_ = job_rows(policy_, replay_.now());
  Topics topics_;
};

}  // namespace

void run_explain(const ExplainOptions& options) {
  ReplayedSite replay(options.site, "tiers");
  const JobId job = replay.find_job(options.job);
  replay.policy<TierPolicy>().follow(job);
  replay.run_to_start_of(job);
  std::cout << TierExplainer(replay, job).explain().render(options.site.format);
}

}  // namespace fairwarp::tiers
