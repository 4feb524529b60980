#include "scheduler/classic/queue_order.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>

namespace fairwarp::classic {

OrderVariables order_variables(const Workload& workload, JobId job, Instant now) {
  const JobTable& jobs = workload.jobs;
  const auto real = [](std::int64_t number) { return static_cast<double>(number); };
  return {real((now - jobs.submit[job]).count()),
          real(jobs.time_limit[job].count()),
          real(jobs.nodes[job]),
          real(jobs.procs[job]),
          real(epoch_seconds(jobs.submit[job])),
          real(epoch_seconds(now)),
          0,
          workload.is_running_at_start(job) ? 1.0 : 0.0};
}

FormulaOrder::FormulaOrder(const Workload& workload, const std::string& formula)
    : workload_(workload),
      text_(formula),
      formula_(order_formula(formula)),
      terms_(formula_.terms().begin(), formula_.terms().end()) {
  if (!workload.warm_start || formula.empty()) return;
  terms_.insert(terms_.begin(), {{.variable = kRunsAtStart},
                                 FormulaTerm::constant(std::numeric_limits<double>::max())});
  terms_.push_back({Operation::kChoose});
}

FormulaOrder::FormulaOrder(const PolicyInputs& inputs)
    : FormulaOrder(inputs.workload, inputs.order_values ? "fairshare" : inputs.order) {
  fairshare_ = inputs.fairshare.get();
  given_values_ = inputs.order_values.get();
}

OrderVariables FormulaOrder::variables_of(JobId job, Instant now) const {
  OrderVariables variables = order_variables(workload_, job, now);
  if (given_values_ != nullptr) {
    variables[kFairshare] = (*given_values_)[job];
  } else if (fairshare_ != nullptr) {
    variables[kFairshare] = fairshare_->factors(now)[index(workload_.jobs.assoc[job])];
  }
  return variables;
}

InputError FormulaOrder::not_finite(JobId job, Instant now) const {
  return fairwarp::not_finite(formula_, text_, workload_.jobs.number[job], variables_of(job, now));
}

void FormulaOrder::sort(std::vector<JobId>& queue, Instant now) {
  ranks_.clear();
  std::optional<JobId> failed;
  for (const JobId job : queue) {
    ranks_.push_back({evaluate(terms_, variables_of(job, now), stack_), job});
    if (!std::isfinite(ranks_.back().value)) failed = std::min(job, failed.value_or(job));
  }
  if (failed) throw not_finite(*failed, now);
  if (std::ranges::is_sorted(ranks_, std::less{})) return;
  std::ranges::sort(ranks_, std::less{});
  std::ranges::transform(ranks_, queue.begin(), &Rank::job);
}

void GivenOrder::ask(const Events& events, const std::vector<bool>& has_started) {
  const Workload& workload = inputs_.workload;
  Column<JobId, double>& by_job = *inputs_.order_values;
  by_job.resize(workload.jobs.size());
  std::erase_if(waiting_, [&](JobId job) { return has_started[index(job)]; });
  for (const JobId job : events.submitted) {
    if (!workload.is_running_at_start(job)) waiting_.push_back(job);
  }
  if (waiting_.size() < 2) return;

  const std::span<const double> fairshares = inputs_.fairshare->factors(events.now);
  jobs_.clear();
  for (const JobId job : waiting_) {
    const AssocId assoc = workload.jobs.assoc[job];
    jobs_.push_back({workload.jobs.number[job], assoc, order_variables(workload, job, events.now)});
    jobs_.back().variables[kFairshare] = fairshares[index(assoc)];
  }
  values_.resize(jobs_.size());
  inputs_.order_function(jobs_, values_);
  for (std::size_t i = 0; i < waiting_.size(); ++i) by_job[waiting_[i]] = values_[i];
}

}  // namespace fairwarp::classic
