#pragma once

#include <cstdint>

#include "host/workload/workload.hpp"

namespace fairwarp {

/// Adds nodes like `model`: of its kind, in its partitions and node sets, under its switch, and in
/// any reservation that closes a partition with it. Among blocks they form new ones.
///
/// They are numbered on from the highest name of the model's family, so gpu05 follows gpu04. The
/// ids of later nodes rise, throughout the workload. Returns the new nodes. Throws InputError if
/// there would be too many.
NodeRun add_nodes_like(Workload& workload, NodeId model, std::uint32_t count);

}  // namespace fairwarp
