#include "apps/cli/offload/round.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "apps/cli/capture/capture_folder.hpp"
#include "apps/cli/forecast/users_page.hpp"
#include "apps/cli/offload/preconditions.hpp"
#include "apps/cli/offload/start_forecast.hpp"
#include "apps/cli/output/units.hpp"
#include "apps/cli/slurm/views.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::chrono::hours kHistoryInterval{1};

class RoundTimer {
 public:
  /// Seconds since the last call.
  double lap() {
    const auto now = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(now - std::exchange(last_, now)).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

void print_commands(std::span<const FactorUpdate> updates) {
  for (const FactorUpdate& update : updates) std::cout << spelled_out(update.command()) << '\n';
}

std::string cluster_name(const Site& site) {
  return lower_case(site.setting("ClusterName"));
}

}  // namespace

OffloadRounds::OffloadRounds(const OffloadOptions& options, std::filesystem::path folder,
                             Notify notify)
    : options_(options),
      folder_(std::move(folder)),
      execution_(options.execution),
      policy_(options.settings, options.order) {
  execution_.notify = std::move(notify);
}

Capture OffloadRounds::capture(Duration history) const {
  try {
    Capture taken =
        capture_cluster({.history = history, .time_limit = options_.time_limit}, execution_.notify);
    // `capture` can do without these. Figures from what is left would steer the queue wrongly.
    for (const char* name : {"assoc_mgr.txt", "scontrol-node.txt", "scontrol-partition.txt",
                             "scontrol-reservation.txt"}) {
      if (std::ranges::count(taken.files, name, &CapturedFile::name) == 0) {
        throw InputError(fmt::format("the capture lacks {}", name));
      }
    }
    return taken;
  } catch (const InputError& error) {
    throw SlurmCommandFailed(error.what());
  }
}

Capture OffloadRounds::capture_with_history() {
  const auto now = std::chrono::steady_clock::now();
  const bool is_due = now >= history_due_;
  Capture taken = capture(is_due ? options_.history : Duration{0});
  if (!is_due) {
    taken.files.insert(taken.files.end(), history_.begin(), history_.end());
    return taken;
  }
  history_due_ = now + kHistoryInterval;
  history_.clear();
  std::ranges::copy_if(taken.files, std::back_inserter(history_),
                       [](const CapturedFile& file) { return file.is_of_history; });
  return taken;
}

OpenSite OffloadRounds::open(const std::filesystem::path& captured) const {
  OpenSite opened = open_site(
      {.site = captured, .slurm_version = options_.slurm_version, .execution = execution_},
      kWholeSite);
  if (opened.config.multifactor_priority && !exists(captured / "sprio.psv")) {
    throw SlurmCommandFailed("the capture lacks sprio.psv");
  }
  mark_lowest_fixed_priorities(opened, execution_);
  return opened;
}

SlurmClient OffloadRounds::client_for(const OpenSite& open) const {
  return {open.site.time_zone, options_.time_limit};
}

SteeredJobs OffloadRounds::steered_jobs_of(const OpenSite& open) const {
  SteeredJobs steered(folder_ / fmt::format("steered-{}.csv", cluster_name(open.site)));
  steered.follow(open.site);
  return steered;
}

std::size_t OffloadRounds::depth_for(const OpenSite& open) const {
  return options_.depth.value_or(std::min(open.config.bf_max_job_test, kDeepestSteering));
}

void OffloadRounds::take_control(const OpenSite& open) {
  check_rights(open.site, client_for(open));
  if (steering_lock_) return;
  const std::string cluster = cluster_name(open.site);
  steering_lock_.emplace(ProcessLock::on_name(
      "fairwarp-offload-" + cluster,
      fmt::format(
          "another `fairwarp offload` on this host is steering the cluster {}; stop it first",
          cluster)));
}

OffloadRounds::RoundPlan OffloadRounds::plan(const OpenSite& open, const SteeredJobs& steered) {
  if (options_.applies || options_.is_dry_run) {
    check_weights(open.site, open.config, depth_for(open));
  }
  RoundPlan made{live_queue_of(open, execution_)};
  if (!options_.has_policy() && !options_.applies) return made;
  made.wanted = policy_.order(open, made.queue.jobs, steered, execution_);
  made.updates = steering_updates(open, made.wanted, depth_for(open), execution_.notify);
  return made;
}

RoundFigures OffloadRounds::run(UpdateTally& sent) {
  RoundTimer timer;
  CaptureFolder saved(folder_ / "site");
  saved.save(capture_with_history());
  RoundFigures figures{.capture_seconds = timer.lap()};

  OpenSite site = open(folder_ / "site");
  if (options_.applies) take_control(site);
  SteeredJobs steered = steered_jobs_of(site);
  RoundPlan planned = plan(site, steered);
  figures.captured_at = site.now;
  figures.agreement = planned.queue.agreement;
  figures.queued_jobs = planned.queue.jobs.size();
  figures.updates_needed = planned.updates.size();
  figures.compute_seconds = timer.lap();

  if (options_.applies) {
    for (const FactorUpdate& update : planned.updates) steered.add(*update.job);
    steered.save();
    const SlurmClient client = client_for(site);
    UpdatePace pace{options_.updates_per_second,
                    {site.site, site.config, client, execution_.notify}};
    // What is left by then is better planned again.
    if (!options_.runs_once) pace.deadline = std::chrono::steady_clock::now() + options_.interval;
    figures.updates = send_updates(planned.updates, client, std::move(pace), execution_.notify);
    sent += figures.updates;
  } else {
    planned.wanted.clear();
  }
  figures.steered_jobs = steered.size();
  figures.update_seconds = timer.lap();

  const StartForecast forecast =
      forecast_starts(std::move(site), planned.wanted, options_.slurm_version, execution_);
  ResultFolder published(folder_, "forecast");
  published.create("forecast.csv") << render(forecast.table, TableFormat::kCsv);
  write_users_page(forecast.played, forecast.rows, figures.captured_at, published);
  published.commit();
  figures.forecast_jobs = forecast.jobs_with_start;
  figures.forecast_span = forecast.span;
  figures.compute_seconds += timer.lap();
  return figures;
}

void OffloadRounds::print_updates() {
  const TemporaryCapture captured(capture());
  const OpenSite site = open(captured.path());
  if (!site.site.hidden.jobs.empty()) check_rights(site.site, client_for(site));
  const RoundPlan planned = plan(site, steered_jobs_of(site));
  print_commands(planned.updates);
  execution_.notify(fmt::format("{} would put the first {} of {} in order",
                                counted(planned.updates.size(), "update"),
                                std::min(depth_for(site), planned.queue.jobs.size()),
                                counted(planned.queue.jobs.size(), "queued job")));
}

void OffloadRounds::release() {
  const TemporaryCapture captured(capture());
  const OpenSite site = open(captured.path());
  if (!options_.is_dry_run) take_control(site);
  SteeredJobs steered = steered_jobs_of(site);
  if (!exists(steered.file())) {
    throw InputError(
        fmt::format("there is no {}; give the --out that --apply had", steered.file().string()));
  }
  std::vector<FactorUpdate> updates;
  for (const CapturedJob& job : site.site.jobs) {
    // Slurm takes no update for these.
    if (job.state == JobState::kCompleted || job.state == JobState::kFailed) steered.remove(job);
    const std::optional<std::int32_t> original = steered.original_factor(job);
    const bool is_held = job.state == JobState::kPending && job.answers.priority == 0;
    if (original && !is_held && !job.submission.details->fixed_priority) {
      updates.push_back({&job, *original});
    }
  }
  if (const std::size_t left = steered.size() - updates.size(); left > 0) {
    execution_.notify(fmt::format(
        "left alone, being held or at a priority set by hand: {}; run this again when that is over",
        counted(left, "steered job")));
  }
  if (options_.is_dry_run) return print_commands(updates);

  const SlurmClient client = client_for(site);
  BackfillGaps gaps(site.site, site.config, client, execution_.notify);
  const UpdateTally tally = send_updates(
      updates, client, {options_.updates_per_second, std::move(gaps)}, execution_.notify,
      [&](const FactorUpdate& update) { steered.remove(*update.job); });
  steered.save();
  std::cout << fmt::format("Released {}\n", counted(tally.sent, "job"));
  if (tally.failed > 0) {
    throw std::runtime_error(
        fmt::format("{} not released; run this again",
                    counted(updates.size() - tally.sent - tally.vanished, "job")));
  }
}

}  // namespace fairwarp
