#include "scheduler/slurm/simulated/policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <set>
#include <tuple>
#include <utility>

#include "host/site/touched_jobs.hpp"
#include "host/text/words.hpp"
#include "scheduler/simulation/outage_calendar.hpp"
#include "scheduler/slurm/config/settings.hpp"
#include "scheduler/slurm/controller/refusal.hpp"
#include "scheduler/slurm/simulated/job_keys.hpp"
#include "scheduler/slurm/simulated/listing.hpp"
#include "scheduler/slurm/simulated/replay_settings.hpp"
#include "scheduler/slurm/simulated/timers.hpp"
#include "scheduler/slurm/simulated/warm_start.hpp"

namespace fairwarp::slurm {
namespace {

/// A requeued job waits for the credential of its last run to expire.
constexpr Duration kRequeueDelay{121};

/// When time alone can no longer help a waiting job, apart from decay.
struct WaitingBounds {
  /// The last moment that the workload or the site names.
  Instant until{};
  /// After a job's start or end, or that moment.
  Duration longest_delay = kRequeueDelay;

  void cover(const JobDetails& details) {
    if (details.cancel != kNever) until = std::max(until, details.cancel);
    if (details.deadline != kNever) until = std::max(until, details.deadline);
    for (const Dependency& dependency : details.dependencies) {
      longest_delay = std::max(longest_delay, dependency.delay);
    }
  }
};

WaitingBounds waiting_bounds_of(const Workload& workload, const OutageCalendar& outages) {
  WaitingBounds bounds{std::max(std::ranges::max(workload.jobs.eligible), outages.last_change())};
  for (const SharedDetails& details : workload.jobs.all_details) bounds.cover(*details);
  for (const Reservation& reservation : workload.site.reservations) {
    const auto [begin, end] = reservation.during;
    bounds.until = std::max(bounds.until, end == kNever ? begin : end);
    bounds.longest_delay = std::max(bounds.longest_delay, reservation.period);
  }
  return bounds;
}

/// How many of `rows`, from the first on, are tasks of one array that are alike but for their run
/// times, and so wait as one. It is at least 1.
std::size_t tasks_alike(const JobTable& jobs, std::span<const JobId> rows) {
  if (jobs.task[rows.front()] == kNoTask) return 1;
  const auto likeness = [&](JobId job) {
    return std::tie(jobs.number[job], jobs.submit[job], jobs.eligible[job], jobs.time_limit[job],
                    jobs.assoc[job], jobs.request[job], jobs.all_details[jobs.details[job]]);
  };
  std::size_t count = 1;
  while (count < rows.size() && index(rows[count]) == index(rows.front()) + count &&
         likeness(rows[count]) == likeness(rows.front())) {
    ++count;
  }
  return count;
}

/// How many of `rows`, from the first on, were submitted as one array or one heterogeneous job.
std::size_t rows_submitted_together(const JobTable& jobs, std::span<const JobId> rows) {
  const auto whole_of = [&](JobId job) {
    const std::optional<Component>& component = jobs.details_of(job).component;
    return component ? component->leader : jobs.number[job];
  };
  const JobId first = rows.front();
  if (jobs.task[first] == kNoTask && !jobs.details_of(first).component) return 1;
  return std::ranges::find_if(rows, [&](JobId job) { return whole_of(job) != whole_of(first); }) -
         rows.begin();
}

/// A history's arrays were accepted, so Slurm's default for MaxArraySize is not held against them.
bool gives_array_size(const PolicyInputs& inputs) {
  constexpr std::string_view kKey = "MaxArraySize";
  return !inputs.workload.site.setting(kKey).empty() ||
         std::ranges::any_of(inputs.settings,
                             [&](const Setting& setting) { return same_word(setting.key, kKey); });
}

/// The settings may add to the site: resources, partitions, QOS and accounts.
/// `in_force` gets those that repeat the run.
Controller controller_for(const PolicyInputs& inputs, std::string_view version,
                          std::vector<Setting>& in_force) {
  Site site = inputs.workload.site;
  Config config = configure(site, release_of(version), inputs.settings, inputs.execution.notify);
  note_unmodelled(site, inputs.workload.jobs.size() > 0 ? Concern::kRequests : Concern::kAnyJob,
                  inputs.execution.notify);
  note_idle_settings(inputs.settings, inputs.workload, config, inputs.execution.notify);
  in_force = settings_of(config);
  // An order replaces the site's priority plugin, whichever that is.
  config.multifactor_priority |= !inputs.order.empty();
  keep_to_backfill_pace(site, config, inputs.execution.notify);
  note_shared_cores(site, config, inputs.execution.notify);
  for (Reservation& reservation : site.reservations) {
    // It holds at no time until it is made.
    if (std::exchange(reservation.made, {}) > Instant{}) reservation.during = {};
  }
  return {std::move(site), std::move(config), inputs.execution};
}

/// Within a second come the ends, changes to nodes, cancellations, the priority pass, submissions,
/// the main scheduler and backfill.
class SlurmPolicy final : public Policy, public Listable {
 public:
  explicit SlurmPolicy(const PolicyInputs& inputs)
      : workload_(inputs.workload),
        jobs_(workload_.jobs),
        version_(version_to_follow(inputs.version, workload_.site, inputs.execution.notify)),
        controller_(controller_for(inputs, version_, settings_)),
        config_(controller_.config()),
        notify_(inputs.execution.notify),
        caps_array_indices_(gives_array_size(inputs)),
        timers_(config_, workload_.site),
        outages_(workload_.outages, site().nodes.size()),
        waiting_bounds_(waiting_bounds_of(workload_, outages_)),
        started_at_(jobs_.size(), kNever),
        ended_as_(jobs_.size(), Ending::kPending) {
    if (!inputs.order.empty()) {
      controller_.queue().set_order(inputs.order_function ? inputs.order_function
                                                          : order_function(inputs.order));
    }
    if (!site().topologies.empty()) waiting_bounds_.longest_delay += config_.max_switch_wait;
    for (std::uint32_t i = 0; i < jobs_.size(); ++i) {
      if (jobs_.details[JobId{i}] != kNoDetails) controller_.expect(jobs_.submission(JobId{i}));
    }
    for (std::uint32_t i = 0; i < site().requests.size(); ++i) {
      if (const auto id = site().requests[RequestId{i}].reservation)
        named_reservations_.insert(*id);
    }
    warm_start_ = std::make_unique<WarmStart>(workload_, controller_, inputs.execution.notify);
  }

