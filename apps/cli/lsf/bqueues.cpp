#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iostream>

#include "apps/cli/inputs/replay_to.hpp"
#include "apps/cli/lsf/bqueues_layout.hpp"
#include "apps/cli/lsf/views.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"
#include "scheduler/lsf/dispatcher.hpp"
#include "scheduler/lsf/shares/share_tables.hpp"

namespace fairwarp::lsf {
namespace {

class QueueReport {
 public:
  explicit QueueReport(const BqueuesOptions& options)
      : options_(options), site_(options.site, "lsf"), policy_(site_.policy<Dispatcher>()) {
    const SiteOptions& given = options.site;
    shows_saved_ =
        !policy_.rules().saved_tables.empty() && given.at.empty() && given.workload.files.empty();
    for (const std::string& name : options.queues) check_queue(name);
    if (!shows_saved_) site_.run_to_moment();

    for (std::size_t i = 0; i < policy_.rules().queues.size(); ++i)
      states_.push_back({id_at<QueueId>(i)});
    count_slots();
    std::erase_if(states_, [&](const QueueState& state) {
      const auto is_its = [&](const std::string& name) {
        return same_word(name, queue(state).name);
      };
      return !options.queues.empty() && std::ranges::none_of(options.queues, is_its);
    });
    std::ranges::stable_sort(states_, std::greater{},
                             [&](const QueueState& state) { return queue(state).priority; });
    for (QueueState& state : states_) add_tables(state);
  }

  const std::vector<QueueState>& states() const { return states_; }
  const LsfRules& rules() const { return policy_.rules(); }

  Table queue_table() const {
    Table table{{"queue", "priority", "max", "max_per_user", "pending", "running", "reserved"}, {}};
    const auto limit = [](std::uint32_t slots) {
      return slots == kUnlimitedCount ? Table::Cell() : std::int64_t{slots};
    };
    for (const QueueState& state : states_) {
      const QueueRules& shown = queue(state);
      table.rows.push_back({shown.name, std::int64_t{shown.priority}, limit(shown.slots),
                            limit(shown.slots_per_user), state.pending, state.running,
                            state.reserved});
    }
    return table;
  }

  Table share_table() const {
    Table table{{"queue", "group", "account", "shares", "priority", "started", "reserved",
                 "cpu_time", "run_time", "adjust", "gpu_run_time", "saved_priority"},
                {}};
    for (const QueueState& state : states_) {
      for (const auto& [owner, shares] : state.tables) {
        for (const ShareAccountRow& row : shares.rows) {
          const ShareUsage& used = row.usage;
          table.rows.push_back({queue(state).name, fmt::format("{}", fmt::join(shares.groups, "/")),
                                row.name, std::int64_t{used.shares}, double{row.priority},
                                std::int64_t{used.slots - row.reserved}, std::int64_t{row.reserved},
                                used.cpu.seconds, run_time_of(row), used.adjustment,
                                gpu_time_of(row),
                                real_cell(row.printed_priority, options_.site.format)});
        }
      }
    }
    return table;
  }

  /// LSF does not print its factors, so a difference tells that they are not those assumed.
  void compare_with_saved() const {
    std::size_t rows = 0;
    std::size_t different = 0;
    for (const QueueState& state : states_) {
      for (const auto& [owner, shares] : state.tables) {
        rows += shares.rows.size();
        different += std::ranges::count_if(shares.rows, [](const ShareAccountRow& row) {
          const double printed = row.printed_priority.value_or(row.priority);
          return std::abs(row.priority - printed) > 0.00051 + 1e-4 * printed;
        });
      }
    }
    if (different == 0) return;
    options_.site.execution.notify(fmt::format(
        "{} of {} priorities differ from those saved, by other shares or factors; lsb.params, "
        "lsb.queues or --set CPU_TIME_FACTOR=... give the site's",
        different, rows));
  }

 private:
  const QueueRules& queue(const QueueState& state) const {
    return policy_.layout().queue(state.id);
  }

  void check_queue(const std::string& name) const {
    std::vector<std::string_view> names;
    for (const QueueRules& each : policy_.rules().queues) names.emplace_back(each.name);
    const std::string_view nearest = nearest_word(name, names);
    if (same_word(name, nearest)) return;
    throw InputError(
        fmt::format("there is no queue {}; the nearest is {}", excerpt(name), nearest));
  }

  void count_slots() {
    using enum SlotPolicy::Phase;
    const auto state_of = [&](JobId job) -> QueueState& {
      return states_[index(policy_.layout().submitter_of(job).queue)];
    };
    for (const auto phase : {kNotEligible, kWaiting, kRunning}) {
      for (const JobId job : policy_.jobs_in(phase)) {
        (phase == kRunning ? state_of(job).running : state_of(job).pending) +=
            policy_.needs(job).slots;
      }
    }
    for (const auto& [job, reservation] : policy_.reservations().all()) {
      state_of(job).pending -= reservation.holding.slots;
      state_of(job).reserved += reservation.holding.slots;
    }
    for (QueueState& state : states_) {
      const auto saved = queue(state).saved_slots;
      if (shows_saved_) state = {state.id, saved.pending, saved.running, saved.reserved};
    }
  }

  void add_tables(QueueState& state) const {
    const ClusterIndex& layout = policy_.layout();
    for (const DispatchStage& stage : layout.stages) {
      if (!stage.queues.contains(state.id) || stage.fairshare == ClusterIndex::kNoFairshare)
        continue;
      const Fairshare& fairshare = layout.fairshares[stage.fairshare];
      const ShareAccounts& accounts = fairshare.accounts;
      std::vector<ShareTable> tables;
      if (shows_saved_) {
        tables = saved_share_tables(policy_.rules(), queue(state).name, accounts,
                                    options_.site.execution);
      }
      if (tables.empty()) tables = share_tables(accounts, site_.now());
      for (ShareTable& table : tables) {
        if (!options_.is_recursive && !table.groups.empty()) continue;
        state.tables.emplace_back(fairshare.is_host_partition ? fairshare.name : queue(state).name,
                                  std::move(table));
      }
    }
  }

  const BqueuesOptions& options_;
  ReplayedSite site_;
  const Dispatcher& policy_;
  bool shows_saved_ = false;
  std::vector<QueueState> states_;
};

}  // namespace

void run_bqueues(const BqueuesOptions& options) {
  const QueueReport report(options);
  const bool is_long = options.is_long || options.is_recursive;
  if (is_long) report.compare_with_saved();
  if (options.site.format != TableFormat::kText) {
    std::cout << render(is_long ? report.share_table() : report.queue_table(), options.site.format);
  } else {
    std::cout << (is_long ? long_listing : short_listing)(report.rules(), report.states());
  }
}

}  // namespace fairwarp::lsf
