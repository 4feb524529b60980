#pragma once

// The syntax of topology.yaml.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "host/formats/slurm/machine/conf_file.hpp"
#include "host/settings/key_notices.hpp"
#include "host/site/topology.hpp"

namespace fairwarp {

/// One topology of a file, with its switches or blocks as topology.conf would have them.
struct TopologyText {
  std::string name;
  TopologyKind kind = TopologyKind::kFlat;
  std::vector<ConfLine> lines;
};

/// The cluster's default comes first. A ring or a torus is flat, with a notice. Throws InputError
/// with the place.
std::vector<TopologyText> read_topology_yaml(const std::filesystem::path& path,
                                             KeyNotices& notices);

/// The same YAML without its comments and the keys that Slurm does not know. Throws InputError.
std::string bare_topology_yaml(std::string_view text);
std::string copy_topology_yaml(const std::filesystem::path& path);

}  // namespace fairwarp
