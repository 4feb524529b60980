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
#include "kernels/core/known_value.hpp"

namespace fairwarp {
namespace {

/// Changes a list as `Key=a,b`, `Key+=a`, `Key-=a` or `Key=+a,-b` says. `how` is the `=`, `+` or
/// `-` after the key. The list comes out sorted.
template <class Item, class Read>
void edit_list(std::vector<Item>& list, char how, std::string_view value, Read read) {
  const auto is_sign = [](char letter) { return letter == '+' || letter == '-'; };
  if (!is_sign(how) && (value.empty() || value == "-1" || !is_sign(value.front()))) {
    list.clear();
  }
  for (std::string_view name : read_list(value == "-1" ? "" : value)) {
    const char sign = is_sign(name.front()) ? name.front() : how;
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

template <char How>
bool set_qos_flags(Qos& qos, std::string_view value) {
  std::vector<const QosFlag*> flags;
  for (const QosFlag& flag : kQosFlags) {
    if (flag.member != nullptr && std::exchange(qos.*flag.member, false)) flags.push_back(&flag);
  }
  bool modelled = true;
  edit_list(flags, How, value, [](std::string_view name) {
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

/// sacctmgr takes seconds, but prints a time.
Duration read_qos_grace_time(std::string_view value) {
  const bool is_seconds = !asks_for_default(value) && value.find(':') == std::string::npos;
  return is_seconds ? Duration{read_count(value)} : read_qos_time(value);
}

template <char How>
void set_preempted_qos(Qos& qos, std::string_view value) {
  edit_list(qos.preempts, How, value, lower_case);
}

KeyTable<Qos, TresCatalog> make_qos_table() {
  using enum KeySupport;
  using Text = std::string_view;
  KeyTable<Qos, TresCatalog> table("a QOS has no such key; did you mean {nearest}?", {});
  for (const LimitKey& key : limit_keys()) {
    if (!key.applies_to(LimitHolder::kQos)) continue;
    table.add({{key.spellings, [&key](Qos& qos, Text value, TresCatalog& tres) {
                  set_limit(qos.limits, key, value, tres);
                }}});
  }
  table.add({
      {"Flags", set_qos_flags<'='>},
      {"Flags+", set_qos_flags<'+'>},
      {"Flags-", set_qos_flags<'-'>},
      {"GraceTime", &Qos::grace_time, read_qos_grace_time},
      {"Preempt", set_preempted_qos<'='>},
      {"Preempt+", set_preempted_qos<'+'>},
      {"Preempt-", set_preempted_qos<'-'>},
      {"PreemptExemptTime", &Qos::preempt_exempt_time, read_qos_time},
      {"PreemptMode", &Qos::preempt_mode,
       [](Text value) { return same_word(value, "cluster") ? "" : lower_case(value); }},
      {"Priority", &Qos::priority,
       [](Text value) { return asks_for_default(value) ? 0 : read_count(value); }},
      {"UsageFactor", &Qos::usage_factor, read_usage_factor},
      {"LimitFactor", kNotModelled,
       [](Text value) { return asks_for_default(value) || read_real(value) == 1; }},
      {"UsageThreshold UsageThres", kNotModelled,
       [](Text value) { return asks_for_default(value) || read_real(value) == 0; }},
      {"RawUsage", kNotModelled},
      {"Description Descr ID", kWithoutEffect},
  });
  return table;
}

/// An association in the site's tree, or else the rules of one that is not there yet.
struct AssociationEdit {
  Site& site;
  std::optional<AssocId> assoc;
  AssociationRules* unplaced = nullptr;

  AssociationRules& rules() const {
    return assoc ? site.associations.edit_rules(*assoc) : *unplaced;
  }
};

/// The list from which `QOS+=` and `QOS-=` start.
std::vector<QosId> allowed_qos(const Site& site, AssocId assoc) {
  if (const auto& list = site.associations.inherited(assoc, &AssociationRules::qos)) return *list;
  std::vector<QosId> all(site.qos.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = id_at<QosId>(i);
  return all;
}

template <char How>
void set_qos_list(AssociationEdit& edit, std::string_view value) {
  AssociationRules& rules = edit.rules();
  if (asks_for_default(value) && How == '=') return rules.qos.reset();
  if (edit.assoc) rules.qos = allowed_qos(edit.site, *edit.assoc);
  edit_list(rules.qos ? *rules.qos : rules.qos.emplace(), How, value,
            [&](std::string_view name) { return edit.site.ensure_qos(name); });
}

void set_association_shares(AssociationEdit& edit, std::string_view value) {
  const std::uint32_t shares = value == "-1" ? 1 : read_shares(value);
  if (edit.assoc != kRootAssoc) edit.site.associations.set_shares(known_value(edit.assoc), shares);
}

void set_default_account(AssociationEdit& edit, std::string_view value) {
  const AssociationTree& tree = edit.site.associations;
  const AssocId assoc = known_value(edit.assoc);
  if (!tree.is_user(assoc)) throw InputError("only a user has a default account");
  edit.rules().is_default = same_word(tree.account_of(assoc), value);
}

void set_default_qos(AssociationEdit& edit, std::string_view value) {
  edit.rules().default_qos =
      asks_for_default(value) ? std::nullopt : std::optional(edit.site.ensure_qos(value));
}

void set_association_priority(AssociationEdit& edit, std::string_view value) {
  edit.rules().priority = asks_for_default(value) ? std::nullopt : std::optional(read_count(value));
}

KeyTable<AssociationEdit> make_association_table() {
  KeyTable<AssociationEdit> table("an association has no such key; did you mean {nearest}?", {});
  for (const LimitKey& key : limit_keys()) {
    if (!key.applies_to(LimitHolder::kAssociation)) continue;
    table.add({{key.spellings, [&key](AssociationEdit& edit, std::string_view value) {
                  set_limit(edit.rules().limits, key, value, edit.site.tres);
                }}});
  }
  table.add({
      {"Fairshare Share Shares", set_association_shares},
      {"QOS QosLevel", set_qos_list<'='>},
      {"QOS+ QosLevel+", set_qos_list<'+'>},
      {"QOS- QosLevel-", set_qos_list<'-'>},
      {"DefaultQOS DefQOS", set_default_qos},
      {"DefaultAccount DefAcct", set_default_account},
      {"Priority", set_association_priority},
      {"NewName Parent RawUsage", KeySupport::kNotModelled},
      {"AdminLevel Classification Comment Coordinator DefaultWCKey Description Descriptions "
       "Features Federation FedState Flags MaxCPURunMins MaxTRESRunMins Organization Organizations "
       "WCKey WCKeys",
       KeySupport::kWithoutEffect},
  });
  return table;
}

const KeyTable<AssociationEdit>& association_table() {
  static const KeyTable<AssociationEdit> table = make_association_table();
  return table;
}

}  // namespace

const KeyNames& association_keys() {
  return association_table();
}

const KeyTable<Qos, TresCatalog>& qos_keys() {
  static const KeyTable<Qos, TresCatalog> table = make_qos_table();
  return table;
}

bool set_rule_key(Site& site, AssociationRules& rules, std::string_view key,
                  std::string_view value) {
  AssociationEdit edit{site, std::nullopt, &rules};
  return association_table().set(edit, key, value);
}

bool set_association_key(Site& site, AssocId assoc, std::string_view key, std::string_view value) {
  AssociationEdit edit{site, assoc};
  return association_table().set(edit, key, value);
}

bool set_qos_key(Site& site, QosId qos, std::string_view key, std::string_view value) {
  return qos_keys().set(site.qos[qos], key, value, site.tres);
}

}  // namespace fairwarp
