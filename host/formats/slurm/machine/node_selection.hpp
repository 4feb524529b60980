#pragma once

#include <string_view>

#include "host/settings/key_notices.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// The nodes of a `Nodes=` value: host names, names of node sets, or ALL. Throws InputError for a
/// name that is none of these.
NodeList select_nodes(std::string_view text, const Site& site);

/// Likewise, where Slurm may name nodes that the site lacks. Those get a notice.
NodeList select_known_nodes(std::string_view text, const Site& site, std::string_view file,
                            KeyNotices& notices);

}  // namespace fairwarp
