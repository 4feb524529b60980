#include "apps/cli/offload/backfill_gaps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <thread>
#include <utility>

#include "host/text/words.hpp"
#include "scheduler/slurm/config/setting_keys.hpp"

namespace fairwarp {
namespace {

using namespace std::chrono_literals;

constexpr auto kBetweenLooks = 250ms;
/// An update that is sent now has reached the controller by then.
constexpr auto kUpdateLatency = 250ms;
/// A cycle that is due waits for a change, and looks for one every second.
constexpr auto kUntilDueCycleShows = 1500ms;
/// Far more than backfill takes for a job on most sites.
constexpr auto kGuessedTrial = 10ms;
constexpr std::int64_t kDefaultYieldMicroseconds = 2'000'000;

/// The first number after `label` and then `mark`, on that line. It is 0 if there is none.
std::int64_t figure_after(std::string_view text, std::string_view label, char mark = ':') {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return 0;
  std::string_view line = text.substr(at, text.find('\n', at) - at);
  line.remove_prefix(std::min(line.find_first_of("0123456789", line.find(mark)), line.size()));
  std::int64_t figure = 0;
  std::from_chars(line.data(), line.data() + line.size(), figure);
  return figure;
}

/// What sdiag says of backfill.
struct BackfillFigures {
  explicit BackfillFigures(std::string_view output) {
    const std::size_t section = output.find("Backfilling stats");
    if (section == std::string_view::npos) throw InputError("sdiag says nothing of backfill");
    const std::string_view own = output.substr(section);
    is_running = own.starts_with("Backfilling stats (WARNING");
    last_cycle = std::chrono::microseconds{figure_after(own, "Last cycle:")};
    mean_cycle = std::chrono::microseconds{figure_after(own, "Mean cycle:")};
    // Both are whole seconds on the controller's clock, so one is added for what they leave out.
    const std::int64_t seconds =
        figure_after(output, "sdiag output at", '(') - figure_after(own, "Last cycle when", '(');
    since_last_began = std::chrono::seconds{std::clamp<std::int64_t>(seconds + 1, 0, 1'000'000)};
  }

  bool is_running = false;
  /// Without the time for which it let go of the locks.
  std::chrono::microseconds last_cycle{};
  std::chrono::microseconds mean_cycle{};
  std::chrono::seconds since_last_began{};
};

}  // namespace

BackfillGaps::BackfillGaps(const Site& site, const slurm::Config& config, const SlurmClient& client,
                           Notify notify)
    : client_(client), notify_(std::move(notify)), interval_(config.bf_interval) {
  // An update asks for a pass of the main scheduler, which may change a job's Reason. That pass
  // should be over before the cycle too.
  margin_ =
      kUpdateLatency + std::min<Clock::duration>(config.batch_sched_delay + 1s, interval_ / 2);
  const std::int64_t waiting =
      std::ranges::count(site.jobs, JobState::kPending, &CapturedJob::state);
  guessed_cycle_ = kGuessedTrial * std::min<std::int64_t>(waiting, config.bf_max_job_test);
  const std::string parameters = lower_case(site.setting(slurm::kSchedulerParameters));
  const std::int64_t yield = figure_after(parameters, "bf_yield_interval", '=');
  // With max_rpc_cnt, a cycle of any length may let go.
  shortest_yielding_cycle_ =
      figure_after(parameters, "max_rpc_cnt", '=') > 0
          ? 0us
          : std::chrono::microseconds{yield > 0 ? yield : kDefaultYieldMicroseconds};
  if (!config.sched_backfill || interval_ < 0s ||
      parameters.find("bf_continue") != std::string::npos) {
    open_until_ = Clock::time_point::max();
  }
}

bool BackfillGaps::wait(Clock::time_point deadline) {
  while (Clock::now() >= open_until_) {
    if (std::max(next_look_, Clock::now()) >= deadline) return false;
    std::this_thread::sleep_until(next_look_);
    try {
      if (look()) break;
    } catch (const InputError& error) {
      notify_(fmt::format(
          "updates may end a backfill cycle early, since its times are not known: {}; add "
          "bf_continue to SchedulerParameters",
          error.what()));
      open_until_ = Clock::time_point::max();
    }
  }
  return true;
}

bool BackfillGaps::look() {
  const Clock::time_point asked = Clock::now();
  const BackfillFigures figures(client_.run({"sdiag"}));
  next_look_ = Clock::now() + kBetweenLooks;
  if (figures.is_running) {
    seen_running_ = asked;
    return false;
  }
  const Clock::duration measured = std::max(figures.last_cycle, figures.mean_cycle);
  // Twice the length leaves room for a cycle that takes longer than those before.
  if (2 * (measured > 0s ? measured : guessed_cycle_) < shortest_yielding_cycle_) {
    open_until_ = asked + 1s;
    return true;
  }
  // The next cycle begins no sooner than bf_interval after the last has ended.
  const Clock::time_point by_figures = asked - figures.since_last_began + figures.last_cycle;
  const Clock::time_point due =
      std::max(by_figures, seen_running_.value_or(by_figures)) + interval_;
  open_until_ = due - margin_;
  if (Clock::now() < open_until_) return true;
  if (asked < due + interval_ + kUntilDueCycleShows) return false;
  // Nothing has changed for a long time. One update wakes backfill, and the rest follow its cycle.
  next_look_ = Clock::now() + kUntilDueCycleShows;
  return true;
}

}  // namespace fairwarp
