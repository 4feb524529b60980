#pragma once

// Every key and value in the manuals of slurm.conf, gres.conf, topology.conf, sacctmgr and sbatch,
// from 22.05 to 26.05, and what becomes of it here. `fairwarp keys` prints it.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "host/settings/key_table.hpp"
#include "host/site/unmodelled.hpp"

namespace fairwarp {

/// Where a key may stand.
enum class KeyPlace : std::uint8_t {
  kCluster,
  kNode,
  kDownNodes,
  kFrontend,
  kNodeSet,
  kPartition,
  kPowerAction,
  kGres,
  kTopology,
  kAssociation,
  kQos,
  kResource,
  kOtherRecords,
  kSbatch,
};

/// Such as `slurm.conf PartitionName`.
std::string_view place_name(KeyPlace place);

struct ManualKey {
  KeyPlace place{};
  std::string key;
  /// One of the key's named values, or empty for the key itself. A value that is not listed is as
  /// its key.
  std::string value;
  KeySupport support{};
  Reach reach = Reach::kEveryJob;

  const std::string& name() const { return value.empty() ? key : value; }
};

/// By place, key and value.
std::span<const ManualKey> manual_keys();

/// In any letter case. Null if no manual has it.
const ManualKey* find_manual_key(KeyPlace place, std::string_view key, std::string_view value = {});

/// The key of that place that is spelled most like `word`, or else the value of `key` that is.
std::string_view nearest_manual_key(KeyPlace place, std::string_view word,
                                    std::string_view key = {});

}  // namespace fairwarp
