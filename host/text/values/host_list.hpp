#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/site/nodes.hpp"

namespace fairwarp {

/// Slurm's short form for nodes that are numbered from 1: `n3`, or `n[1-4,7]`.
std::string format_host_list(std::string_view prefix, std::span<const NodeRun> nodes);
/// The same for named nodes: `cmp[001-004],gpu1`.
std::string format_host_list(const Nodes& names, std::span<const NodeRun> nodes);

/// Throws InputError for more than kMaxNamedNodes.
void check_host_count(std::uint64_t count);

/// Every name in a list such as `r[1-2]n[01-03,07],login`, in the order written. Throws InputError
/// if it is malformed or has too many names or too long a one.
std::vector<std::string> expand_host_list(std::string_view text);
/// The nodes in such a list. Throws InputError for a name that is not among them.
NodeList read_host_list(std::string_view text, const Nodes& nodes);
/// Likewise, but without the names that are not.
NodeList known_nodes_in(std::string_view text, const Nodes& nodes);

}  // namespace fairwarp
