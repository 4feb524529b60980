#include "host/formats/slurm/queue/job_association.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/text/words.hpp"

namespace fairwarp {

std::optional<AssocId> charged_association(std::string_view user, std::string_view account,
                                           std::string_view partition, AssociationIndex& index,
                                           Site& site) {
  if (account.empty() && !site.has_associations) account = "root";
  const std::optional<AssocId> known = index.for_job(user, account, partition);
  if (known || site.has_associations) return known;
  return add_association(user, account, index, site);
}

AssocId add_association(std::string_view user, std::string_view account, AssociationIndex& index,
                        Site& site) {
  std::optional<AssocId> parent = index.account(account);
  if (!parent) parent = site.associations.add_account(lower_case(account), kRootAssoc);
  const AssocId added = site.associations.add_user(std::string(user), *parent);
  index.catch_up();
  return added;
}

std::string default_account_of(std::string_view user, const AssociationIndex& index,
                               const AssociationTree& tree, const Notify& notify) {
  const std::span<const AssocId> own = index.of_user(user);
  if (own.empty()) return {};
  for (const AssocId assoc : own) {
    if (tree.rules(assoc).is_default) return tree.account_of(assoc);
  }
  // Unless it is changed, the default is the account to which the user was first added.
  const std::string& oldest =
      tree.account_of(std::ranges::min(own, {}, [&](AssocId assoc) { return tree.serial(assoc); }));
  if (std::ranges::any_of(own, [&](AssocId assoc) { return tree.account_of(assoc) != oldest; })) {
    notify(
        fmt::format("the site's files name no default account for {}, so {} is taken; -A names "
                    "another",
                    user, oldest));
  }
  return oldest;
}

QosId default_qos_of(AssocId assoc, Site& site) {
  const auto& allowed = site.associations.inherited(assoc, &AssociationRules::qos);
  const bool has_just_one = allowed && allowed->size() == 1;
  return site.associations.inherited(assoc, &AssociationRules::default_qos)
      .value_or(has_just_one ? allowed->front() : site.ensure_qos("normal"));
}

}  // namespace fairwarp
