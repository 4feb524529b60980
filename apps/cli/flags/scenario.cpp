#include "apps/cli/flags/scenario.hpp"

#include "apps/cli/flags/common.hpp"
#include "scheduler/simulation/policies.hpp"

namespace fairwarp {

void add_scenario_flags(CLI::App& command, ScenarioOptions& options) {
  const auto add = [&](const std::string& key, const std::string& type, const std::string& help) {
    return command.add_option("--" + key, help)
        ->type_name(type)
        ->check(not_empty)
        ->each([&options, key](const std::string& text) { options.flags.push_back({key, text}); });
  };
  add("policy", "NAME", "The scheduler's rules [the site's, else slurm]")
      ->transform(one_of(policy_kinds()));
  add_setting_flags(command, options.slurm_version, options.settings);
  add("order", "EXPR", "Order the queue by a formula, highest first: '(wait + limit) / limit'");
  add("rewrite", "RULE", "Change the jobs that match: 'time_limit<=4h: qos=short'; repeatable")
      ->take_all();
  add("load", "X", "Jobs arrive X times as fast [1]");
  add("estimates", "exact", "Set every time limit to the job's run time [requested]");
  add("from", "TIME", "Start warm at this moment: epoch seconds or ISO 8601");
  add("failures", "MTBF,REPAIR", "Each node fails at random, and is then down: 365d,4h");
  add("jitter", "TIME", "Move arrivals by up to so long, at random: 5m");
  add("seed", "N", "The seed of --jitter and --failures [1]");
  command.add_option("--scenario", "A file of settings and rewrites, one a line; repeatable")
      ->type_name("FILE")
      ->check(not_empty)
      ->take_all()
      ->each([&options](const std::string& file) { options.files.emplace_back(file); });
}

}  // namespace fairwarp
