#include "host/formats/slurm/accounting/accounting_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "host/formats/slurm/accounting/limit_keys.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/values/slurm_time.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::string_view kSharesKeys = "Fairshare Share Shares";
constexpr std::string_view kQosListKeys = "QOS QOS+ QOS- QosLevel QosLevel+ QosLevel-";
constexpr std::string_view kDefaultQosKeys = "DefaultQOS DefQOS";
constexpr std::string_view kDefaultAccountKeys = "DefaultAccount DefAcct";
/// These cannot change a schedule.
constexpr std::string_view kDescriptiveKeys =
    "AdminLevel Classification Comment Coordinator DefaultWCKey Description Flags Organization "
    "WCKeys";
constexpr std::string_view kUnmodelledAssociationKeys = "Parent RawUsage";

/// Changes a list as `Key=a,b`, `Key+=a`, `Key-=a` or `Key=+a,-b` says. It comes out sorted.
template <class Item, class Read>
void edit_list(std::vector<Item>& list, std::string_view key, std::string_view value, Read read) {
  const auto is_sign = [](char letter) { return letter == '+' || letter == '-'; };
  if (!is_sign(key.back()) && (value.empty() || value == "-1" || !is_sign(value.front()))) {
    list.clear();
  }
  for (std::string_view name : read_list(value == "-1" ? "" : value)) {
    const char sign = is_sign(name.front()) ? name.front() : key.back();
    name.remove_prefix(is_sign(name.front()) ? 1 : 0);
    if (name.empty()) throw InputError("expected a name after the sign");
    const Item item = read(name);
    std::erase(list, item);
    if (sign != '-') list.push_back(item);
  }
  std::ranges::sort(list);
}

bool asks_for_default(std::string_view value) {
  return value.empty() || value == "-1";
}

struct QosFlag {
  std::string_view name;
  /// Null for those that are not kept.
  bool Qos::* member = nullptr;
  bool modelled = true;
};

constexpr auto kQosFlags = std::to_array<QosFlag>({
    {"DenyOnLimit", &Qos::deny_on_limit},
    {"NoDecay", &Qos::no_decay},
    {"NoReserve", &Qos::no_reserve},
    {"OverPartQOS", &Qos::over_partition_qos},
    {"PartitionMaxNodes", &Qos::lifts_max_nodes},
    {"PartitionMinNodes", &Qos::lifts_min_nodes},
    {"PartitionTimeLimit", &Qos::lifts_max_time},
    {"RequiresReservation", &Qos::requires_reservation},
    {"EnforceUsageThreshold"},  // It does nothing without UsageThreshold.
    {"None"},
    {"PartQOS"},
    {"Relative", nullptr, false},
    {"RelativeSet", nullptr, false},
    {"UsageFactorSafe", nullptr, false},
});

bool set_qos_flags(Qos& qos, std::string_view key, std::string_view value) {
  std::vector<const QosFlag*> flags;
  for (const QosFlag& flag : kQosFlags) {
    if (flag.member != nullptr && std::exchange(qos.*flag.member, false)) flags.push_back(&flag);
  }
  bool modelled = true;
  edit_list(flags, key, value, [](std::string_view name) {
    std::vector<std::string_view> names;
    for (const QosFlag& flag : kQosFlags) {
      if (same_word(flag.name, name)) return &flag;
      names.push_back(flag.name);
    }
    throw InputError(fmt::format("{} is not a flag of a QOS; did you mean {}?", excerpt(name),
                                 nearest_word(name, names)));
  });
  for (const QosFlag* flag : flags) {
    if (flag->member != nullptr) qos.*flag->member = true;
    modelled = modelled && flag->modelled;
  }
  return modelled;
}

Duration read_qos_time(std::string_view value) {
  if (asks_for_default(value) || is_unlimited(value)) return Duration{0};
  if (const auto time = parse_slurm_duration(value)) return *time;
  throw InputError("expected a time, such as 00:05:00");
}

double read_usage_factor(std::string_view value) {
  constexpr double kLargestUsageFactor = 1e9;
  const double factor = asks_for_default(value) ? 1 : read_real(value);
  if (factor > kLargestUsageFactor) throw InputError("expected a factor of at most 1e9");
  return factor;
}

struct QosKey {
  std::string_view spellings;
  /// Returns whether the value is modelled.
  bool (*set)(Qos& qos, std::string_view key, std::string_view value);
};