  void step(const Events& events, std::vector<Start>& starts) override {
    now_ = events.now;
    controller_.stops().clear();
    requeued_ = 0;

    const bool has_freed_nodes = take_ends(events.ended);
    take_cancellations();
    if (timers_.ends_period(now_)) {
      controller_.close_period(now_);
      if (awaits_decay_) timers_.wake();
    }
    // A real controller's pass comes at the very beginning of a second.
    const bool submits_late =
        site().has_shown_settings && now_ != workload_.warm_start && !events.submitted.empty();
    if (now_ == workload_.warm_start) {
      submit(warm_start_->resume(now_, events.submitted, starts));
    } else if (!submits_late) {
      submit(events.submitted);
    }
    requeue();
    // The end of a wait for switches asks for no pass, but the next may now start a job.
    if (!site().topologies.empty() && controller_.next_admission() <= now_) timers_.wake();
    if (admit() || (!events.submitted.empty() && !submits_late)) timers_.request_pass(now_);

    const std::size_t depth = timers_.main_pass_depth(now_, has_freed_nodes);
    started_.clear();
    if (depth > 0 && controller_.may_start_a_job()) {
      controller_.run_main_scheduler(now_, depth, started_);
    }
    if (submits_late) {
      submit(events.submitted);
      admit();
      timers_.request_pass(now_);
    }
    if (timers_.starts_backfill(now_) && controller_.may_start_a_job()) {
      controller_.run_backfill(now_, started_);
    }
    // What the passes have started, preempted or made way for comes up in the next second.
    requeue();
    if (admit()) timers_.request_pass(now_ + Duration{1});

    if (!events.ended.empty() || !controller_.stops().empty()) last_end_ = now_;
    if (controller_.running().empty()) rest(submits_late ? 0 : depth);
    for (const JobStart& start : started_) starts.push_back(start_of(start));
    for (Start& start : starts) report(start);
    stops_.clear();
    for (JobStop& stop : controller_.stops()) {
      stops_.push_back({row_of(stop.job), stop.ending, std::move(stop.reason)});
    }
    note_outcomes(events.ended, starts);
  }

  void take_addition(JobId job) override {
    // The rows that have moved have no outcome yet, so nothing need move with them.
    started_at_.push_back(kNever);
    ended_as_.push_back(Ending::kPending);
    controller_.take_additions(workload_.site);
    waiting_bounds_.until = std::max(waiting_bounds_.until, jobs_.eligible[job]);
    if (jobs_.details[job] == kNoDetails) return;
    waiting_bounds_.cover(jobs_.details_of(job));
    controller_.expect(jobs_.submission(job));
    for (const Dependency& dependency : jobs_.details_of(job).dependencies) {
      if (dependency.kind != Dependency::Kind::kSingleton) recall_ended(dependency.number);
    }
  }

