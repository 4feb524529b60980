#pragma once

// What Maui's views share.

#include <string>
#include <string_view>

#include "apps/cli/inputs/replay_to.hpp"
#include "scheduler/maui/policy.hpp"

namespace fairwarp::maui {

/// The policy at the moment to which a site has been replayed.
struct ReplayedPolicy {
  explicit ReplayedPolicy(const ReplayedSite& replayed);

  const ReplayedSite& replay;
  const Workload& workload = replay.workload();
  Scheduler& policy = replay.policy<Scheduler>();
  const Settings& settings = policy.rules();
  const Credentials& credentials = policy.credentials();
  Instant now = replay.now();
  Status status = policy.status(now);

  std::string label(JobId job) const;
  /// Empty for a credential that the job lacks.
  const std::string& name(const JobStatus& job, CredentialKind kind) const {
    return credentials.of(job.entry, kind).name;
  }
  const Credential& qos(const JobStatus& job) const {
    return credentials.of(job.entry, CredentialKind::kQos).scoring;
  }
  /// Of all decayed usage.
  double percent(CredentialId credential) const {
    return usage_percent(status.usage[index(credential)], status.usage[index(kSystem)]);
  }

  /// What a factor adds to its component, and a component to the priority.
  double points(const JobStatus& job, Factor factor) const;
  double points(const JobStatus& job, Component component) const;
};

/// `00:20:00`, `5:00:00`, `1:12:00:00` or `INFINITY`.
std::string clock_text(Duration time);

/// The key of a limit, such as MAXIJOB.
std::string limit_name(const Violation& violation);

}  // namespace fairwarp::maui
