#include "apps/cli/slurm/sprio_comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
#include <tuple>

#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

/// A job that is still ageing shows how long it had waited by then.
std::optional<PassTime> pass_time_from_ages(const OpenSite& open) {
  const Multifactor& rules = open.config.multifactor;
  const auto span = static_cast<double>(rules.max_age.count());
  std::vector<PassTime> times;
  for (const CapturedPriority& shown : open.site.captured_priorities) {
    const auto job =
        std::ranges::lower_bound(open.site.jobs, shown.raw_number, {}, &CapturedJob::raw_number);
    if (job == open.site.jobs.end() || job->raw_number != shown.raw_number) continue;
    const Instant origin =
        rules.accrue_always ? job->submission.submit : job->submission.accrue.value_or(kNever);
    const double factor = shown.age_factor.value_or(shown.age / rules.weight_age);
    const double rounding = shown.age_factor ? 0.5e-7 : 0.5 / rules.weight_age;
    if (origin == kNever || factor <= 0 || factor >= 1) continue;
    times.push_back({origin + Duration{std::llround(factor * span)},
                     Duration{std::llround(rounding * span)}, "inferred from the captured ages"});
  }
  if (times.empty()) return std::nullopt;
  const auto middle = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, middle, {}, &PassTime::at);
  return *middle;
}

/// Whether Slurm takes the job's size from a trial placement.
bool is_sized_by_trial(const SprioRow& row, const Site& site) {
  const Request& request = site.requests[row.job->submission.request];
  return request.is_exclusive || request.prefers_max_nodes ||
         site.partitions[row.partition].is_exclusive;
}

}  // namespace

PassTime pass_time_of(const OpenSite& open, const SprioOptions& options) {
  if (!options.site.now.empty()) return {open.now, {}, "as given"};
  if (open.site.last_priority_pass)
    return {*open.site.last_priority_pass, {}, "the last priority pass"};
  if (open.config.multifactor.weight_age == 0) return {open.now, {}, "age has no weight"};
  return pass_time_from_ages(open).value_or(
      PassTime{open.now, open.config.calc_period,
               "the last priority pass is not known, so one period is allowed"});
}

void compare_priorities(const OpenSite& open, std::span<const SprioRow> rows, const PassTime& pass,
                        const SprioOptions& options) {
  const Site& site = open.site;
  std::map<std::tuple<std::int64_t, std::string_view, std::string_view>, const CapturedPriority*>
      captured;
  for (const CapturedPriority& row : site.captured_priorities)
    captured[{row.raw_number, row.partition, row.qos}] = &row;
  if (captured.empty()) {
    throw InputError(fmt::format(
        "{} has no priorities to compare with; `fairwarp capture` saves them in sprio.psv",
        open.files.named.string()));
  }
  const Multifactor& rules = open.config.multifactor;
  // Captured classic fairshare factors, and usage, have only so many digits.
  const double for_fairshare =
      open.config.fair_tree && site.hidden.usage.empty() ? 0 : rules.weight_fairshare * 1e-6;
  const double allowed = std::ceil(
      for_fairshare + rules.weight_age * static_cast<double>(pass.doubt.count()) /
                          static_cast<double>(std::max(rules.max_age, Duration{1}).count()));

  Table table{{"job_id", "partition", "user", "priority", "captured", "difference", "agrees",
               "differs_in"}};
  std::size_t agreeing = 0;
  std::size_t sized_by_trial = 0;
  for (const SprioRow& row : rows) {
    const auto& [job, partition, qos, factors] = row;
    const std::string& name = site.partitions[partition].name;
    auto shown = captured.find({job->raw_number, name, site.qos[qos].name});
    if (shown == captured.end()) shown = captured.find({job->raw_number, name, ""});
    Table::Row& cells = table.rows.emplace_back(
        Table::Row{job->raw_number, name, job->user, std::int64_t{factors.priority}});
    if (shown == captured.end()) {
      cells.insert(cells.end(), {Table::Cell(), Table::Cell(), "not captured", ""});
      continue;
    }
    const auto theirs = static_cast<std::int64_t>(shown->second->priority);
    const bool agrees = std::abs(static_cast<double>(factors.priority - theirs)) <= allowed;
    std::string terms;
    if (agrees) {
      ++agreeing;
    } else {
      terms = fmt::format("{}",
                          fmt::join(differing_terms(factors, rules, *shown->second, allowed), " "));
    }
    if (terms == "JOBSIZE" && is_sized_by_trial(row, site)) ++sized_by_trial;
    cells.insert(cells.end(), {theirs, factors.priority - theirs, agrees ? "yes" : "no", terms});
  }
  if (sized_by_trial > 0) {
    options.site.execution.notify(fmt::format(
        "Slurm takes the JOBSIZE of a job that is exclusive or asks for a range of nodes from a "
        "trial placement, which no output records (rows that differ in that alone: {})",
        sized_by_trial));
  }
  std::cout << render(table, options.site.format);
  const std::string verdict =
      fmt::format("{} of {} priorities agree{}, with ages at {} ({})", agreeing, rows.size(),
                  allowed > 0 ? fmt::format(" to within {}", allowed) : "",
                  open.clock.format(pass.at), pass.source);
  if (options.site.format == TableFormat::kText) {
    std::cout << '\n' << verdict << '\n';
  } else {
    options.site.execution.notify(verdict);
  }
}

}  // namespace fairwarp
