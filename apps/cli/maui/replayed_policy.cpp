#include "apps/cli/maui/replayed_policy.hpp"

#include <fmt/format.h>

#include <chrono>

#include "apps/cli/output/jobs_csv.hpp"
#include "scheduler/maui/config/names.hpp"

namespace fairwarp::maui {

ReplayedPolicy::ReplayedPolicy(const ReplayedSite& replayed) : replay(replayed) {}

std::string ReplayedPolicy::label(JobId job) const {
  return job_label(workload.jobs, job);
}

double ReplayedPolicy::points(const JobStatus& job, Factor factor) const {
  const std::size_t i = index(factor);
  // Adding 0 keeps a minus sign off a zero.
  return settings.priority.factors[i].of(job.values.values[i], added_weight(i, qos(job))) + 0.0;
}

double ReplayedPolicy::points(const JobStatus& job, Component component) const {
  return component_points(settings.priority, index(component), job.values, qos(job)) + 0.0;
}

std::string clock_text(Duration time) {
  if (time >= std::chrono::days{1000}) return "INFINITY";
  const std::int64_t hours = time.count() / 3600;
  const std::string rest = fmt::format("{:02}:{:02}", time.count() / 60 % 60, time.count() % 60);
  if (hours >= 24) return fmt::format("{}:{:02}:{}", hours / 24, hours % 24, rest);
  return hours > 0 ? fmt::format("{}:{}", hours, rest) : "00:" + rest;
}

std::string limit_name(const Violation& violation) {
  return fmt::format("MAX{}{}", violation.pool == Pool::kIdle ? "I" : "",
                     kLimitNames[index(violation.limit)]);
}

}  // namespace fairwarp::maui
