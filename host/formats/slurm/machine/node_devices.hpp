#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "host/formats/slurm/machine/conf_file.hpp"
#include "host/site/nodes.hpp"

namespace fairwarp {

/// A line of gres.conf that names a GRES.
struct GresLine {
  /// Throws InputError with the place.
  GresLine(const ConfLine& line, TresCatalog& catalog);

  /// With its type, if the line gives one.
  TresId tres{};
  std::uint64_t count = 1;
  std::vector<std::string> files;
  /// The cores that its devices are near. Empty is all.
  std::vector<std::uint32_t> cores;
};

/// Gives a node what its lines of gres.conf add to slurm.conf: the types of its devices, their
/// sockets, the GPUs that its shards and MPS are on, and the cores that are kept for GPU jobs.
void describe_devices(std::span<const GresLine* const> lines, const TresCatalog& catalog,
                      NodeKind& kind);

}  // namespace fairwarp