constexpr auto kQosKeys = std::to_array<QosKey>({
    {"Description Descr ID", [](Qos&, auto, auto) { return true; }},
    {"Flags Flags+ Flags-", set_qos_flags},
    {"GraceTime",
     [](Qos& qos, auto, std::string_view value) {
       // sacctmgr takes seconds, but prints a time.
       const bool is_seconds = !asks_for_default(value) && value.find(':') == std::string::npos;
       qos.grace_time = is_seconds ? Duration{read_count(value)} : read_qos_time(value);
       return true;
     }},
    {"LimitFactor",
     [](Qos&, auto, auto value) { return asks_for_default(value) || read_real(value) == 1; }},
    {"Preempt Preempt+ Preempt-",
     [](Qos& qos, auto key, auto value) {
       edit_list(qos.preempts, key, value, lower_case);
       return true;
     }},
    {"PreemptExemptTime",
     [](Qos& qos, auto, auto value) {
       qos.preempt_exempt_time = read_qos_time(value);
       return true;
     }},
    {"PreemptMode",
     [](Qos& qos, auto, auto value) {
       qos.preempt_mode = same_word(value, "cluster") ? "" : lower_case(value);
       return true;
     }},
    {"Priority",
     [](Qos& qos, auto, auto value) {
       qos.priority = asks_for_default(value) ? 0 : read_count(value);
       return true;
     }},
    {"RawUsage", [](Qos&, auto, auto) { return false; }},
    {"UsageFactor",
     [](Qos& qos, auto, auto value) {
       qos.usage_factor = read_usage_factor(value);
       return true;
     }},
    {"UsageThreshold UsageThres",
     [](Qos&, auto, auto value) { return asks_for_default(value) || read_real(value) == 0; }},
});

void add_spellings(std::vector<std::string_view>& keys, std::string_view spellings) {
  std::ranges::copy(read_list(spellings, ' '), std::back_inserter(keys));
}

std::vector<std::string_view> limit_spellings(LimitHolder holder) {
  std::vector<std::string_view> keys;
  for (const LimitKey& key : limit_keys()) {
    if (key.applies_to(holder)) add_spellings(keys, key.spellings);
  }
  return keys;
}

/// The list from which `QOS+=` and `QOS-=` start.
std::vector<QosId> allowed_qos(const Site& site, AssocId assoc) {
  if (const auto& list = site.associations.inherited(assoc, &AssociationRules::qos)) return *list;
  std::vector<QosId> all(site.qos.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = id_at<QosId>(i);
  return all;
}

void set_qos_list(Site& site, AssociationRules& rules, std::string_view key,
                  std::string_view value) {
  const bool is_change = key.ends_with('+') || key.ends_with('-');
  if (asks_for_default(value) && !is_change) return rules.qos.reset();
  edit_list(rules.qos ? *rules.qos : rules.qos.emplace(), key, value,
            [&](std::string_view name) { return site.ensure_qos(name); });
}

}  // namespace

std::vector<std::string_view> association_keys() {
  std::vector<std::string_view> keys = limit_spellings(LimitHolder::kAssociation);
  for (const std::string_view spellings :
       {kSharesKeys, kQosListKeys, kDefaultQosKeys, kDefaultAccountKeys, kDescriptiveKeys,
        kUnmodelledAssociationKeys}) {
    add_spellings(keys, spellings);
  }
  keys.emplace_back("Priority");
  return keys;
}

std::vector<std::string_view> qos_keys() {
  std::vector<std::string_view> keys = limit_spellings(LimitHolder::kQos);
  for (const QosKey& key : kQosKeys) add_spellings(keys, key.spellings);
  return keys;
}

bool set_rule_key(Site& site, AssociationRules& rules, std::string_view key,
                  std::string_view value) {
  const bool clears = asks_for_default(value);
  if (const LimitKey* limit = find_limit_key(key, LimitHolder::kAssociation)) {
    set_limit(rules.limits, *limit, value, site.tres);
  } else if (is_spelled(key, kQosListKeys)) {
    set_qos_list(site, rules, key, value);
  } else if (is_spelled(key, kDefaultQosKeys)) {
    rules.default_qos = clears ? std::nullopt : std::optional(site.ensure_qos(value));
  } else if (same_word(key, "Priority")) {
    rules.priority = clears ? std::nullopt : std::optional(read_count(value));
  } else if (is_spelled(key, kUnmodelledAssociationKeys)) {
    return false;
  } else if (!is_spelled(key, kDescriptiveKeys)) {
    throw InputError(fmt::format("an association has no such key; did you mean {}?",
                                 nearest_word(key, association_keys())));
  }
  return true;
}

bool set_association_key(Site& site, AssocId assoc, std::string_view key, std::string_view value) {
  AssociationTree& tree = site.associations;
  if (is_spelled(key, kSharesKeys)) {
    const std::uint32_t shares = value == "-1" ? 1 : read_shares(value);
    if (assoc != kRootAssoc) tree.set_shares(assoc, shares);
    return true;
  }
  if (is_spelled(key, kDefaultAccountKeys)) {
    if (!tree.is_user(assoc)) throw InputError("only a user has a default account");
    tree.edit_rules(assoc).is_default = same_word(tree.account_of(assoc), value);
    return true;
  }
  if (is_spelled(key, kDescriptiveKeys)) return true;
  AssociationRules& rules = tree.edit_rules(assoc);
  if (is_spelled(key, kQosListKeys)) rules.qos = allowed_qos(site, assoc);
  return set_rule_key(site, rules, key, value);
}

bool set_qos_key(Site& site, QosId qos, std::string_view key, std::string_view value) {
  if (const LimitKey* limit = find_limit_key(key, LimitHolder::kQos)) {
    set_limit(site.qos[qos].limits, *limit, value, site.tres);
    return true;
  }
  for (const QosKey& each : kQosKeys) {
    if (is_spelled(key, each.spellings)) return each.set(site.qos[qos], key, value);
  }
  throw InputError(
      fmt::format("a QOS has no such key; did you mean {}?", nearest_word(key, qos_keys())));
}

}  // namespace fairwarp
