#pragma once

#include <cstdint>

#include "host/workload/history/history.hpp"
#include "host/workload/trace_machine.hpp"

namespace fairwarp {

/// The machine of a history whose site lists no nodes. Its memory is not counted.
class FlatMachine {
 public:
  /// What the flags leave open comes from the jobs, with a notice. Without flags it is the machine
  /// of install_recorded_nodes(), if there is one. Otherwise the nodes are equal: each has the most
  /// CPUs and GPUs that a job held on one, and there are as many as were ever busy at once. Jobs
  /// take whole nodes if nearly all that ran did. The site gets the nodes, in the partition
  /// `batch`.
  FlatMachine(const History& history, const MachineRequest& flags, Site& site,
              const Notify& notify);

  /// With no partition or QOS.
  Request request_for(const Demand& demand) const;

 private:
  /// What a job takes here.
  struct Footprint {
    std::uint32_t nodes;
    std::uint32_t cpus;
    std::uint64_t gpus;
  };

  void take_recorded_nodes(const Nodes& nodes, const Notify& notify);
  void size_nodes(const History& history, const MachineRequest& flags);
  Footprint footprint(const Demand& demand) const;
  std::uint64_t most_nodes_busy(const History& history) const;

  const TresCatalog& catalog_;
  std::optional<TresId> gpu_;
  Cluster cluster_;
  std::uint64_t gpus_per_node_ = 0;
  bool gives_whole_nodes_ = true;
};

}  // namespace fairwarp
