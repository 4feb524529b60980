#include "scheduler/classic/queue_order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>

#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"

namespace fairwarp::classic {
namespace {

constexpr auto kOrderVariables =
    std::to_array<std::string_view>({"wait", "limit", "nodes", "procs", "submit", "now"});

Formula order_formula(const std::string& text, const RunOption& origin) {
  try {
    return {text, kOrderVariables};
  } catch (const InputError& error) {
    throw InputError(origin, error.message());
  }
}

}  // namespace

FormulaOrder::FormulaOrder(const Workload& workload, const std::string& formula)
    : workload_(workload),
      jobs_(workload.jobs),
      origin_{"order", excerpt(formula)},
      formula_(order_formula(formula, origin_)),
      depends_on_time_(formula_.uses("wait") || formula_.uses("now")) {}

FormulaOrder::Rank FormulaOrder::rank(JobId job, Instant now) {
  if (workload_.is_running_at_start(job)) return {std::numeric_limits<double>::infinity(), job};
  const auto real = [](std::int64_t number) { return static_cast<double>(number); };
  const std::array<double, kOrderVariables.size()> values{real((now - jobs_.submit[job]).count()),
                                                          real(jobs_.time_limit[job].count()),
                                                          real(jobs_.nodes[job]),
                                                          real(jobs_.procs[job]),
                                                          real(epoch_seconds(jobs_.submit[job])),
                                                          real(epoch_seconds(now))};
  const double value = formula_.evaluate(values);
  if (!std::isfinite(value)) {
    throw InputError(
        origin_,
        fmt::format(
            "the value is not finite for job {} ({}); guard a division or a logarithm, as in "
            "log(wait + 1)",
            jobs_.number[job], formula_.last_values()));
  }
  return {value, job};
}

bool FormulaOrder::stays_behind(JobId job, JobId later) {
  const auto request_of = [&](JobId id) {
    return std::tuple(jobs_.time_limit[id].count(), jobs_.nodes[id], jobs_.procs[id]);
  };
  if (request_of(job) != request_of(later) || jobs_.submit[later] < jobs_.submit[job] ||
      workload_.is_running_at_start(later)) {
    return false;
  }
  const auto [known, is_new] = favours_age_.try_emplace(request_of(job));
  if (is_new) {
    using enum Formula::Trend;
    constexpr double kLatest = 0x1p62;
    const auto point = [](std::int64_t number) {
      return Formula::Range{static_cast<double>(number), static_cast<double>(number)};
    };
    const auto [limit, nodes, procs] = known->first;
    const std::array<Formula::Range, kOrderVariables.size()> ranges{{{0, kLatest, kRises},
                                                                     point(limit),
                                                                     point(nodes),
                                                                     point(procs),
                                                                     {0, kLatest, kFalls},
                                                                     {0, kLatest}}};
    known->second = formula_.trend(ranges) <= kRises;
  }
  return known->second;
}

void FormulaOrder::sort(std::vector<JobId>& queue, Instant now) {
  ranks_.clear();
  for (const JobId job : queue) ranks_.push_back(rank(job, now));
  if (std::ranges::is_sorted(ranks_, std::less{})) return;
  std::ranges::sort(ranks_, std::less{});
  std::ranges::transform(ranks_, queue.begin(), &Rank::job);
}

}  // namespace fairwarp::classic
