#include "apps/cli/flags/scenario.hpp"

#include "apps/cli/flags/common.hpp"
#include "scheduler/simulation/policies.hpp"

namespace fairwarp {
namespace {

/// A flag that gives the line of a scenario with its own name.
CLI::Option* add_line_flag(CLI::App& command, ScenarioOptions& options, const std::string& key,
                           const std::string& type, const std::string& help) {
  CLI::Option* const flag =
      command.add_option("--" + key, adds_up(key) ? help + "; repeatable" : help)
          ->type_name(type)
          ->check(not_empty)
          ->each(
              [&options, key](const std::string& text) { options.flags.push_back({key, text}); });
  return adds_up(key) ? flag->take_all() : flag;
}

}  // namespace

void add_policy_flags(CLI::App& command, ScenarioOptions& options) {
  add_line_flag(command, options, "policy", "NAME",
                "The scheduler's rules [the site's, else slurm]")
      ->transform(one_of(policy_kinds()));
  add_setting_flags(command, options.slurm_version, options.settings);
  add_line_flag(command, options, "order", "EXPR",
                "Order the queue by a formula, highest first: '(wait + limit) / limit'");
}

void add_scenario_flags(CLI::App& command, ScenarioOptions& options) {
  const auto add = [&](const std::string& key, const std::string& type, const std::string& help) {
    add_line_flag(command, options, key, type, help);
  };
  add_policy_flags(command, options);
  add("rewrite", "RULE", "Change the jobs that match: 'time_limit<=4h: qos=short'");
  add("load", "X", "Jobs arrive X times as fast [1]");
  add("estimates", "exact", "Set every time limit to the job's run time [requested]");
  add("from", "TIME", "Start warm at this moment: epoch seconds or ISO 8601");
  add("until", "TIME", "Leave out the jobs that are submitted from this moment on");
  add("failures", "MTBF,REPAIR", "Each node fails at random, and is then down: 365d,4h");
  add("jitter", "TIME", "Move arrivals by up to so long, at random: 5m");
  add("seed", "N", "The seed of --jitter and --failures [1]");
  add("add-nodes", "NODE:COUNT", "Add so many nodes like NODE: gpu01:8");
  add("remove-nodes", "HOSTLIST", "Take these nodes away");
  add("outage", "HOSTLIST@FROM+LENGTH",
      "Drain nodes, and have them down: c[01-20]@2026-03-02T08:00+7d");
  add("power", "RULE", "The watts of nodes: 'gpu: idle=300, busy=700, gpu_idle=50, gpu_busy=400'");
  add("power-cap", "POWER",
      "Keep so many nodes switched off that the rest cannot draw more: 250kW");
  add("resume-time", "TIME", "How long a node takes to wake, under SuspendTime [ResumeTimeout]");
  add("price", "X|FILE", "The price of a kWh, or a table with the columns time and price");
  add("carbon", "X|FILE", "Grams of CO2 for a kWh, or a table with the columns time and carbon");
  add("group", "CONDITIONS", "Give these jobs figures of their own: 'time_limit<=1h'");
  command.add_option("--scenario", "A file of settings and rewrites, one a line; repeatable")
      ->type_name("FILE")
      ->check(not_empty)
      ->take_all()
      ->each([&options](const std::string& file) { options.files.emplace_back(file); });
}

}  // namespace fairwarp
