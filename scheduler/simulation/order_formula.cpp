#include "scheduler/simulation/order_formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"
#include "kernels/arithmetic/usage.hpp"
#include "scheduler/slurm/config/settings.hpp"
#include "scheduler/slurm/priority/configured_tree.hpp"

namespace fairwarp {
namespace {

bool bears_on_fairshare(const Setting& setting) {
  const std::string key = lower_case(setting.key);
  const bool is_of_association = key.starts_with("account.") || key.starts_with("user.");
  return key == "prioritydecayhalflife" || key == "prioritycalcperiod" ||
         (is_of_association && (key.ends_with("share") || key.ends_with(".shares")));
}

}  // namespace

Formula order_formula(std::string_view text) {
  try {
    return {text.empty() ? "0" : text, kOrderNames};
  } catch (const InputError& error) {
    throw InputError(RunOption{"order", excerpt(text)}, error.message());
  }
}

OrderFunction order_function(std::string text) {
  Formula formula = order_formula(text);
  return [formula = std::move(formula), text = std::move(text)](std::span<const JobToOrder> jobs,
                                                                std::span<double> values) mutable {
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      values[i] = formula.evaluate(jobs[i].variables);
      if (!std::isfinite(values[i]))
        throw not_finite(formula, text, jobs[i].number, jobs[i].variables);
    }
  };
}

bool uses_fairshare(std::span<const FormulaTerm> terms) {
  return std::ranges::count(terms, kFairshare, &FormulaTerm::variable) > 0;
}

InputError not_finite(const Formula& formula, std::string_view text, std::int64_t job_number,
                      const OrderVariables& variables) {
  return {RunOption{"order", excerpt(text)},
          fmt::format("the value is not finite for job {} ({}); guard a division or a logarithm, "
                      "as in log(wait + 1)",
                      job_number, formula.describe(variables))};
}

std::uint32_t priority_of_value(double value) {
  if (std::isnan(value)) return 1;
  // Adding 0 makes the two zeros one. Even the most negative float gives bits above 1.
  constexpr double kLargest = std::numeric_limits<float>::max();
  const auto bits = std::bit_cast<std::uint32_t>(
      static_cast<float>(std::clamp(value, -kLargest, kLargest)) + 0.0F);
  return bits >> 31 != 0 ? ~bits : bits | 1U << 31;
}

FairshareRules fairshare_rules(const Site& site, std::string_view version,
                               std::span<const Setting> overrides) {
  const slurm::Release release =
      slurm::release_of(slurm::version_to_follow(version, site, say_nothing));
  Site changed = site;
  slurm::Config config = slurm::configure(changed, release, {}, say_nothing);
  for (std::size_t i = 0; i < overrides.size(); ++i) {
    const Setting& setting = overrides[i];
    if (!bears_on_fairshare(setting)) {
      throw InputError(set_option(setting.key) +
                           ": under this policy an order has only PriorityDecayHalfLife, "
                           "PriorityCalcPeriod, and the Fairshare of an account or a user",
                       setting);
    }
    config = slurm::configure(changed, release, overrides.first(i + 1), say_nothing);
    if (changed.associations.size() > site.associations.size()) {
      throw InputError(set_option(setting.key) + ": the workload has no such account or user",
                       setting);
    }
  }
  return {slurm::configured_tree(config, changed.associations), config.calc_period,
          decay_factor(config.decay_half_life, config.calc_period)};
}

}  // namespace fairwarp
