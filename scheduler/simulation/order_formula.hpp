#pragma once

// The option `order`, as every policy that takes it reads it.

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "host/settings/setting.hpp"
#include "host/site/site.hpp"
#include "host/text/input_error.hpp"
#include "kernels/periodic_fairshare.hpp"
#include "scheduler/simulation/formula.hpp"

namespace fairwarp {

/// What an order knows of a job. Users' formulas have all but the last.
enum OrderVariable : std::uint32_t {
  kWait,
  kLimit,
  kNodes,
  kProcs,
  kSubmit,
  kNow,
  kFairshare,
  kRunsAtStart
};
inline constexpr auto kOrderNames = std::to_array<std::string_view>(
    {"wait", "limit", "nodes", "procs", "submit", "now", "fairshare"});
using OrderVariables = std::array<double, kRunsAtStart + 1>;

/// A waiting job as an order sees it.
struct JobToOrder {
  std::int64_t number = 0;
  AssocId assoc{};
  OrderVariables variables{};
};

/// An order that a program computes. It fills in a finite value for each of some waiting jobs.
using OrderFunction = std::function<void(std::span<const JobToOrder>, std::span<double> values)>;

/// Throws InputError if the text is wrong. An empty one gives all jobs the same value.
Formula order_formula(std::string_view text);

/// Throws InputError if the text is wrong, and so does the result for a value that is not finite.
OrderFunction order_function(std::string text);

bool uses_fairshare(std::span<const FormulaTerm> terms);

/// For a job at which the formula has a value that is not finite.
InputError not_finite(const Formula& formula, std::string_view text, std::int64_t job_number,
                      const OrderVariables& variables);

/// A priority of Slurm's that keeps the order of values: their bits as a 32-bit float. It is 1 for
/// no number, and otherwise more.
std::uint32_t priority_of_value(double value);

/// For a policy that only counts nodes, by the site's settings for this release of Slurm. Throws
/// InputError for one of `overrides` that has no bearing on them.
FairshareRules fairshare_rules(const Site& site, std::string_view version,
                               std::span<const Setting> overrides);

}  // namespace fairwarp
