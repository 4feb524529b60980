#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>

#include "apps/cli/inputs/open_forecast.hpp"
#include "apps/cli/inputs/replay_to.hpp"
#include "apps/cli/output/progress.hpp"
#include "apps/cli/output/topics.hpp"
#include "apps/cli/slurm/job_text.hpp"
#include "apps/cli/slurm/reason_text.hpp"
#include "apps/cli/slurm/views.hpp"
#include "host/site/touched_jobs.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/values/host_list.hpp"
#include "scheduler/slurm/views/alternatives.hpp"
#include "scheduler/slurm/views/jobs_in_the_way.hpp"
#include "scheduler/slurm/views/standing.hpp"

namespace fairwarp {
namespace {

using slurm::Cause;

// So that it fits one screen.
constexpr std::size_t kMostLevels = 6;
constexpr std::size_t kMostJobsNamed = 3;

std::string past_hint(const OpenSite& open) {
  const std::vector<std::filesystem::path> histories = open.files.histories();
  if (histories.empty()) return "";
  return fmt::format("; for its wait in a replay, add --workload {}", histories.front().string());
}

/// The last second that the job waits in the replay, or else the one in which it starts.
std::string last_moment_of_waiting(const ExplainOptions& options) {
  // The replay that is shown gives the notices.
  SiteOptions quiet = options.site;
  quiet.execution.notify = say_nothing;
  ReplayedSite replay(quiet, "slurm");
  const JobId job = replay.find_job(options.job);
  replay.run_to_start_of(job);
  const Instant moment = std::max(replay.now() - Duration{1}, replay.workload().jobs.submit[job]);
  options.site.execution.notify(
      fmt::format("in the replay the job waits until {}; --at TIME shows another moment",
                  replay.clock().format(replay.now())));
  return fmt::to_string(epoch_seconds(moment));
}

/// Of an array, the record that still waits. The id may be as squeue shows it, such as `56_[3-9]`.
std::size_t find_job(const OpenSite& open, std::string_view id) {
  const Site& site = open.site;
  id = id.substr(0, id.find("_["));
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < site.jobs.size(); ++i) {
    if (names_job(id, site.jobs[i]) && (!found || site.jobs[*found].state != JobState::kPending))
      found = i;
  }
  if (found) return *found;
  throw InputError(
      fmt::format("there is no job {} in the queue; try squeue{}", excerpt(id), past_hint(open)));
}

class Explainer {
 public:
  Explainer(OpenSite& open, const ExplainOptions& options)
      : open_(open),
        site_(open.site),
        options_(options),
        position_(find_job(open, options.job)),
        job_(site_.jobs[position_]),
        snapshot_(open.snapshot(options.site.execution, open.now)),
        entries_(snapshot_.entries(position_)) {}

  Topics explain() {
    if (job_.state == JobState::kPending && !job_.defect.empty()) return explain_unreadable();
    const bool is_whole = site_.hidden.jobs.empty() && site_.hidden.usage.empty();
    if (is_whole && !entries_.empty()) plan();
    add_job();
    add_unmodelled();
    if (job_.state != JobState::kPending) return topics_;
    if (job_.is_orphan) {
      add_reason({Cause::kInvalidAccount});
      return topics_;
    }
    if (is_whole) {
      add_reason(reason_);
      add_place();
    } else {
      add_private_reason();
    }
    add_priority();
    add_levels();
    if (is_whole) {
      add_start();
      add_alternatives();
    } else {
      topics_.add("Start", "not known: PrivateData hid other people's " +
                               std::string(site_.hidden.jobs.empty() ? "usage" : "jobs"));
    }
    if (prospect_.started == 0) add_recoveries();
    if (!useless_.empty()) topics_.add("No help", fmt::format("{}", fmt::join(useless_, ", ")));
    return topics_;
  }

 private:
  void add_unmodelled() {
    const std::vector<std::string> names = unmodelled_names_for(job_, site_);
    if (names.empty() || job_.state != JobState::kPending) return;
    topics_.add(
        "Caution",
        fmt::format("{} {} this job, and {} not modelled", fmt::join(names, ", "),
                    names.size() == 1 ? "touches" : "touch", names.size() == 1 ? "is" : "are"));
  }

