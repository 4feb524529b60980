#include "scheduler/tiers/roster.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/settings/key_table.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"
#include "kernels/core/random.hpp"

namespace fairwarp::tiers {

Roster::Roster(const PolicyInputs& inputs) : workload_(inputs.workload) {
  if (const auto* const own = workload_.site.rules<TierRules>()) rules_ = *own;
  apply(inputs.settings);
  list_users();
  if (workload_.jobs.size() > 0) note_idle_settings(inputs);
}

void Roster::apply(const std::vector<Setting>& settings) {
  apply_each(settings, [&](const Setting& setting) { rules_.set(setting.key, setting.value); });
  // A role may be defined after it is given to someone.
  apply_each(settings, [&](const Setting& setting) {
    const std::string role = role_named_by(setting.key, setting.value);
    if (!role.empty()) rules_.check_role(role);
  });
}

void Roster::list_users() {
  const AssociationTree& tree = workload_.site.associations;
  while (user_of_.size() < tree.size()) {
    const std::string& name = tree.name(user_of_.next_id());
    const auto [known, is_new] = by_name_.try_emplace(name, users_.next_id());
    if (is_new) users_.push_back({name, rules_.role_of(name), rules_.allowance_of(name)});
    user_of_.push_back(known->second);
  }
}

void Roster::note_idle_settings(const PolicyInputs& inputs) const {
  const Notify& notify = inputs.execution.notify;
  for (const Setting& setting : inputs.settings) {
    const std::string key = lower_case(setting.key);
    const auto applies_to = [&](const User& user) {
      return (key + '.').starts_with("users." + lower_case(user.name) + '.') ||
             key.starts_with("roles." + user.role + '.');
    };
    if (key.find('.') != std::string::npos && std::ranges::none_of(users_, applies_to)) {
      notify(fmt::format("{} applies to no user of the workload", excerpt(setting.key)));
    }
  }
  const auto says = [](const SharedDetails& job) { return job->is_resumable.has_value(); };
  if (rules_.resumable_share == 0 && std::ranges::none_of(workload_.jobs.all_details, says)) {
    notify(
        "the workload has no Resumable column, so no job is resumable and none is preempted; try " +
        set_option("resumable_share=0.5"));
  }
}

bool Roster::has_precedence(JobId job) const {
  return rules_.admin_precedence && users_[owner(job)].role == kAdministrator;
}

Duration Roster::requested_time(JobId job) const {
  const Duration limit = workload_.jobs.time_limit[job];
  const Instant begin = workload_.warm_start.value_or(Instant{});
  return limit < kUnlimitedTime && workload_.is_running_at_start(job)
             ? limit + (begin - workload_.jobs.recorded_start[job])
             : limit;
}

bool Roster::is_resumable(JobId job) const {
  const std::optional<bool> said = workload_.jobs.details_of(job).is_resumable;
  return said ? *said : draws(rules_.resumable_share, job, 0);
}

bool Roster::save_fails(JobId job, Instant stopped) const {
  return draws(rules_.save_failure_share, job, static_cast<std::uint64_t>(epoch_seconds(stopped)));
}

bool Roster::draws(double share, JobId job, std::uint64_t occasion) const {
  // An array's tasks run the same program, so they share the first draw.
  const std::uint64_t task = occasion == 0 ? 0 : workload_.jobs.task[job];
  std::uint64_t state = rules_.share_seed;
  for (const std::uint64_t part :
       {static_cast<std::uint64_t>(workload_.jobs.number[job]), task, occasion}) {
    state = Random(state).bits() ^ part;
  }
  return Random(state).chance(share);
}

}  // namespace fairwarp::tiers
