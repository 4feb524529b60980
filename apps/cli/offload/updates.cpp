#include "apps/cli/offload/updates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <thread>

#include "apps/cli/inputs/job_filter.hpp"

namespace fairwarp {
namespace {

constexpr int kMostFailuresInARow = 3;

bool says_job_is_gone(std::string_view complaint) {
  return std::ranges::any_of(
      std::array{"Invalid job id", "already finished", "already completing"},
      [&](const char* words) { return complaint.find(words) != std::string_view::npos; });
}

}  // namespace

SlurmCommand FactorUpdate::command() const {
  const Submission unthrottled{.number = job->submission.number, .tasks = job->submission.tasks};
  return {"scontrol", "update", "JobId=" + job_label(unthrottled),
          fmt::format("SiteFactor={}", site_factor)};
}

UpdateTally send_updates(std::span<const FactorUpdate> updates, const SlurmClient& client,
                         UpdatePace pace, const Notify& notify,
                         const std::function<void(const FactorUpdate&)>& on_done) {
  using Clock = std::chrono::steady_clock;
  const auto gap = Clock::duration(std::chrono::seconds{1}) / pace.per_second;
  UpdateTally tally;
  Clock::time_point next = Clock::now();
  int failures_in_a_row = 0;
  for (const FactorUpdate& update : updates) {
    if (std::max(next, Clock::now()) >= pace.deadline) break;
    std::this_thread::sleep_until(next);
    if (!pace.gaps.wait(pace.deadline)) break;
    // A slow answer earns no burst.
    next = Clock::now() + gap;
    try {
      client.run(update.command());
      ++tally.sent;
    } catch (const SlurmCommandFailed& error) {
      if (!says_job_is_gone(error.what())) {
        notify(fmt::format("job {}: {}", update.job->raw_number, error.what()));
        ++tally.failed;
        if (++failures_in_a_row == kMostFailuresInARow) break;
        continue;
      }
      ++tally.vanished;
    }
    failures_in_a_row = 0;
    if (on_done) on_done(update);
  }
  return tally;
}

}  // namespace fairwarp
