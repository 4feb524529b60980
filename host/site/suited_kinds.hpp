#pragma once

#include "host/site/site.hpp"

namespace fairwarp {

/// Which kinds of node have the features, devices and memory that a request needs on each node.
Column<KindId, bool> suited_kinds(const Request& request, const Site& site);

}  // namespace fairwarp
