#include "scheduler/classic/queue_order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>

#include "host/text/lines/line_reader.hpp"

namespace fairwarp::classic {
namespace {

constexpr auto kOrderNames =
    std::to_array<std::string_view>({"wait", "limit", "nodes", "procs", "submit", "now"});

Formula order_formula(const std::string& text, const RunOption& origin) {
  try {
    return {text.empty() ? "0" : text, kOrderNames};
  } catch (const InputError& error) {
    throw InputError(origin, error.message());
  }
}

}  // namespace

OrderVariables order_variables(const Workload& workload, JobId job, Instant now) {
  const JobTable& jobs = workload.jobs;
  const auto real = [](std::int64_t number) { return static_cast<double>(number); };
  return {real((now - jobs.submit[job]).count()),
          real(jobs.time_limit[job].count()),
          real(jobs.nodes[job]),
          real(jobs.procs[job]),
          real(epoch_seconds(jobs.submit[job])),
          real(epoch_seconds(now)),
          workload.is_running_at_start(job) ? 1.0 : 0.0};
}

FormulaOrder::FormulaOrder(const Workload& workload, const std::string& formula)
    : workload_(workload),
      origin_{"order", excerpt(formula)},
      formula_(order_formula(formula, origin_)),
      terms_(formula_.terms().begin(), formula_.terms().end()) {
  if (!workload.warm_start || formula.empty()) return;
  terms_.insert(terms_.begin(), {{.variable = kRunsAtStart},
                                 FormulaTerm::constant(std::numeric_limits<double>::max())});
  terms_.push_back({Operation::kChoose});
}

double FormulaOrder::value_of(JobId job, Instant now) {
  return evaluate(terms_, order_variables(workload_, job, now), stack_);
}

InputError FormulaOrder::not_finite(JobId job, Instant now) const {
  return {origin_,
          fmt::format("the value is not finite for job {} ({}); guard a division or a logarithm, "
                      "as in log(wait + 1)",
                      workload_.jobs.number[job],
                      formula_.describe(order_variables(workload_, job, now)))};
}

void FormulaOrder::sort(std::vector<JobId>& queue, Instant now) {
  ranks_.clear();
  std::optional<JobId> failed;
  for (const JobId job : queue) {
    ranks_.push_back({value_of(job, now), job});
    if (!std::isfinite(ranks_.back().value)) failed = std::min(job, failed.value_or(job));
  }
  if (failed) throw not_finite(*failed, now);
  if (std::ranges::is_sorted(ranks_, std::less{})) return;
  std::ranges::sort(ranks_, std::less{});
  std::ranges::transform(ranks_, queue.begin(), &Rank::job);
}

}  // namespace fairwarp::classic
