#pragma once

// Lists of hosts: `all`, `others`, `~name`, groups, `node[1-8]` and `node*`.

#include <set>
#include <string>
#include <string_view>

#include "host/formats/lsf/rules.hpp"
#include "host/site/nodes.hpp"

namespace fairwarp::lsf {

/// `a[1-2]` or `(a1 a2)` gives a1 and a2.
Names expand_names(std::string_view text);

/// The hosts that LSF would use and that the files name: those of the Host section, and with its
/// `default` row also those in groups, host partitions and queues.
std::set<std::string> named_hosts(const LsfRules& rules);

/// Its own row of the Host section, or else the default.
HostSlotLimits limits_of_host(const LsfRules& rules, std::string_view host);

/// The nodes in a list. What names none of them, and has no row either, is added to `unknown`.
NodeSet hosts_in(const Names& names, const LsfRules& rules, const Nodes& nodes,
                 std::set<std::string>& unknown);

}  // namespace fairwarp::lsf