  std::span<const Stop> stops() const override { return stops_; }
  bool holds_ineligible_jobs() const override { return true; }

  Instant next_timer() const override {
    if (now_ == kNever) return kNever;
    // The timers of an idle machine run under every back end, so that it comes to rest alike.
    const bool wants_passes = controller_.may_start_a_job() || controller_.running().empty();
    return std::min({timers_.next(now_, wants_passes), controller_.next_admission(),
                     controller_.next_grace_end(), outages_.next_change(),
                     cancellations_.empty() ? kNever : cancellations_.begin()->first,
                     next_reservation_change_});
  }

  std::span<const double> fairshare() override { return controller_.fairshares(); }
  Backend backend() const override { return controller_.backend(); }
  std::string version() const override { return version_; }
  std::vector<Setting> settings() const override { return settings_; }

  Listing listing(Instant now, std::span<const PastJob> past) override {
    return listing_of(controller_, workload_, now, past);
  }

 private:
  const Site& site() const { return controller_.site(); }

  void note_outcomes(std::span<const Run> ended, std::span<const Start> starts) {
    for (const Run& run : ended) ended_as_[run.job] = run.ending;
    for (const Stop& stop : stops_) {
      const bool waits_again = stop.ending == Ending::kRequeued;
      started_at_[stop.job] = waits_again ? kNever : std::min(started_at_[stop.job], now_);
      if (!waits_again) ended_as_[stop.job] = stop.ending;
    }
    for (const Start& start : starts) {
      const bool is_resumed =
          now_ == workload_.warm_start && workload_.is_running_at_start(start.job);
      started_at_[start.job] = is_resumed ? jobs_.recorded_start[start.job] : now_;
    }
  }

  /// The controller forgets a job that ends while none depends on it. It does no harm to tell it of
  /// one that it remembers.
  void recall_ended(std::int64_t number) {
    for (std::uint32_t i = 0; i < ended_as_.size(); ++i) {
      const JobId job{i};
      if (jobs_.number[job] != number || ended_as_[job] == Ending::kPending) continue;
      controller_.put_ended(jobs_.submission(job), {started_at_[job], now_},
                            ended_as_[job] == Ending::kCompleted);
    }
  }

  /// Returns whether any nodes have come free.
  bool take_ends(std::span<const Run> ended) {
    for (const Run& run : ended)
      controller_.finish(key_of(run.job), run.ending == Ending::kCompleted, now_);
    controller_.end_grace_times(now_);
    if (outages_.next_change() <= now_) {
      const NodeSet failed = outages_.advance(now_);
      controller_.change_nodes(outages_.out_of_service(), failed, now_);
      timers_.request_pass(now_);
    }
    if (next_reservation_change_ <= now_) follow_reservations();
    return !ended.empty() || !controller_.stops().empty();
  }

  /// The record has a new reservation of the same name each time that one's nodes change. A job
  /// that still waits then passes on to it.
  const Reservation& form_in_force(ReservationId id) const {
    const auto& all = workload_.site.reservations;
    const Reservation* form = &all[id];
    while (form->period == Duration::zero() && form->during.end <= now_) {
      const Instant end = form->during.end;
      const auto next = std::ranges::find_if(all, [&](const Reservation& other) {
        return other.during.begin <= end && end < other.during.end && other.name == form->name;
      });
      if (next == all.end()) break;
      form = &*next;
    }
    return *form;
  }

  /// Gives the controller those that have now been made or changed, and finds when the next is made
  /// or ends.
  void follow_reservations() {
    next_reservation_change_ = kNever;
    for (std::uint32_t i = 0; i < site().reservations.size(); ++i) {
      const ReservationId id{i};
      const Reservation& reservation =
          named_reservations_.contains(id) ? form_in_force(id) : workload_.site.reservations[id];
      if (reservation.made <= now_ &&
          site().reservations[id].during.end != reservation.during.end) {
        KeyRanges keys;
        for (const NodeRun run : reservation.nodes)
          keys.push_back({run.begin_index(), run.end_index() - 1});
        controller_.put_reservation(id, reservation, std::move(keys));
      }
      const Instant next =
          reservation.made > now_ ? reservation.made : occurrence(reservation, now_).end;
      if (next > now_) next_reservation_change_ = std::min(next_reservation_change_, next);
    }
    timers_.wake();
  }

