#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "apps/cli/maui/replayed_policy.hpp"
#include "apps/cli/maui/views.hpp"
#include "apps/cli/output/topics.hpp"
#include "apps/cli/output/units.hpp"
#include "host/text/values/host_list.hpp"
#include "kernels/core/known_value.hpp"
#include "scheduler/maui/config/names.hpp"

namespace fairwarp::maui {
namespace {

std::string figure(double value) {
  std::string text = fmt::format("{:.2f}", value);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

/// Such as ` (capped at 100)`, if the cap is reached.
std::string cap_text(const Weight& weight, double value) {
  return value > weight.cap ? fmt::format(" (capped at {})", figure(weight.cap)) : "";
}

class MauiExplainer {
 public:
  MauiExplainer(const ReplayedPolicy& replayed_policy, JobId job)
      : scene_(replayed_policy), job_(job) {}

  Topics explain() && {
    add_job();
    for (const auto* list : {&status_.active, &status_.idle, &status_.blocked}) {
      const auto job = std::ranges::find(*list, job_, &JobStatus::job);
      if (job == list->end()) continue;
      if (list == &status_.active) add_active(*job);
      if (list == &status_.idle) add_idle(*job, job - list->begin());
      if (list == &status_.blocked) add_blocked(*job);
      add_priority(*job);
      add_fairshare(*job);
      return std::move(topics_);
    }
    const Run& last = scene_.replay.ended_runs().back();
    if (last.has_run())
      topics_.add("Started", time(last.during.begin), epoch_seconds(last.during.begin));
    topics_.add("State",
                fmt::format("{}{}{}", ending_name(last.ending),
                            last.during.end == kNever ? "" : " at " + time(last.during.end),
                            last.reason.empty() ? "" : ": " + last.reason));
    return std::move(topics_);
  }

 private:
  std::string time(Instant at) const { return scene_.replay.clock().format(at); }
  std::string nodes(const SlotAllocation& slots) const {
    return format_host_list(scene_.workload.site.nodes, slots.nodes());
  }

  void add_job() {
    std::vector<std::string> owners;
    for (const CredentialId id : scene_.credentials.of(jobs_, job_)) {
      if (id != kSystem) owners.push_back(scene_.credentials[id].label());
    }
    topics_.add("Job", fmt::format("{} of {}, submitted at {}", scene_.label(job_),
                                   fmt::join(owners, ", "), time(jobs_.submit[job_])));
    topics_.add(
        "Asks for",
        fmt::format("{} on {}, with WCLIMIT {}", counted(needs_.slots, "processor"),
                    counted(jobs_.nodes[job_], "node"), clock_text(jobs_.time_limit[job_])));
  }

  void add_active(const JobStatus& job) {
    const Instant start = job.run->start;
    topics_.add("State", fmt::format("Active on {}", nodes(job.run->allocation)), "Active");
    topics_.add("Started",
                fmt::format("at {}, after {}, {}", time(start),
                            readable_time(start - jobs_.submit[job_]), way_text(job.launch)),
                epoch_seconds(start));
    if (job.launch.way == Launch::Way::kWarmStart) return;
    std::string cause =
        "priorities, limits or the nodes in service had changed since the last iteration";
    if (job.launch.ended > 0) cause = counted(job.launch.ended, "job") + " ended in that second";
    if (start == jobs_.eligible[job_]) cause = "there was room as soon as it was eligible";
    topics_.add("Why then", cause);
  }

  static std::string way_text(const Launch& launch) {
    using enum Launch::Way;
    if (launch.way == kWarmStart) return "before the replay begins";
    if (launch.way == kReservation) return "in the reservation that it had kept";
    if (launch.way == kPriority) return fmt::format("in its turn, at priority {}", launch.priority);
    return fmt::format("by backfill{}, past {} of higher priority than its {}",
                       launch.way == kBackfill ? "" : " over a soft limit",
                       counted(launch.passed, "job"), launch.priority);
  }

  void add_idle(const JobStatus& job, std::int64_t ahead) {
    topics_.add("State", "Idle", "Idle");
    topics_.add("Place",
                fmt::format("{} of {}", ahead + 1, counted(status_.idle.size(), "Idle job")),
                ahead + 1);
    topics_.add("Reason", reason_to_be_idle());
    if (job.reservation) {
      const Instant begin = job.reservation->during.begin;
      topics_.add("Reserved",
                  fmt::format("{} from {}, or sooner if jobs end before their limits",
                              nodes(job.reservation->allocation), time(begin)),
                  epoch_seconds(begin));
      return;
    }
    topics_.add("Reserved",
                scene_.settings.reserving == Settings::Reserving::kNever
                    ? "nothing, since this site makes no reservations"
                    : "nothing; RESERVATIONDEPTH says how many jobs at the head get one");
    const JobStatus* const first = first_reserved();
    if (first != nullptr && fits_now() && may_backfill(job)) {
      const Duration window = reserved_from(*first) - scene_.now;
      if (window >= jobs_.time_limit[job_]) return;
      topics_.add("What if",
                  fmt::format("with a WCLIMIT of at most {} it would fit the backfill window",
                              clock_text(window)),
                  window.count());
    }
  }

  bool fits_now() const { return scene_.policy.slots().fits(needs_); }
  bool may_backfill(const JobStatus& job) const {
    return scene_.settings.backfill != Settings::Backfill::kNone &&
           !scene_.credentials.of(job.entry, CredentialKind::kQos).refuses_backfill;
  }

  static Instant reserved_from(const JobStatus& job) {
    return known_value(job.reservation).during.begin;
  }

  /// The other job whose reservation begins first, or null.
  const JobStatus* first_reserved() const {
    const JobStatus* first = nullptr;
    for (const JobStatus& other : status_.idle) {
      if (!other.reservation || other.job == job_) continue;
      if (first == nullptr || reserved_from(other) < reserved_from(*first)) {
        first = &other;
      }
    }
    return first;
  }

  std::string reason_to_be_idle() const {
    const std::uint64_t free = scene_.policy.slots().free_slots();
    if (!fits_now()) {
      return fmt::format("it needs {}, and {} free{}", counted(needs_.slots, "processor"),
                         free == 1 ? "1 is" : fmt::format("{} are", free),
                         free < needs_.slots ? "" : ", but not on nodes that suit it");
    }
    if (!may_backfill(*std::ranges::find(status_.idle, job_, &JobStatus::job))) {
      return "there is room, but jobs of higher priority wait, and it may not be backfilled";
    }
    const JobStatus* const first = first_reserved();
    if (first == nullptr || jobs_.time_limit[job_] <= reserved_from(*first) - scene_.now) {
      return "there is room, and it waits for an iteration in which backfill reaches it";
    }
    return fmt::format(
        "there is room now, but not for its whole WCLIMIT: job {} is reserved from {}",
        scene_.label(first->job), time(reserved_from(*first)));
  }

  void add_blocked(const JobStatus& job) {
    topics_.add("State", "Blocked", "Blocked");
    topics_.add("Reason", reason_to_be_blocked(job), std::string(standing_name(job.standing)));
    if (job.standing == Standing::kOverSoftLimit) {
      topics_.add("What if", "it can still be backfilled, on processors that no other job can use");
    } else if (job.standing == Standing::kOverHardLimit &&
               job.violation.asked > job.violation.bound) {
      topics_.add("What if", "it is over that limit by itself, so it never starts");
    }
  }

  std::string reason_to_be_blocked(const JobStatus& job) const {
    const Violation& over = job.violation;
    const KnownCredential& credential = scene_.credentials[over.credential];
    switch (job.standing) {
      case Standing::kHeld: return "it is held";
      case Standing::kBeforeStartDate:
        return "it is not eligible until " + time(jobs_.eligible[job_]);
      case Standing::kClassDisabled: return "its class is disabled";
      case Standing::kNegative: return "its priority is negative, and REJECTNEGPRIOJOBS is set";
      case Standing::kDeferred:
        return "too few nodes were in service, so it is deferred until " + time(job.deferred_until);
      case Standing::kOverCap:
        return fmt::format("its processor-seconds would take {} over FSTARGET={}",
                           credential.label(), goal_text(credential.scoring.goal));
      default: break;
    }
    const auto amount = [&](std::uint64_t count) {
      return figure(static_cast<double>(count) /
                    (over.limit == Throttled::kProcEquivalent ? double{kUsageParts} : 1));
    };
    return fmt::format("the {} {} of {} is {}; its {} jobs{} have {}, and this one asks for {}",
                       job.standing == Standing::kOverSoftLimit ? "soft" : "hard", limit_name(over),
                       credential.label(), amount(over.bound),
                       over.pool == Pool::kActive ? "Active" : "Idle",
                       over.pool == Pool::kActive ? "" : " of higher priority", amount(over.used),
                       amount(over.asked));
  }

  static std::string goal_text(ShareGoal goal) {
    return fmt::format("{}{}", figure(goal.amount), kGoalMarks[index(goal.kind)]);
  }

  void add_priority(const JobStatus& job) {
    const bool is_bounded = static_cast<std::int64_t>(job.points) != job.priority;
    const bool is_later = job.run != nullptr && job.run->start < scene_.now;
    topics_.add(
        "Priority",
        fmt::format("{}{}{}", job.priority, is_bounded ? ", from " + figure(job.points) : "",
                    is_later ? ", by the usage of now" : ""),
        job.priority);
    for (std::size_t i = 0; i < kComponents; ++i) add_component(job, i);
    if (job.entry.bypassed > 0) {
      topics_.add("Bypassed", counted(job.entry.bypassed, "time") + " by backfill",
                  std::int64_t{job.entry.bypassed});
    }
  }

  void add_component(const JobStatus& job, std::size_t component) {
    const PriorityRules& rules = scene_.settings.priority;
    std::vector<std::string> terms;
    double sum = 0;
    for (std::size_t i = first_factor(component); i < first_factor(component + 1); ++i) {
      const double weight = rules.factors[i].weight + added_weight(i, scene_.qos(job));
      if (weight == 0) continue;
      sum += scene_.points(job, id_at<Factor>(i));
      terms.push_back(fmt::format("{} x {} {}{}", figure(weight), kFactorNames[i],
                                  figure(job.values.values[i]),
                                  cap_text(rules.factors[i], job.values.values[i])));
    }
    if (terms.empty() || rules.components[component].weight == 0) return;
    const double points = scene_.points(job, id_at<Component>(component));
    topics_.add_detail(
        std::string(kComponentNames[component]),
        fmt::format("{} {} = {} x ({}){}", kComponentNames[component], figure(points),
                    figure(rules.components[component].weight), fmt::join(terms, " + "),
                    cap_text(rules.components[component], sum)),
        points);
  }

  void add_fairshare(const JobStatus& job) {
    for (const CredentialId id : job.entry.credentials) {
      const KnownCredential& credential = scene_.credentials[id];
      if (credential.scoring.goal.amount == 0 || scene_.settings.usage == Settings::Usage::kNone) {
        continue;
      }
      topics_.add(
          "Fairshare",
          fmt::format("{} has {}% of the decayed usage, and FSTARGET={}", credential.label(),
                      figure(scene_.percent(id)), goal_text(credential.scoring.goal)),
          scene_.percent(id));
    }
  }

  const ReplayedPolicy& scene_;
  JobId job_;
  const Status& status_ = scene_.status;
  const JobTable& jobs_ = scene_.workload.jobs;
  const SlotNeeds& needs_ = scene_.policy.needs(job_);
  Topics topics_;
};

}  // namespace

void run_explain(const ExplainOptions& options) {
  ReplayedSite replay(options.site, "maui");
  const JobId job = replay.find_job(options.job);
  replay.run_to_start_of(job);
  std::cout << MauiExplainer(ReplayedPolicy(replay), job).explain().render(options.site.format);
}

}  // namespace fairwarp::maui