  Topics explain_unreadable() {
    topics_.add("Job", job_label(job_.submission), job_.submission.number);
    topics_.add("Start", "not known, since its record cannot be read: " + job_.defect);
    return topics_;
  }

  std::string when(Instant start) const {
    if (start <= open_.now) return "now";
    return fmt::format("{}, in {}", open_.clock.format(start), readable_time(start - open_.now));
  }

  TresAmounts charged_tres() {
    if (job_.state != JobState::kPending && job_.allocated[kCpuTres] > 0) return job_.allocated;
    const RequestId request = job_.submission.request;
    slurm::Controller& controller = snapshot_.controller();
    const slurm::Needs& needs = controller.needs(
        request, prospect_.partition.value_or(site_.requests[request].partitions.front()));
    for (const auto& [key, started] : forecast_.started) {
      if (key == snapshot_.key_of(position_)) return started.tres;
    }
    return tres_to_be_charged(needs, prospect_.nodes, controller.dispatch());
  }

  void add_job() {
    const Submission& job = job_.submission;
    topics_.add(
        "Job",
        fmt::format("{}{} of {} in account {}, submitted {} ago", job_label(job),
                    job.details->name == "(null)" ? "" : " (" + job.details->name + ")", job_.user,
                    job_.account, readable_time(std::max(open_.now - job.submit, Duration{0}))),
        job.number);
    topics_.add("Asks for", request_text(job, charged_tres(), site_));
    if (job_.state == JobState::kRunning || job_.state == JobState::kSuspended) {
      topics_.add(
          "Start",
          fmt::format("it does not wait: it started at {} on {}", open_.clock.format(job_.start),
                      format_host_list(site_.nodes, job_.nodes)),
          epoch_seconds(job_.start));
    } else if (job_.state != JobState::kPending) {
      topics_.add("Start", "it does not wait: it has ended" + past_hint(open_));
    }
  }

  void plan() {
    if (options_.plans_every_job) snapshot_.plan_every_job();
    forecast_ = snapshot_.forecast_for(position_);
    prospect_ = forecast_.prospects[position_];
    reason_ = prospect_.reason;
    find_obstacle();
    is_past_backfill_ = prospect_.lacks_a_plan() && !prospect_.is_deep && !options_.plans_every_job;
    if (!is_past_backfill_) return;
    snapshot_.plan_every_job();
    forecast_ = snapshot_.forecast_for(position_);
    prospect_ = forecast_.prospects[position_];
  }

  /// These Reasons say only how far the schedulers came, and not what the job lacks.
  void find_obstacle() {
    const bool is_vague = prospect_.waits_its_turn() || reason_.cause == Cause::kLicenses ||
                          reason_.cause == Cause::kReqNodeNotAvail;
    if (!is_vague || prospect_.started > 0 || entries_.front().job->gate != Cause::kNone) return;
    const auto entry = std::ranges::find_if(entries_, [&](const slurm::Entry& each) {
      return each.bar == Cause::kNone &&
             prospect_.partition.value_or(each.partition()) == each.partition();
    });
    if (entry == entries_.end()) return;
    obstacle_ =
        obstacle_to(*entry, snapshot_.controller().dispatch(), open_.now, forecast_.started);
    obstacle_text_ = obstacle_text(*obstacle_, *entry->needs, open_);
  }

  bool is_kept_by(slurm::Obstacle::Kind kind) const { return obstacle_ && obstacle_->kind == kind; }

