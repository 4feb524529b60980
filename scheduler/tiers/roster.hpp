#pragma once

#include <map>
#include <string>
#include <vector>

#include "scheduler/simulation/policy.hpp"
#include "scheduler/tiers/standings.hpp"

namespace fairwarp::tiers {

/// What the rules say of a workload's users and jobs. In a run, users are only added.
class Roster {
 public:
  struct User {
    std::string name;
    std::string role;
    Allowance allowance;
  };

  /// The site's rules, or else the defaults, and then the settings. Throws InputError for a bad
  /// setting.
  explicit Roster(const PolicyInputs& inputs);

  /// Takes in the associations that the site has gained since the last call.
  void list_users();

  const TierRules& rules() const { return rules_; }
  const Column<UserId, User>& users() const { return users_; }
  UserId owner(JobId job) const { return user_of_[workload_.jobs.assoc[job]]; }

  bool has_precedence(JobId job) const;
  /// The limit that it was submitted with, even if a warm start has cut that.
  Duration requested_time(JobId job) const;
  bool is_short(JobId job) const { return requested_time(job) <= rules_.protection; }
  /// As the workload says, or else by lot.
  bool is_resumable(JobId job) const;
  /// By lot, for the run that is stopped then.
  bool save_fails(JobId job, Instant stopped) const;

 private:
  void apply(const std::vector<Setting>& settings);
  void note_idle_settings(const PolicyInputs& inputs) const;
  /// It goes by the job's number, so that a job draws the same in every scenario.
  bool draws(double share, JobId job, std::uint64_t occasion) const;

  const Workload& workload_;
  TierRules rules_;
  Column<UserId, User> users_;
  Column<AssocId, UserId> user_of_;
  std::map<std::string, UserId> by_name_;
};

}  // namespace fairwarp::tiers
