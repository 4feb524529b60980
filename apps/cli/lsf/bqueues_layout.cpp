#include "apps/cli/lsf/bqueues_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "apps/cli/output/table.hpp"
#include "host/formats/lsf/values.hpp"

namespace fairwarp::lsf {
namespace {

constexpr std::string_view kQueueHeadings = "STATUS          MAX JL/U JL/P JL/H NJOBS  PEND   RUN";

/// A figure that has gathered in fractions may fall a hair short of its whole seconds.
std::int64_t whole_seconds(double seconds) {
  return static_cast<std::int64_t>(std::min(seconds + 1e-6, 1e18));
}

std::string queue_statistics(const QueueRules& queue, const QueueState& state) {
  const auto limit = [](std::uint32_t slots) {
    return slots == kUnlimitedCount ? "-" : std::to_string(slots);
  };
  return fmt::format("Open:Active   {:>5} {:>4} {:>4} {:>4} {:>5} {:>5} {:>5}", limit(queue.slots),
                     limit(queue.slots_per_user),
                     queue.slots_per_processor ? fmt::to_string(*queue.slots_per_processor) : "-",
                     limit(queue.slots_per_host), state.pending + state.running + state.reserved,
                     state.pending, state.running);
}

std::string share_info_text(const std::string& owner, const ShareTable& table) {
  const bool has_gpus = std::ranges::any_of(table.rows, gpu_time_of);
  std::string path = owner + "/";
  for (const std::string& group : table.groups) path += group + "/";
  std::string text = fmt::format(
      "\nSHARE_INFO_FOR: {}\n"
      " USER/GROUP   SHARES  PRIORITY  STARTED  RESERVED  CPU_TIME  RUN_TIME   ADJUST{}\n",
      printable(path), has_gpus ? "  GPU_RUN_TIME" : "");
  for (const ShareAccountRow& row : table.rows) {
    text += fmt::format("{:<11} {:>6} {:>11.3f} {:>6} {:>8} {:>11.1f} {:>8} {:>11.3f}{}\n",
                        printable(row.name), row.usage.shares, row.priority,
                        row.usage.slots - row.reserved, row.reserved, row.usage.cpu.seconds,
                        run_time_of(row), row.usage.adjustment,
                        has_gpus ? fmt::format(" {:>13}", gpu_time_of(row)) : "");
  }
  return text;
}

std::string run_limits_text(const QueueRules& queue) {
  const auto limit = [](std::string_view kind, Duration time) {
    return fmt::format("\n{} LIMITS:\n RUNLIMIT\n {}.0 min\n", kind, time.count() / 60);
  };
  return (queue.default_run_limit ? limit("DEFAULT", *queue.default_run_limit) : "") +
         (queue.run_limit < kUnlimitedTime ? limit("MAXIMUM", queue.run_limit) : "");
}

std::string queue_block(const QueueRules& queue, const Parameters& parameters,
                        const QueueState& state) {
  const auto labelled = [](std::string_view label, const Names& words) {
    if (words.empty()) return std::string();
    return printable(fmt::format("{} {}", label, fmt::join(words, " "))) + "\n";
  };
  const Period interval = queue.accept_interval.value_or(Period{parameters.accept_interval});
  std::string text = fmt::format(
      "QUEUE: {}\n  -- {}\n\nPARAMETERS/STATISTICS\nPRIO {}  RSV\n{:<4} {} {:>4}\n"
      "Interval for a host to accept two jobs is {} seconds\n{}",
      printable(queue.name),
      queue.description.empty() ? "No description provided." : printable(queue.description),
      kQueueHeadings, queue.priority, queue_statistics(queue, state), state.reserved,
      interval.length(parameters).count(), run_limits_text(queue));

  Names policies;
  if (!state.tables.empty()) policies.emplace_back("FAIRSHARE");
  if (queue.backfills) policies.emplace_back("BACKFILL");
  if (!policies.empty()) text += "\n" + labelled("SCHEDULING POLICIES: ", policies);
  text += labelled("FAIRSHARE_QUEUES: ", queue.fairshare_queues);
  if (queue.is_dispatched_by_queue) text += labelled("DISPATCH_ORDER: ", {"QUEUE"});
  if (!queue.shares.empty()) text += labelled("USER_SHARES: ", {write_user_shares(queue.shares)});
  for (const auto& [owner, table] : state.tables) text += share_info_text(owner, table);
  text += "\n" + labelled("USERS:", queue.users) + labelled("HOSTS: ", queue.hosts);
  if (const auto reserve = queue.resource_reserve ? queue.resource_reserve : queue.slot_reserve) {
    text += fmt::format("Maximum {} reservation time: {} seconds\n",
                        queue.resource_reserve ? "resource" : "slot",
                        reserve->length(parameters).count());
  }
  return text;
}

}  // namespace

std::int64_t run_time_of(const ShareAccountRow& row) {
  return whole_seconds(row.usage.run.seconds + row.usage.hist_seconds);
}

std::int64_t gpu_time_of(const ShareAccountRow& row) {
  return whole_seconds(row.usage.gpu_run.seconds + row.usage.gpu_hist_seconds);
}

std::string short_listing(const LsfRules& rules, std::span<const QueueState> states) {
  std::string text = fmt::format("QUEUE_NAME      PRIO {}  RSV\n", kQueueHeadings);
  for (const QueueState& state : states) {
    const QueueRules& queue = rules.queues[index(state.id)];
    text += fmt::format("{:<15} {:>4} {} {:>4}\n", printable(queue.name), queue.priority,
                        queue_statistics(queue, state), state.reserved);
  }
  return text;
}

std::string long_listing(const LsfRules& rules, std::span<const QueueState> states) {
  std::string text;
  for (const QueueState& state : states) {
    if (!text.empty()) text += fmt::format("\n{:-<79}\n\n", "");
    text += queue_block(rules.queues[index(state.id)], rules.parameters, state);
  }
  return text;
}

}  // namespace fairwarp::lsf
