#pragma once

// The fields of associations and QOS, under the names that sacctmgr takes and prints.

#include <string_view>

#include "host/settings/key_table.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

// The keys that Slurm has, modelled or not, with their other spellings. `QOS+=a` has the key
// `QOS+`.
const KeyNames& association_keys();
const KeyTable<Qos, TresCatalog>& qos_keys();

// Each sets one of its keys, in any letter case; -1 takes a limit away. It returns false if the
// value would change a schedule and is not modelled, and throws InputError with what it expected.
bool set_association_key(Site& site, AssocId assoc, std::string_view key, std::string_view value);
bool set_qos_key(Site& site, QosId qos, std::string_view key, std::string_view value);

/// Sets a key on the rules of an association that is not in the tree yet. Its shares and its place
/// are not among them.
bool set_rule_key(Site& site, AssociationRules& rules, std::string_view key,
                  std::string_view value);

/// As sacctmgr prints it: GrpTRES, MaxJobsPU.
std::string_view limit_name(LimitKind kind);

}  // namespace fairwarp
