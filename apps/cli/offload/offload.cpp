#include "apps/cli/offload/offload.hpp"

#include <absl/time/clock.h>
#include <fmt/format.h>

#include <cstdlib>
#include <exception>
#include <functional>
#include <iostream>
#include <set>
#include <stdexcept>
#include <thread>
#include <utility>

#include "apps/cli/offload/round.hpp"
#include "apps/cli/output/result_folder.hpp"
#include "apps/cli/output/units.hpp"

namespace fairwarp {
namespace {

std::filesystem::path offload_folder(const OffloadOptions& options) {
  if (options.folder) return *options.folder;
  const char* const home = std::getenv("HOME");
  if (home == nullptr || *home == '\0')
    throw InputError("HOME is not set; name a folder with --out");
  return std::filesystem::path(home) / ".local/state/fairwarp";
}

/// Passes on a notice unless this round or the last has given it.
class FreshNotices {
 public:
  explicit FreshNotices(const Notify& notify) : notify_(notify) {}

  void operator()(const Message& notice) {
    const auto [text, is_new] = current_.insert(notice.text());
    if (is_new && !previous_.contains(*text)) notify_(notice);
  }
  void end_round() { previous_ = std::exchange(current_, {}); }

 private:
  const Notify& notify_;
  std::set<std::string> current_;
  std::set<std::string> previous_;
};

std::string round_line(const RoundFigures& round, const OffloadOptions& options) {
  const Agreement& agreement = round.agreement;
  std::string line = fmt::format(
      "{} {} queued; {} of {} priorities equal the controller's",
      absl::FormatTime("%Y-%m-%dT%H:%M:%S", absl::FromUnixSeconds(epoch_seconds(round.captured_at)),
                       absl::LocalTimeZone()),
      round.queued_jobs, agreement.equal, agreement.compared);
  if (agreement.equal < agreement.compared) {
    line += fmt::format(" (job {} is furthest off, by {:+})", agreement.job_number,
                        agreement.largest_difference);
  }
  if (options.applies) {
    line +=
        fmt::format("; {} of {} sent", round.updates.sent, counted(round.updates_needed, "update"));
    if (round.updates.vanished > 0) line += fmt::format(", {} too late", round.updates.vanished);
    if (round.updates.failed > 0) line += fmt::format(", {} failed", round.updates.failed);
  } else if (options.has_policy()) {
    line +=
        fmt::format("; the policy's order would take {}", counted(round.updates_needed, "update"));
  }
  return line + fmt::format("; capture {:.2f} s, compute {:.2f} s\n", round.capture_seconds,
                            round.compute_seconds);
}

void publish_metrics(const OffloadFigures& figures, const std::filesystem::path& path) {
  ResultFolder folder(path, "set of metrics");
  folder.create("metrics.prom") << prometheus_text(figures);
  folder.commit();
}

/// Returns what made the round fail, if anything did.
std::exception_ptr try_round(OffloadRounds& rounds, const OffloadOptions& options,
                             OffloadFigures& figures) {
  ++figures.rounds;
  try {
    figures.round = rounds.run(figures.updates);
    std::cout << round_line(*figures.round, options) << std::flush;
    figures.is_up = true;
    return nullptr;
  } catch (const std::exception&) {
    ++figures.failed_rounds;
    figures.is_up = false;
    return std::current_exception();
  }
}

/// Until a round has succeeded, any failure but Slurm's is likely a mistake in the command.
void report_or_rethrow(const std::exception_ptr& failure, bool has_succeeded,
                       const Notify& notify) {
  const auto report = [&](const std::exception& error) {
    notify(fmt::format("this round failed, and the next starts afresh: {}", error.what()));
  };
  try {
    std::rethrow_exception(failure);
  } catch (const SlurmCommandFailed& error) {
    report(error);
  } catch (const std::exception& error) {
    if (!has_succeeded) throw;
    report(error);
  }
}

}  // namespace

void run_offload(const OffloadOptions& options) {
  const Notify& notify = options.execution.notify;
  const std::filesystem::path folder = offload_folder(options);
  FreshNotices notices(notify);
  OffloadRounds rounds(options, folder, std::ref(notices));
  try {
    SlurmClient("UTC", options.time_limit).run({"scontrol", "--version"});
  } catch (const SlurmCommandFailed& error) {
    throw InputError(fmt::format("{}; run this where Slurm's commands work", error.what()));
  }
  if (options.releases) return rounds.release();
  if (options.is_dry_run) return rounds.print_updates();

  make_folder(folder);
  const ProcessLock lock = ProcessLock::on_path(
      folder / ".lock",
      fmt::format(
          "--out {}: another `fairwarp offload` publishes there; stop it, or name another folder",
          folder.string()));
  notify(fmt::format("publishing the forecast and metrics.prom in {}", folder.string()));
  OffloadFigures figures;
  while (true) {
    const auto next = std::chrono::steady_clock::now() + options.interval;
    const std::exception_ptr failure = try_round(rounds, options, figures);
    publish_metrics(figures, folder);
    if (options.runs_once) {
      if (failure) std::rethrow_exception(failure);
      if (figures.updates.failed > 0) throw std::runtime_error("not every update was taken");
      return;
    }
    if (failure) {
      report_or_rethrow(failure, figures.round.has_value(), notify);
    } else {
      notices.end_round();
    }
    std::this_thread::sleep_until(next);
  }
}

}  // namespace fairwarp
