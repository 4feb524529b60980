#pragma once

#include <string_view>

#include "host/settings/key_table.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// The keys of a PartitionName line that Slurm has, modelled or not.
const KeyNames& partition_keys();

/// Sets one of partition_keys(), in any letter case. Returns false if the value would change a
/// schedule and is not modelled. Throws InputError with what it expected.
bool set_partition_key(Site& site, Partition& partition, std::string_view key,
                       std::string_view value);

}  // namespace fairwarp
