#pragma once

// What the column NodeList says of the machine.

#include <map>
#include <string>

#include "host/workload/history/history.hpp"
#include "host/workload/workload.hpp"

namespace fairwarp {

/// Gives a site the nodes that the history names, and returns true, if nearly every job that ran
/// names its own. A node has the CPUs and GPUs that its jobs ever held at once, and no fewer than
/// most of the nodes that are named like it. Its memory is not counted.
bool install_recorded_nodes(const History& history, Site& site);

/// The history's lists among these nodes. One that cannot be read is empty.
Column<NodeListId, NodeList> find_recorded_nodes(const History& history, const Nodes& nodes);

/// The nodes on which each partition's jobs ran, by its name.
using RecordedPartitions = std::map<std::string, NodeList, std::less<>>;
RecordedPartitions find_recorded_partitions(const History& history, const Workload& workload);

/// Puts the nodes that ran jobs in service, whatever slurm.conf says. One that it has down leaves
/// service as its last job ends.
void revive_recorded_nodes(const History& history, Workload& workload, const Notify& notify);

}  // namespace fairwarp