  /// The event loop ends the jobs that have started.
  void take_cancellations() {
    while (!cancellations_.empty() && cancellations_.begin()->first <= now_) {
      const WaitingKey key = cancellations_.extract(cancellations_.begin()).value().second;
      if (const WaitingJob* const job = controller_.waiting(key)) {
        controller_.withdraw(*job, Ending::kCancelled, {}, now_);
        timers_.wake();
      }
    }
  }

  void submit(std::span<const JobId> rows) {
    for (std::size_t count = 0; !rows.empty(); rows = rows.subspan(count)) {
      count = rows_submitted_together(jobs_, rows);
      const bool is_captured = warm_start_->captured(rows.front()) != nullptr;
      submit_together(rows.first(count),
                      is_captured ? Reason{} : refusal_to_all(rows.first(count)));
      if (accepted_ == 0 || index(rows[count - 1]) + 1 < jobs_.size()) continue;
      notify_(fmt::format(
          "jobs that ran, but that a limit on submitted jobs would refuse in this queue, are "
          "accepted: {} of {}",
          std::exchange(accepted_, 0), jobs_.size()));
    }
  }

  /// The real queue met the limits on submitted jobs, so only this one's length can break them.
  bool stands(const Reason& refusal, std::span<const JobId> rows) {
    const bool is_by_count =
        refusal.cause == Cause::kLimit
            ? stage_of(refusal.breach.limit.kind) == Stage::kSubmission
            : refusal.cause == Cause::kQueueFull || refusal.cause == Cause::kArrayTooLarge;
    const auto has_run = [&](JobId job) { return jobs_.recorded_start[job] != kNever; };
    if (!is_by_count || !workload_.accepts_recorded_jobs || std::ranges::none_of(rows, has_run)) {
      return static_cast<bool>(refusal);
    }
    accepted_ += rows.size();
    return false;
  }

  void submit_together(std::span<const JobId> rows, const Reason& refusal_of_all) {
    // A filter sees an array or a heterogeneous job as one submission.
    const bool is_filtered_out =
        std::ranges::any_of(rows, [&](JobId job) { return jobs_.details_of(job).is_filtered_out; });
    for (std::size_t tasks = 0; !rows.empty(); rows = rows.subspan(tasks)) {
      const JobId first = rows.front();
      tasks = tasks_alike(jobs_, rows);
      Submission submission = jobs_.submission(first);
      for (const JobId task : rows.subspan(1, tasks - 1))
        submission.tasks.push_back(jobs_.task[task]);

      const auto reject = [&](const std::string& reason) {
        controller_.put_ended(submission, {now_, now_}, false);
        for (const JobId task : rows.first(tasks)) {
          controller_.stops().push_back({key_of(task), Ending::kRejected, reason});
        }
      };
      if (is_filtered_out) {
        reject(kFilterReason);
        continue;
      }
      if (const CapturedJob* const captured = warm_start_->captured(first)) {
        submission.accrue = captured->submission.accrue;
      } else if (const Reason refusal =
                     refusal_of_all ? refusal_of_all : refusal_to(first, submission);
                 stands(refusal, rows.first(tasks))) {
        reject(reason_name(refusal, site().tres));
        continue;
      }
      hand_over(rows[tasks - 1], std::move(submission), false);
    }
  }

  /// What turns away a whole array, or a whole heterogeneous job.
  Reason refusal_to_all(std::span<const JobId> rows) {
    std::optional<std::uint32_t> last_task;
    if (jobs_.task[rows.back()] != kNoTask)
      last_task = caps_array_indices_ ? jobs_.task[rows.back()] : 0;
    if (const Reason reason = refusal_by_caps(controller_, rows.size(), last_task, now_))
      return reason;
    if (!jobs_.details_of(rows.front()).component) return {};
    for (const JobId row : rows) {
      if (const Reason reason = refusal_to(row, jobs_.submission(row))) return reason;
    }
    return {};
  }

  /// Returns whether any job has become eligible. The end of one job may doom those that depend on
  /// it.
  bool admit() {
    bool has_admitted = controller_.admit(now_);
    while (controller_.end_doomed_jobs(now_)) {
      has_admitted |= controller_.admit(now_);
      timers_.wake();
    }
    return has_admitted;
  }

  Reason refusal_to(JobId id, const Submission& submission) {
    WaitingJob job = controller_.draft(key_of(id), submission);
    return refusal_of(controller_, controller_.draft_entries(job));
  }

