#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "apps/cli/maui/replayed_policy.hpp"
#include "apps/cli/maui/views.hpp"
#include "host/text/words.hpp"
#include "scheduler/maui/config/names.hpp"

namespace fairwarp::maui {
namespace {

constexpr std::array<std::string_view, kComponents> kComponentHeadings{"Serv", "Targ", "Cred",
                                                                       "FS",   "Res",  "Usage"};
// clang-format off
constexpr std::array<std::string_view, kFactors> kFactorHeadings{
    "QTime", "XFctr", "Bypas", "SPVio",
    "XFctr", "QTime",
    "User", "Group", "Accnt", "QOS", "Class",
    "User", "Group", "Accnt", "QOS", "Class",
    "Node", "Proc", "Mem", "Swap", "Disk", "WTime", "PS", "PE", "UProc", "UJob",
    "ExecT"};
// clang-format on

/// The jobs that have a priority, the highest first.
std::vector<JobStatus> prioritised_jobs(const Status& status) {
  std::vector<JobStatus> jobs = status.idle;
  for (const JobStatus& job : status.blocked) {
    if (job.standing < Standing::kDeferred) jobs.push_back(job);
  }
  std::ranges::sort(jobs, {},
                    [](const JobStatus& job) { return std::pair(-job.priority, job.job); });
  return jobs;
}

class PriorityLayout {
 public:
  PriorityLayout(const ReplayedPolicy& replayed_policy, std::vector<JobStatus> jobs)
      : scene_(replayed_policy), jobs_(std::move(jobs)) {
    using enum Component;
    for (const Component component : {kCredential, kFairshare, kService, kTarget, kResource}) {
      Group group{component};
      for (std::size_t i = first_factor(index(component)); i < first_factor(index(component) + 1);
           ++i) {
        const auto adds = [&](const JobStatus& job) {
          return added_weight(i, replayed_policy.qos(job)) != 0;
        };
        if (replayed_policy.settings.weighs(id_at<Factor>(i)) || std::ranges::any_of(jobs_, adds)) {
          group.factors.push_back(id_at<Factor>(i));
        }
      }
      if (!group.factors.empty()) groups_.push_back(std::move(group));
    }
  }

  std::string text() const {
    const PriorityRules& rules = scene_.settings.priority;
    std::string text = "diagnosing job priority information (partition: ALL)\n\n";
    text += line(
        fmt::format("{:<20} {:>10}*", "Job", "PRIORITY"),
        [](Component which) { return kComponentHeadings[index(which)]; },
        [](Component, Factor which) { return kFactorHeadings[index(which)]; });
    text += line(
        fmt::format("{:>20} {:>10} ", "Weights", "--------"),
        [&](Component which) { return std::llround(rules.components[index(which)].weight); },
        [&](Component, Factor which) { return std::llround(rules.factors[index(which)].weight); });
    text += '\n';
    for (const JobStatus& job : jobs_) text += job_line(job);
    return text + '\n' + total_line() + "\n* indicates system prio set on job\n";
  }

 private:
  /// A component, and those of its factors that have a weight.
  struct Group {
    Component component;
    std::vector<Factor> factors;
  };

  template <class OfComponent, class OfFactor>
  std::string line(std::string text, OfComponent of_component, OfFactor of_factor) const {
    text += ' ';
    for (const Group& group : groups_) {
      std::vector<std::string> parts;
      parts.reserve(group.factors.size());
      for (const Factor factor : group.factors) {
        parts.push_back(fmt::format("{:>5}", of_factor(group.component, factor)));
      }
      text += fmt::format(" {:>5}({})", of_component(group.component), fmt::join(parts, ":"));
    }
    return text + '\n';
  }

  static std::string percentage(double part, double whole) {
    return fmt::format("{:.1f}", usage_percent(std::abs(part), whole));
  }

  double weight_of_all(const JobStatus& job) const {
    double sum = 0;
    for (const Group& group : groups_) sum += std::abs(scene_.points(job, group.component));
    return sum;
  }

  std::string job_line(const JobStatus& job) const {
    const auto value = [&](Component component, Factor factor) {
      const double shown = component == Component::kCredential
                               ? std::abs(job.values.values[index(factor)])
                               : scene_.points(job, factor);
      return fmt::format("{:.1f}", shown).substr(0, 5);
    };
    return line(
        fmt::format("{:<20} {:>10.0f}{}", scene_.label(job.job), std::nearbyint(job.points) + 0.0,
                    job.entry.system_priority > 0 ? '*' : ' '),
        [&](Component which) { return percentage(scene_.points(job, which), weight_of_all(job)); },
        value);
  }

  std::string total_line() const {
    const auto sum_of = [&](auto points) {
      double sum = 0;
      for (const JobStatus& job : jobs_) sum += std::abs(points(job));
      return sum;
    };
    const double whole = sum_of([&](const JobStatus& job) { return weight_of_all(job); });
    const auto part = [&](auto which) {
      return sum_of([&](const JobStatus& job) { return scene_.points(job, which); });
    };
    return line(
        fmt::format("{:<20} {:>10} ", "Percent Contribution", "--------"),
        [&](Component which) { return percentage(part(which), whole); },
        [&](Component component, Factor which) {
          return percentage(
              scene_.settings.priority.components[index(component)].weight * part(which), whole);
        });
  }

  const ReplayedPolicy& scene_;
  std::vector<JobStatus> jobs_;
  std::vector<Group> groups_;
};

/// Each component's points, and each factor's value before its cap and weight.
Table priority_table(const ReplayedPolicy& replayed_policy, const std::vector<JobStatus>& jobs) {
  Table table{{"job_id", "user", "priority", "points"}};
  for (const auto name : kComponentNames) table.columns.push_back(lower_case(name) + "_points");
  for (const auto name : kFactorNames) table.columns.push_back(lower_case(name) + "_value");
  for (const JobStatus& job : jobs) {
    Table::Row& row = table.rows.emplace_back(
        Table::Row{replayed_policy.label(job.job), replayed_policy.name(job, CredentialKind::kUser),
                   job.priority, job.points});
    for (std::size_t i = 0; i < kComponents; ++i) {
      row.emplace_back(replayed_policy.points(job, id_at<Component>(i)));
    }
    row.insert(row.end(), job.values.values.begin(), job.values.values.end());
  }
  return table;
}

}  // namespace

void run_diagnose_priority(const SiteOptions& options) {
  ReplayedSite replay(options, "maui");
  replay.run_to_moment();
  const ReplayedPolicy replayed_policy(replay);
  std::vector<JobStatus> jobs = prioritised_jobs(replayed_policy.status);
  std::cout << (options.format == TableFormat::kText
                    ? PriorityLayout(replayed_policy, std::move(jobs)).text()
                    : render(priority_table(replayed_policy, jobs), options.format));
}

}  // namespace fairwarp::maui