  std::string cause_text(const slurm::Reason& reason) const {
    if (prospect_.started > 0 && !reason) {
      const auto& [priority, captured, planned] = job_.answers;
      if (planned == kNever || planned <= open_.now) return "the next pass would start it";
      return fmt::format(
          "the next pass would start it here, but the controller had it waiting ({}) until {}",
          captured, open_.clock.format(planned));
    }
    if (!obstacle_) return reason_text(reason, job_.submission, open_);
    if (is_kept_by(slurm::Obstacle::Kind::kOtherJobs)) {
      if (job_.submission.details->component) {
        return "there is room for it, but it starts only together with the rest of its job";
      }
      const bool has_victims = reason.cause == Cause::kResources && !forecast_.preempted.empty();
      return has_victims ? "the jobs that it preempts have their grace time first" : obstacle_text_;
    }
    if (reason.cause == Cause::kPriority) {
      return obstacle_text_ + "; jobs of higher priority are waiting too";
    }
    return obstacle_text_ + (reason.cause == Cause::kResources ? "; it is next in line" : "");
  }

  void add_reason(const slurm::Reason& reason) {
    const std::string name = shown_reason(reason, job_, site_.tres);
    const std::string text =
        name == reason_name(reason, site_.tres)
            ? cause_text(reason)
            : fmt::format("it is held; `scontrol release {}` lets it go", job_.submission.number);
    topics_.add("Reason", fmt::format("{}: {}", name, text), name);
    if (reason.cause == Cause::kLimit || entries_.empty()) return;
    // A limit may lie in wait behind another reason.
    slurm::Dispatch& dispatch = snapshot_.controller().dispatch();
    slurm::Reason limit = dispatch.test_before_selection(entries_.front(), open_.now);
    if (limit.cause != Cause::kLimit)
      limit = dispatch.test_after_selection(entries_.front(), nullptr);
    if (limit && prospect_.started == 0)
      topics_.add("Limit", "besides, " + reason_text(limit, job_.submission, open_),
                  reason_name(limit, site_.tres));
  }

  void add_private_reason() {
    const slurm::Reason own = entries_.front().job->reason;
    if (own) return add_reason(own);
    topics_.add("Reason", job_.answers.reason + ", as captured", job_.answers.reason);
  }

  void add_place() {
    const std::span<const slurm::Entry> order = snapshot_.order();
    std::vector<std::string> parts;
    std::int64_t first = 0;
    for (std::size_t place = 1; place <= order.size(); ++place) {
      if (order[place - 1].job != entries_.front().job) continue;
      if (parts.empty()) first = static_cast<std::int64_t>(place);
      const PartitionId partition = order[place - 1].partition();
      const auto count = [&](std::size_t end) {
        return std::ranges::count(order.first(end), partition, &slurm::Entry::partition);
      };
      parts.push_back(fmt::format("{} of {} in {}", count(place), count(order.size()),
                                  site_.partitions[partition].name));
    }
    if (parts.empty()) return;
    topics_.add(
        "Place",
        fmt::format("{}; {} of {} in the whole queue", fmt::join(parts, ", "), first, order.size()),
        first);
  }

  void add_priority() {
    const slurm::Entry entry = std::ranges::max(entries_, {}, &slurm::Entry::priority);
    const slurm::PriorityFactors factors = snapshot_.factors(entry, snapshot_.ranked_at());
    fairshare_ = snapshot_.controller().fairshare(job_.submission.assoc);
    if (!open_.config.multifactor_priority)
      return topics_.add("Priority", "first come, first served");
    const std::int64_t priority = entry.priority;
    if (factors.is_fixed)
      return topics_.add(
          "Priority",
          priority == 0 ? "0, as it is held" : fmt::format("{}, set by an administrator", priority),
          priority);

    const bool is_in_line = is_eligible(entry.job->gate) && entry.job->accrue == kNever &&
                            !open_.config.multifactor.accrue_always;
    topics_.add("Priority",
                fmt::format("{}{}{}", priority, terms_text(factors, open_),
                            is_in_line ? "; an accrue limit keeps it from ageing" : ""),
                priority);
  }

  bool weighs_fairshare() const {
    return open_.config.multifactor_priority && open_.config.multifactor.weight_fairshare != 0;
  }