  /// A requeued job is submitted anew, with no age and no dependencies.
  void requeue() {
    for (; requeued_ < controller_.stops().size(); ++requeued_) {
      const JobStop& stop = controller_.stops()[requeued_];
      if (stop.ending != Ending::kRequeued) continue;
      Submission submission = jobs_.submission(row_of(stop.job));
      submission.submit = now_;
      submission.begin = now_ + kRequeueDelay;
      submission.details.edit().dependencies.clear();
      hand_over(row_of(stop.job), std::move(submission), true);
    }
  }

  void hand_over(JobId id, Submission submission, bool is_requeued) {
    is_requeued ? controller_.requeue(key_of(id), std::move(submission))
                : controller_.put_job(key_of(id), std::move(submission));
    if (const Instant cancel = jobs_.details_of(id).cancel; cancel != kNever) {
      cancellations_.emplace(std::max(cancel, now_ + Duration{1}),
                             WaitingKey{is_requeued, key_of(id)});
    }
  }

  /// Nothing runs. Once nothing can change either, the jobs that wait will do so for ever.
  void rest(std::size_t main_pass_depth) {
    if (!timers_.rests()) {
      timers_.note_idle(now_, main_pass_depth);
      awaits_decay_ = timers_.rests() &&
                      std::ranges::any_of(controller_.all_waiting(), [&](const WaitingJob* job) {
                        return job->reason.cause == Cause::kLimit &&
                               controller_.ledger().fades(job->reason.breach);
                      });
    }
    if (!timers_.rests() || awaits_decay_ ||
        now_ <= std::max(waiting_bounds_.until, last_end_) + waiting_bounds_.longest_delay) {
      return;
    }
    // The Reasons are found afresh. One that is left from an earlier pass would depend on which
    // passes the back end has skipped.
    absl::flat_hash_map<JobKey, Reason> found;
    for (const auto& [key, prospect] :
         controller_.plan(now_, controller_.queue().head(kWholeQueue)).jobs) {
      found[key] = prospect.reason;
    }
    for (const WaitingJob* const job : controller_.all_waiting()) {
      const Reason reason = found.contains(job->id) ? found[job->id] : controller_.reason_of(*job);
      controller_.withdraw(*job, Ending::kPending, reason_name(reason, site().tres), now_);
    }
  }

  /// No job stops in the second in which it starts, so it still runs.
  Start start_of(const JobStart& start) const {
    const RunningJob& job = controller_.running().at(start.job);
    return {row_of(start.job), job.allocation.nodes, job.priority, start.backfilled,
            Start::Grant{job.partition, job.qos, job.tres[kCpuTres], job.limit_ends - job.start,
                         job.eligible}};
  }

  /// The controller's limits are whole minutes, and a year where there is none. The job is killed
  /// at the second that it asked for.
  void report(Start& start) const {
    if (!config_.multifactor_priority) start.priority.reset();
    assert(start.grant);
    const Duration asked = jobs_.time_limit[start.job];
    Duration& limit = start.grant->time_limit;
    const JobDetails& details = jobs_.details_of(start.job);
    const bool may_be_cut = details.time_min > Duration::zero() || details.deadline != kNever;
    if (limit > asked || !may_be_cut) limit = asked;
  }

  const Workload& workload_;
  const JobTable& jobs_;
  std::string version_;
  std::vector<Setting> settings_;
  Controller controller_;
  const Config& config_;
  Notify notify_;
  bool caps_array_indices_;
  Timers timers_;
  OutageCalendar outages_;
  WaitingBounds waiting_bounds_;
  std::unique_ptr<WarmStart> warm_start_;
  // For jobs that are added later and depend on these. A job that leaves the queue counts as
  // started then, and one that has not ended is kPending.
  Column<JobId, Instant> started_at_;
  Column<JobId, Ending> ended_as_;

  /// kNever until the first submission: no timer can matter before it.
  Instant now_ = kNever;
  Instant last_end_{};
  Instant next_reservation_change_{};
  /// Those that some request names.
  std::set<ReservationId> named_reservations_;
  /// By time, the keys of waiting jobs.
  std::set<std::pair<Instant, WaitingKey>> cancellations_;
  // Of the step under way.
  std::vector<JobStart> started_;
  std::vector<Stop> stops_;
  /// How many of this second's stops requeue() has seen.
  std::size_t requeued_ = 0;
  bool awaits_decay_ = false;
  /// The jobs that were let past a limit on submitted jobs.
  std::size_t accepted_ = 0;
};

}  // namespace

std::unique_ptr<Policy> make_policy(const PolicyInputs& inputs) {
  return std::make_unique<SlurmPolicy>(inputs);
}

}  // namespace fairwarp::slurm
