#include "scheduler/slurm/config/setting_flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"

namespace fairwarp::slurm {
namespace {

struct ScoreFlag {
  std::string_view name;
  bool Multifactor::* member;
  bool value;
};

constexpr std::array kScoreFlags{
    ScoreFlag{"ACCRUE_ALWAYS", &Multifactor::accrue_always, true},
    ScoreFlag{"CALCULATE_RUNNING", &Multifactor::calculate_running, true},
    ScoreFlag{"INCR_ONLY", &Multifactor::increase_only, true},
    ScoreFlag{"SMALL_RELATIVE_TO_TIME", &Multifactor::small_relative_to_time, true},
    ScoreFlag{"NO_NORMAL_ASSOC", &Multifactor::normalize_assoc, false},
    ScoreFlag{"NO_NORMAL_PART", &Multifactor::normalize_partition, false},
    ScoreFlag{"NO_NORMAL_QOS", &Multifactor::normalize_qos, false},
    ScoreFlag{"NO_NORMAL_TRES", &Multifactor::normalize_tres, false},
};

constexpr std::array<std::string_view, 6> kOtherFlags{
    "NO_NORMAL_ALL", "NO_FAIR_TREE", "DEPTH_OBLIVIOUS", "FAIR_TREE", "MAX_TRES", "MAX_TRES_GRES"};

constexpr std::array<std::string_view, 3> kCpuUnits{"CR_CPU", "CR_Core", "CR_Socket"};

struct SelectFlag {
  std::string_view name;
  bool Config::* member;
};

constexpr std::array kSelectFlags{
    SelectFlag{"CR_LLN", &Config::least_loaded_first},
    SelectFlag{"CR_ONE_TASK_PER_CORE", &Config::one_task_per_core},
    SelectFlag{"CR_CORE_DEFAULT_DIST_BLOCK", &Config::cores_in_blocks},
    SelectFlag{"ENFORCE_BINDING_GRES", &Config::enforces_binding},
    SelectFlag{"MULTIPLE_SHARING_GRES_PJ", &Config::spreads_shares},
};

/// These lay out the tasks of a step, or name what Slurm does anyway.
constexpr std::array<std::string_view, 3> kIdleSelectFlags{"CR_Pack_Nodes", "CR_Memory", "NONE"};

}  // namespace

void read_priority_flags(Config& config, std::string_view text) {
  std::vector<std::string_view> known(kOtherFlags.begin(), kOtherFlags.end());
  for (const ScoreFlag& flag : kScoreFlags) known.push_back(flag.name);
  const std::vector<std::string_view> given = read_list(text);
  for (const std::string_view flag : given) {
    if (const std::string_view nearest = nearest_word(flag, known); !same_word(flag, nearest)) {
      throw InputError(fmt::format("there is no flag {}; the nearest is {}", flag, nearest));
    }
  }

  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(given, [&](std::string_view flag) { return same_word(flag, name); });
  };
  for (const ScoreFlag& flag : kScoreFlags) {
    const bool is_set = has(flag.name) || (!flag.value && has("NO_NORMAL_ALL"));
    config.multifactor.*flag.member = is_set == flag.value;
  }
  config.depth_oblivious = has("DEPTH_OBLIVIOUS");
  config.fair_tree = !config.depth_oblivious && !has("NO_FAIR_TREE");
  config.billing_mode = has("MAX_TRES") ? BillingMode::kMaxTres : BillingMode::kSum;
  if (has("MAX_TRES_GRES")) config.billing_mode = BillingMode::kMaxTresGres;
}

std::string write_priority_flags(const Config& config) {
  std::vector<std::string_view> flags;
  for (const ScoreFlag& flag : kScoreFlags) {
    if (config.multifactor.*flag.member == flag.value) flags.push_back(flag.name);
  }
  if (!config.fair_tree) {
    flags.emplace_back(config.depth_oblivious ? "DEPTH_OBLIVIOUS" : "NO_FAIR_TREE");
  }
  if (config.billing_mode == BillingMode::kMaxTres) flags.emplace_back("MAX_TRES");
  if (config.billing_mode == BillingMode::kMaxTresGres) flags.emplace_back("MAX_TRES_GRES");
  return fmt::format("{}", fmt::join(flags, ","));
}

void read_enforcement(Config& config, std::string_view text) {
  config.enforce_limits = config.enforce_safe = config.enforce_qos = false;
  for (const std::string_view word : read_list(text)) {
    // Older files have 1 for associations and 2 for limits.
    read_choice(word, {"associations", "limits", "safe", "qos", "wckeys", "nojobs", "nosteps",
                       "all", "none", "0", "1", "2"});
    const bool is_all = same_word(word, "all");
    config.enforce_safe |= is_all || same_word(word, "safe");
    config.enforce_limits |= config.enforce_safe || same_word(word, "limits") || word == "2";
    config.enforce_qos |= is_all || same_word(word, "qos");
  }
}

std::string write_enforcement(const Config& config) {
  std::vector<std::string_view> words;
  if (config.enforce_limits) words.emplace_back(config.enforce_safe ? "safe" : "limits");
  if (config.enforce_qos) words.emplace_back("qos");
  return words.empty() ? "none" : fmt::format("{}", fmt::join(words, ","));
}

void read_select_flags(Config& config, std::string_view text, ConfigReading& reading) {
  for (const SelectFlag& flag : kSelectFlags) config.*flag.member = false;
  for (const std::string_view flag : read_list(text)) {
    constexpr std::string_view kWithMemory = "_memory";
    const bool has_memory = lower_case(flag).ends_with(kWithMemory);
    const std::string_view stem =
        flag.substr(0, flag.size() - (has_memory ? kWithMemory.size() : 0));
    const auto* const unit = std::ranges::find_if(
        kCpuUnits, [&](std::string_view name) { return same_word(name, stem); });
    const auto* const known = std::ranges::find_if(
        kSelectFlags, [&](const SelectFlag& each) { return same_word(each.name, flag); });
    if (unit != kCpuUnits.end()) {
      config.cpu_unit = static_cast<CpuUnit>(unit - kCpuUnits.begin());
      config.consumes_memory = has_memory;
    } else if (known != kSelectFlags.end()) {
      config.*known->member = true;
    } else if (!same_word(flag, nearest_word(flag, kIdleSelectFlags))) {
      reading.unmodelled.emplace(flag);
    }
  }
}

std::string write_select_flags(const Config& config) {
  std::string text = fmt::format("{}{}", kCpuUnits[static_cast<std::size_t>(config.cpu_unit)],
                                 config.consumes_memory ? "_Memory" : "");
  for (const SelectFlag& flag : kSelectFlags) {
    if (config.*flag.member) text.append(",").append(flag.name);
  }
  return text;
}

}  // namespace fairwarp::slurm