  void add_levels() {
    if (!weighs_fairshare()) return;
    if (!site_.hidden.usage.empty()) {
      return topics_.add(
          "Fairshare",
          fmt::format("{:.6f}, as captured: PrivateData hid the rest of the tree", fairshare_),
          fairshare_);
    }
    topics_.add("Fairshare",
                fmt::format("{:.6f}; at each level, share / usage among siblings:", fairshare_),
                fairshare_);
    const std::vector<slurm::Level> levels = slurm::levels_of(site_, job_.submission.assoc);
    const std::optional<std::size_t> costliest = costliest_level(levels, open_.config);
    if (costliest) over_share_.push_back(levels[*costliest]);
    if (costliest && *costliest + 1 < levels.size() && levels.back().fairshare() < 1) {
      over_share_.push_back(levels.back());
    }
    for (std::size_t i = 0; i < levels.size(); ++i) {
      if (i >= kMostLevels - 2 && i + 1 < levels.size() && i != costliest) continue;
      const slurm::Level& level = levels[i];
      topics_.add_detail(
          "Level",
          fmt::format("{:<20} {:5.1f}% / {:5.1f}% = {:.6f}{}", site_.associations.name(level.assoc),
                      100 * level.shares, 100 * level.usage, level.fairshare(),
                      i == costliest ? "  <- costs most" : ""),
          site_.associations.name(level.assoc));
    }
  }

  void add_start() {
    if (prospect_.reason.cause == Cause::kBeginTime) {
      const Instant begin = job_.submission.begin;
      return topics_.add("Start", when(begin) + " at the earliest", epoch_seconds(begin));
    }
    if (prospect_.start == kNever) {
      std::string_view why = prospect_.waits_its_turn()
                                 ? no_plan_text(prospect_, site_.requests[job_.submission.request],
                                                options_.plans_every_job)
                                 : "that reason has to go first";
      if (prospect_.waits_its_turn() && !prospect_.is_deep && job_.submission.details->component) {
        why = "not all the components of its job have a start";
      }
      topics_.add("Start", fmt::format("not planned: {}", why));
    } else {
      std::string text = when(prospect_.start);
      text += prospect_.nodes.empty() ? " at the earliest; no nodes are kept for it"
                                      : ", on " + format_host_list(site_.nodes, prospect_.nodes);
      if (const auto& tasks = job_.submission.tasks; tasks.size() > 1) {
        text += fmt::format(", for task {}", tasks.front());
      }
      if (is_past_backfill_) text += " (this site's backfill does not plan so far)";
      topics_.add("Start", text, epoch_seconds(prospect_.start));
    }
    if (prospect_.started > 0) return;
    if (const auto likely = likely_start_of(job_.submission, open_, options_.site)) {
      topics_.add("Likely", likely->text(open_.clock, open_.now),
                  epoch_seconds(likely->range.likely));
    }
    const bool lacks_licenses = is_kept_by(slurm::Obstacle::Kind::kLicenses);
    if (prospect_.nodes.empty() || lacks_licenses) {
      const slurm::Reason reason =
          lacks_licenses ? slurm::Reason{Cause::kLicenses} : prospect_.reason;
      add_jobs_waited_for(jobs_behind_the_reason(snapshot_, forecast_, position_, reason), true);
    } else {
      add_jobs_waited_for(jobs_in_the_way(snapshot_, forecast_, position_), false);
    }
  }

  /// A job that has no plan of its own is told when the first of the others ends.
  void add_jobs_waited_for(std::span<const slurm::JobInTheWay> jobs, bool has_no_plan) {
    if (jobs.empty()) return;
    const char* const not_running = has_no_plan ? "pending" : "planned";
    std::vector<std::string> names;
    for (const auto& each : jobs.first(std::min(jobs.size(), kMostJobsNamed))) {
      const bool shows_end = has_no_plan && names.empty() && each.end != kNever;
      names.push_back(fmt::format("{} ({}{})", job_label(site_.jobs[each.job].submission),
                                  each.is_running ? "running" : not_running,
                                  shows_end ? " until " + open_.clock.format(each.end) : ""));
    }
    const std::size_t more = jobs.size() - names.size();
    topics_.add("Waits for",
                fmt::format("{}{}", fmt::join(names, ", "),
                            more > 0 ? fmt::format(" and {} more", more) : ""),
                std::ssize(jobs));
  }

