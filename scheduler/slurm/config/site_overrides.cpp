#include "scheduler/slurm/config/site_overrides.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/formats/slurm/accounting/accounting_keys.hpp"
#include "host/formats/slurm/machine/partition_keys.hpp"
#include "host/site/association_index.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"

namespace fairwarp::slurm {
namespace {

struct Override {
  std::string name;
  std::string_view key;
  std::string_view value;
};

bool override_partition(Site& site, const Override& change, const Notify& notify) {
  std::optional<PartitionId> id = find_named(site.partitions, change.name);
  if (!id) {
    notify(fmt::format("there is no partition '{}'; it is created, with all nodes", change.name));
    id = site.partitions.next_id();
    site.partitions.push_back({.name = change.name});
    if (site.nodes.size() > 0) site.partitions.back().nodes = {{NodeId{0}, site.nodes.size()}};
  }
  return set_partition_key(site, site.partitions[*id], change.key, change.value);
}

bool override_qos(Site& site, const Override& change, const Notify& notify) {
  if (!find_named(site.qos, change.name)) {
    notify(fmt::format("there is no QOS '{}'; it is created", change.name));
  }
  return set_qos_key(site, site.ensure_qos(change.name), change.key, change.value);
}

bool override_account(Site& site, const Override& change, const Notify& notify) {
  std::optional<AssocId> account = AssociationIndex(site.associations).account(change.name);
  if (!account) {
    notify(fmt::format("there is no account '{}'; it is created, without users", change.name));
    account = site.associations.add_account(lower_case(change.name), kRootAssoc);
  }
  const std::uint32_t root_shares = site.associations.shape().shares[kRootAssoc];
  const bool is_modelled = set_association_key(site, *account, change.key, change.value);
  if (site.associations.shape().shares[kRootAssoc] != root_shares) {
    throw InputError("the root account has no siblings, so its Fairshare cannot be set");
  }
  return is_modelled;
}

bool override_user(Site& site, const Override& change, const Notify& /*notify*/) {
  const AssociationIndex names(site.associations);
  if (names.of_user(change.name).empty()) {
    throw InputError(fmt::format("there is no user '{}'; user 7 of a trace is u7", change.name));
  }
  return std::ranges::count_if(names.of_user(change.name), [&](AssocId assoc) {
           return !set_association_key(site, assoc, change.key, change.value);
         }) == 0;
}

struct Family {
  std::string_view name;
  std::vector<std::string_view> (*keys)();
  bool (*apply)(Site&, const Override&, const Notify&);
};

constexpr std::array kFamilies{
    Family{"partition", partition_keys, override_partition},
    Family{"qos", qos_keys, override_qos},
    Family{"account", association_keys, override_account},
    Family{"user", association_keys, override_user},
};

}  // namespace

bool is_site_override(std::string_view key) {
  return key.find('.') != std::string_view::npos && key.rfind('.') > key.find('.') + 1;
}

bool override_site(Site& site, const Setting& setting, const Notify& notify) {
  // The name may itself hold dots.
  const std::string_view whole = setting.key;
  const std::size_t name_begin = whole.find('.') + 1;
  const std::size_t name_end = whole.rfind('.');
  const std::string_view family_name = whole.substr(0, name_begin - 1);
  const Override change{std::string(whole.substr(name_begin, name_end - name_begin)),
                        whole.substr(name_end + 1), setting.value};

  std::array<std::string_view, kFamilies.size()> family_names;
  std::ranges::transform(kFamilies, family_names.begin(), &Family::name);
  const Family& family =
      *std::ranges::find(kFamilies, nearest_word(family_name, family_names), &Family::name);
  const std::string_view nearest_key = nearest_word(change.key, family.keys());
  if (!same_word(family_name, family.name) || !same_word(change.key, nearest_key)) {
    throw InputError(fmt::format("fairwarp knows no setting {}; the nearest is {}.{}.{}", whole,
                                 family.name, change.name, nearest_key));
  }
  return family.apply(site, change, notify);
}

void override_site(Site& site, std::span<const Setting> settings, const Notify& notify) {
  for (const Setting& setting : settings) {
    try {
      if (is_site_override(setting.key)) override_site(site, setting, notify);
    } catch (const InputError& error) {
      throw InputError(fmt::format("--set {}={}: {}", setting.key, setting.value, error.what()));
    }
  }
}

}  // namespace fairwarp::slurm
