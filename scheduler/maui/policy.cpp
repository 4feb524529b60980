#include "scheduler/maui/policy.hpp"

#include <algorithm>
#include <chrono>
#include <tuple>
#include <utility>

#include "host/text/input_error.hpp"

namespace fairwarp::maui {
namespace {

/// What Maui takes for the limit of a job that has none.
constexpr Duration kUsualTimeLimit = std::chrono::days{100} - Duration{1};

/// How long an idle machine is polled for jobs that time alone might unblock.
Duration patience_of(const Settings& settings) {
  const Duration memory = settings.window * settings.priority.windows.depth + settings.defer_time;
  return std::min<Duration>(memory, std::chrono::days{366}) + std::chrono::days{7};
}

double memory_of(const Request& request, const Entry& job) {
  const std::uint32_t units =
      request.memory.per == Memory::Per::kCpu ? job.procs : request.min_nodes;
  return std::min(static_cast<double>(request.memory.mib) * units, 0x1p50);
}

}  // namespace

Scheduler::Scheduler(const PolicyInputs& inputs, Settings settings)
    : SlotPolicy(inputs, settings.gives_whole_nodes),
      settings_(std::move(settings)),
      credentials_(settings_, workload(), inputs.execution.notify),
      backend_(priority_backend(inputs.execution, 0, credentials_.all().size())),
      takes_shortcuts_(backend_ != Backend::kReference),
      passes_(make_passes(inputs.execution, backend_)),
      meter_(*passes_, credentials_.all().size(), settings_.window,
             settings_.priority.windows.depth),
      queue_(*passes_),
      selection_(settings_, credentials_, workload().site, queue_),
      plan_(slots()) {
  for_scoring_ = credentials_.for_scoring();
  passes_->load(settings_.priority, for_scoring_);
  const Nodes& nodes = workload().site.nodes;
  for (const KindId kind : nodes.kind) {
    cluster_procs_ += nodes.kinds[kind].cpus;
    // A kind with 1 MiB or none is that of a machine that does not count memory.
    if (nodes.kinds[kind].memory > 1)
      cluster_memory_ += static_cast<double>(nodes.kinds[kind].memory);
  }
  if (counts_usage() && cluster_procs_ * static_cast<double>(settings_.window.count()) > 0x1p52) {
    throw InputError("FSINTERVAL is too long for so many processors; give a shorter one");
  }
  for (std::size_t kind = 0; kind < kCredentialKinds; ++kind) {
    weighs_fairshare_ |=
        counts_usage() && settings_.weighs(id_at<Factor>(index(Factor::kFsUser) + kind));
  }
  if (settings_.usage == Settings::Usage::kUtilized &&
      std::ranges::count(jobs().busy_cpus, kUnknownBusyCpus) > 0) {
    inputs.execution.notify(
        "UTILIZEDPS: a job with no CPU time on record keeps its processors busy");
  }
  goes_by_submission_ = has_steady_order();
  if (counts_usage()) charge_past();
}

bool Scheduler::has_steady_order() const {
  for (std::size_t factor = index(Factor::kQueueTime) + 1; factor < kFactors; ++factor) {
    if (settings_.weighs(id_at<Factor>(factor))) return false;
  }
  const auto adds_weights = [](const KnownCredential& qos) {
    return qos.scoring.queue_time_weight != 0 || qos.scoring.xfactor_weight != 0;
  };
  return settings_.priority.factors[index(Factor::kQueueTime)].weight >= 0 &&
         settings_.priority.components[index(Component::kService)].weight >= 0 &&
         settings_.accrual != Settings::Accrual::kFullPolicy && !selection_.may_block() &&
         std::ranges::none_of(credentials_.all(), adds_weights);
}

/// A job with no limit is not ended, so the plan makes room for one that outlasts Maui's.
Duration Scheduler::planned_limit(JobId job) const {
  const Duration limit = jobs().time_limit[job];
  return limit < kUnlimitedTime ? limit : std::max(kUsualTimeLimit, jobs().run_time[job]);
}

bool Scheduler::allows_run_time(JobId job, Duration run_time) const {
  return jobs().time_limit[job] < kUnlimitedTime ||
         std::max(kUsualTimeLimit, run_time) == planned_limit(job);
}

Entry Scheduler::entry_of(const JobTable& table, JobId job) const {
  const Request& request = workload().site.requests[table.request[job]];
  const Duration limit = table.time_limit[job];
  Entry entry{
      .queued = settings_.accrual == Settings::Accrual::kFullPolicy ? table.eligible[job]
                                                                    : table.submit[job],
      .time_limit = static_cast<double>((limit < kUnlimitedTime ? limit : kUsualTimeLimit).count()),
      .credentials = credentials_.of(table, job),
      .nodes = table.nodes[job],
      .procs = std::max(request.cpus, request.min_nodes),
      .system_priority = table.details_of(job).fixed_priority.value_or(0)};
  entry.memory = memory_of(request, entry);
  const double of_memory = cluster_memory_ > 0 ? std::min(entry.memory / cluster_memory_, 1.0) : 0;
  entry.proc_equivalent = std::max<double>(entry.procs, cluster_procs_ * of_memory);
  return entry;
}

std::int64_t Scheduler::rate_of(const Entry& entry, std::uint64_t slots, float busy_cpus) const {
  auto procs = static_cast<double>(slots);
  if (settings_.usage == Settings::Usage::kProcEquivalent) {
    procs = std::max(procs, entry.proc_equivalent);
  } else if (settings_.usage == Settings::Usage::kUtilized && busy_cpus != kUnknownBusyCpus) {
    procs = std::min<double>(busy_cpus, cluster_procs_);
  }
  return static_cast<std::int64_t>(procs * kUsageParts);
}

void Scheduler::charge_past() {
  const JobTable& past = workload().past;
  std::vector<std::tuple<Instant, std::int64_t, JobId>> changes;
  for (std::uint32_t i = 0; i < past.size(); ++i) {
    const JobId job{i};
    const Entry entry = entry_of(past, job);
    const std::int64_t rate = rate_of(entry, entry.procs, past.busy_cpus[job]);
    changes.emplace_back(past.recorded_start[job], rate, job);
    changes.emplace_back(past.recorded_start[job] + past.run_time[job], -rate, job);
  }
  std::ranges::sort(changes);
  for (const auto& [time, rate, job] : changes)
    meter_.change(credentials_.of(past, job), rate, time);
}

void Scheduler::job_added(JobId job) {
  const std::size_t known = credentials_.all().size();
  credentials_.add(jobs(), job);
  if (credentials_.all().size() == known) return;
  for_scoring_ = credentials_.for_scoring();
  meter_.reload(settings_.priority, for_scoring_);
  queue_.resend();
  selection_.take_credentials();
  goes_by_submission_ = goes_by_submission_ && has_steady_order();
}

void Scheduler::job_waits(JobId job) {
  const Entry entry = entry_of(jobs(), job);
  queue_.add({.job = job,
              .slots = needs(job).slots,
              .refuses_backfill = credentials_.of(entry, CredentialKind::kQos).refuses_backfill},
             {entry, &needs(job), planned_limit(job)});
  last_event_ = now();
}

void Scheduler::job_leaves(JobId job) {
  plan_.cancel(job);
  queue_.erase(job);
  last_event_ = now();
}

void Scheduler::job_adopted(JobId job, const SlotRun& run) {
  activate(job, run, entry_of(jobs(), job), {Launch::Way::kWarmStart});
}

void Scheduler::activate(JobId job, const SlotRun& run, const Entry& entry, Launch launch) {
  const Active active{entry, launch, rate_of(entry, run.allocation.slots(), jobs().busy_cpus[job]),
                      now() + planned_limit(job)};
  active_.emplace(job, active);
  plan_.add_run(job, run.allocation, active.end);
  selection_.active().add(entry, active.end);
  if (counts_usage()) meter_.change(entry.credentials, active.rate, now());
}

void Scheduler::job_ended(JobId job, const SlotRun& /*run*/) {
  const Active active = active_.extract(job).mapped();
  plan_.remove_run(job, active.end);
  selection_.active().remove(active.entry, active.end);
  if (counts_usage()) meter_.change(active.entry.credentials, -active.rate, now());
  last_event_ = now();
  ++just_ended_;
}

void Scheduler::schedule() {
  if (selection_.note_outages(slots())) {
    plan_.note_outages();
    last_event_ = now();
  }
  const bool has_changed = !queue_.empty() && iterate();
  next_pass_ = pass_after_iteration(has_changed);
  last_iteration_ = now();
  just_ended_ = 0;
}

/// Until the next event, no running job reaches its limit and no reservation begins. So time only
/// makes the windows shorter, and an iteration that changed nothing is followed by others like it,
/// unless the order or a job's standing changes.
Instant Scheduler::pass_after_iteration(bool has_changed) const {
  if (queue_.empty()) return kNever;
  const Instant poll = round_down(now(), settings_.poll_interval) + settings_.poll_interval;
  if (running().empty()) {
    return selection_.is_restless() && now() < last_event_ + patience_of(settings_) ? poll : kNever;
  }
  const bool is_kept = keeps_reservations() && !plan_.reservations().empty();
  const Instant reserved = is_kept ? plan_.reservations().front().during.begin : kNever;
  // With BACKFILLDEPTH, a job that outgrows a window makes room for another candidate.
  const bool may_differ = has_changed || !goes_by_submission_ || settings_.backfill_depth > 0;
  const bool is_needed =
      !takes_shortcuts_ || selection_.is_restless() || (has_changed && selection_.may_block()) ||
      (may_differ && (keeps_reservations() || queue_.has_job_within(slots().free_slots())));
  return std::min(is_needed ? poll : kNever, reserved);
}

std::string Scheduler::reason_to_wait(JobId job) const {
  return std::string(standing_name(queue_[queue_.id_of(job)].standing));
}

std::unique_ptr<Policy> make_policy(const PolicyInputs& inputs) {
  const auto* const file = inputs.workload.site.rules<ConfigFile>();
  return std::make_unique<Scheduler>(inputs,
                                     read_settings(file, inputs.settings, inputs.execution.notify));
}

}  // namespace fairwarp::maui
