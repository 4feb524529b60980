#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "host/text/input_error.hpp"
#include "host/workload/workload.hpp"
#include "scheduler/simulation/order_formula.hpp"
#include "scheduler/simulation/policy.hpp"

namespace fairwarp::classic {

/// `fairshare` is 0.
OrderVariables order_variables(const Workload& workload, JobId job, Instant now);

/// The option `order`: the job for which a formula is highest goes first, and of equal ones the
/// older. Before them all go the jobs that a warm start finds running.
class FormulaOrder {
 public:
  /// Throws InputError if the formula is wrong. An empty one gives all jobs the same value.
  /// One that has the variable `fairshare` can only be asked for its terms.
  FormulaOrder(const Workload& workload, const std::string& formula);
  /// A caller's function is the formula `fairshare`, with the function's values in that variable.
  explicit FormulaOrder(const PolicyInputs& inputs);

  /// With the part that puts running jobs first.
  std::span<const FormulaTerm> terms() const { return terms_; }

  /// Throws not_finite() for the oldest job whose value is not finite.
  void sort(std::vector<JobId>& queue, Instant now);
  InputError not_finite(JobId job, Instant now) const;

 private:
  /// The lesser goes first.
  struct Rank {
    double value;
    JobId job;

    bool operator<(const Rank& other) const {
      return value != other.value ? value > other.value : job < other.job;
    }
  };

  OrderVariables variables_of(JobId job, Instant now) const;

  const Workload& workload_;
  std::string text_;
  PeriodicFairshare* fairshare_ = nullptr;
  const Column<JobId, double>* given_values_ = nullptr;
  Formula formula_;
  std::vector<FormulaTerm> terms_;
  std::vector<double> stack_;
  std::vector<Rank> ranks_;
};

/// Keeps PolicyInputs::order_values up to date.
class GivenOrder {
 public:
  explicit GivenOrder(PolicyInputs inputs) : inputs_(std::move(inputs)) {}

  /// Calls the function, if several jobs wait once this second's have arrived.
  void ask(const Events& events, const std::vector<bool>& has_started);

 private:
  PolicyInputs inputs_;
  std::vector<JobId> waiting_;
  std::vector<JobToOrder> jobs_;
  std::vector<double> values_;
};

}  // namespace fairwarp::classic