  void add_alternatives() {
    if (prospect_.started > 0 || entries_.front().job->gate != Cause::kNone) return;
    for (const auto& [options, outcome, helps] :
         alternatives_for(snapshot_, position_, prospect_)) {
      const Instant start = outcome.prospect.start;
      if (!helps) {
        useless_.push_back(options);
      } else if (start == kNever) {
        topics_.add("What if", options + " would leave it waiting only for its turn");
      } else {
        topics_.add("What if",
                    fmt::format("{} would start it {}{}", options, start <= open_.now ? "" : "at ",
                                when(start)),
                    epoch_seconds(start));
      }
    }
  }

  /// Fairshare only moves a job past others, so it mends nothing else.
  void add_recoveries() {
    const bool waits_for_nodes = obstacle_ && !is_kept_by(slurm::Obstacle::Kind::kLicenses) &&
                                 !is_kept_by(slurm::Obstacle::Kind::kNodesOutOfService);
    const bool could_be_planned = prospect_.start != kNever || prospect_.is_deep;
    if (site_.hidden.jobs.empty() && site_.hidden.usage.empty() &&
        !(waits_for_nodes && could_be_planned)) {
      return;
    }
    if (!over_share_.empty() && open_.config.decay_half_life == Duration::zero()) {
      useless_.emplace_back("idle days, as usage does not decay here");
      return;
    }
    for (const slurm::Level& level : over_share_) add_recovery(level);
  }

  /// Whether that fairshare would take the job past another's that competes for its nodes.
  bool would_pass_a_job(double fairshare) {
    if (fairshare <= fairshare_) return false;
    if (!site_.hidden.jobs.empty()) return true;
    const double gain = (fairshare - fairshare_) * open_.config.multifactor.weight_fairshare;
    const slurm::Layout& layout = snapshot_.controller().layout();
    const auto passes = [&](const slurm::Entry& own, const slurm::Entry& other) {
      return other.job->submission.assoc != job_.submission.assoc &&
             other.precedence == own.precedence && other.priority >= own.priority &&
             other.priority < own.priority + gain &&
             layout.members(own.partition()).count_in(layout.members(other.partition())) > 0;
    };
    return std::ranges::any_of(snapshot_.order(), [&](const slurm::Entry& other) {
      return std::ranges::any_of(entries_, [&](const auto& own) { return passes(own, other); });
    });
  }

  void add_recovery(const slurm::Level& level) {
    const std::string& name = site_.associations.name(level.assoc);
    const auto recovery =
        recovery_of(site_, open_.config, options_.site.execution, level, job_.submission.assoc);
    if (!recovery || !would_pass_a_job(recovery->fairshare)) {
      return useless_.push_back("idle days for " + name);
    }
    const std::chrono::duration<double, std::chrono::days::period> days = recovery->idle;
    topics_.add(
        "What if",
        fmt::format(
            "{:.1f} idle days would bring {} back to its share, and the fairshare to {:.6f}",
            days.count(), name, recovery->fairshare),
        recovery->idle.count());
  }

  OpenSite& open_;
  Site& site_;
  const ExplainOptions& options_;
  std::size_t position_;
  const CapturedJob& job_;
  slurm::Snapshot snapshot_;
  std::vector<slurm::Entry> entries_;

  slurm::Forecast forecast_;
  slurm::Prospect prospect_;
  /// As the site's own settings give it, which a plan of every job may not.
  slurm::Reason reason_;
  std::optional<slurm::Obstacle> obstacle_;
  std::string obstacle_text_;
  bool is_past_backfill_ = false;
  double fairshare_ = 0;
  /// The level that costs most, and the user's own if that is over its share too.
  std::vector<slurm::Level> over_share_;
  /// The changes that were tried in vain.
  std::vector<std::string> useless_;
  Topics topics_;
};

}  // namespace

void run_explain(const ExplainOptions& options) {
  SiteOptions site = options.site;
  if (site.at.empty() && asks_for_replay(site)) site.at = last_moment_of_waiting(options);
  OpenSite open = open_site(site, kWholeSite);
  std::cout << Explainer(open, options).explain().render(options.site.format);
}

}  // namespace fairwarp
