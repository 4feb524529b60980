#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/text/input_error.hpp"
#include "host/workload/workload.hpp"
#include "scheduler/simulation/order_formula.hpp"

namespace fairwarp::classic {

/// `fairshare` is 0.
OrderVariables order_variables(const Workload& workload, JobId job, Instant now);

/// The option `order`: the job for which a formula is highest goes first, and of equal ones the
/// older. Before them all go the jobs that a warm start finds running.
class FormulaOrder {
 public:
  /// Throws InputError if the formula is wrong. An empty one gives all jobs the same value.
  /// `fairshare` must be given to work out one that has that variable, and outlives it.
  FormulaOrder(const Workload& workload, const std::string& formula,
               PeriodicFairshare* fairshare = nullptr);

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
  PeriodicFairshare* fairshare_;
  Formula formula_;
  std::vector<FormulaTerm> terms_;
  std::vector<double> stack_;
  std::vector<Rank> ranks_;
};

}  // namespace fairwarp::classic
