#include "scheduler/slurm/config/site_overrides.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/formats/slurm/accounting/accounting_keys.hpp"
#include "host/formats/slurm/machine/partition_keys.hpp"
#include "host/site/association_index.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"
#include "scheduler/slurm/config/setting_keys.hpp"

namespace fairwarp::slurm {
namespace {

bool override_partition(Site& site, const NamedKey& named, std::string_view value,
                        const Notify& notify) {
  std::optional<PartitionId> id = find_named(site.partitions, named.name);
  if (!id) {
    notify(fmt::format("there is no partition '{}'; it is created, with all nodes", named.name));
    id = site.partitions.next_id();
    site.partitions.push_back({.name = named.name});
    if (site.nodes.size() > 0) site.partitions.back().nodes = {{NodeId{0}, site.nodes.size()}};
  }
  return set_partition_key(site, site.partitions[*id], named.key, value);
}

bool override_qos(Site& site, const NamedKey& named, std::string_view value, const Notify& notify) {
  if (!find_named(site.qos, named.name)) {
    notify(fmt::format("there is no QOS '{}'; it is created", named.name));
  }
  return set_qos_key(site, site.ensure_qos(named.name), named.key, value);
}

bool override_account(Site& site, const NamedKey& named, std::string_view value,
                      const Notify& notify) {
  std::optional<AssocId> account = AssociationIndex(site.associations).account(named.name);
  if (!account) {
    notify(fmt::format("there is no account '{}'; it is created, without users", named.name));
    account = site.associations.add_account(lower_case(named.name), kRootAssoc);
  }
  const std::uint32_t root_shares = site.associations.shape().shares[kRootAssoc];
  const bool is_modelled = set_association_key(site, *account, named.key, value);
  if (site.associations.shape().shares[kRootAssoc] != root_shares) {
    throw InputError("the root account has no siblings, so its Fairshare cannot be set");
  }
  return is_modelled;
}

bool override_user(Site& site, const NamedKey& named, std::string_view value) {
  const AssociationIndex names(site.associations);
  if (names.of_user(named.name).empty()) {
    throw InputError(fmt::format("there is no user '{}'; user 7 of a trace is u7", named.name));
  }
  return std::ranges::count_if(names.of_user(named.name), [&](AssocId assoc) {
           return !set_association_key(site, assoc, named.key, value);
         }) == 0;
}

}  // namespace

bool is_site_override(std::string_view key) {
  const std::optional<NamedKey> named = NamedKey::split(key);
  return named && !named->name.empty();
}

bool override_site(Site& site, const Setting& setting, const Notify& notify) {
  const NamedKey named = NamedKey::split(setting.key).value_or(NamedKey{});
  const std::string& value = setting.value;
  return set_named_key(
      setting.key, named, cluster_keys(),
      {{"partition", partition_keys(),
        [&] { return override_partition(site, named, value, notify); }},
       {"qos", qos_keys(), [&] { return override_qos(site, named, value, notify); }},
       {"account", association_keys(),
        [&] { return override_account(site, named, value, notify); }},
       {"user", association_keys(), [&] { return override_user(site, named, value); }}});
}

void override_site(Site& site, std::span<const Setting> settings, const Notify& notify) {
  apply_each(settings, [&](const Setting& setting) {
    if (is_site_override(setting.key)) override_site(site, setting, notify);
  });
}

}  // namespace fairwarp::slurm
