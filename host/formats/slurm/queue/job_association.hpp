#pragma once

#include <optional>
#include <string_view>

#include "host/site/association_index.hpp"
#include "host/site/site.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// The association that a job is charged to. On a site without associations it is made if need be,
/// under root if the job has no account. `index` is that of the site's tree.
std::optional<AssocId> charged_association(std::string_view user, std::string_view account,
                                           std::string_view partition, AssociationIndex& index,
                                           Site& site);

/// Adds a user to an account, which is made under root if need be.
AssocId add_association(std::string_view user, std::string_view account, AssociationIndex& index,
                        Site& site);

/// Empty if the user has none.
std::string default_account_of(std::string_view user, const AssociationIndex& index,
                               const AssociationTree& tree, const Notify& notify);

/// That of a job that names none.
QosId default_qos_of(AssocId assoc, Site& site);

}  // namespace fairwarp
