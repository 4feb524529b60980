#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "host/site/association_index.hpp"
#include "host/site/site.hpp"
#include "host/workload/history/demand.hpp"
#include "host/workload/history/recorded_nodes.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// Looks a workload's names up in a site. A site is of one moment and a history of many, so some
/// are not there: associations and QOS are then made, and the rest is left out of the request.
class SiteMapping {
 public:
  /// A partition that the site lacks is made over its `recorded` nodes. With `makes_partitions` the
  /// site has none, and one that has no such nodes is made over all.
  SiteMapping(Site& site, bool makes_partitions, RecordedPartitions recorded = {});

  /// The partitions that a demand names, or none if the site has none of them.
  std::vector<PartitionId> partitions_of(const Demand& demand);
  /// The demand on the site's nodes, in those partitions, with no QOS.
  Request request_for(const Demand& demand, std::vector<PartitionId> partitions);
  /// The whole nodes that a request comes to.
  std::uint32_t whole_nodes(const Request& request) const;

  /// The user's association in that account, or in their default account if none is given.
  AssocId association_of(std::string_view user, std::string_view account, PartitionId partition);
  /// With no names, the association's default, or if the job `has_used` the partition and that is
  /// not allowed there, one that is. A QOS that is made here, or that a job of the association
  /// `has_used`, becomes one that it may use.
  std::vector<QosId> qos_of(std::string_view names, AssocId assoc, PartitionId partition,
                            bool has_used);

  /// One notice for each kind of thing that the site lacked.
  void report(const Notify& notify) const;

 private:
  struct PartitionFacts {
    /// Of each kind of its nodes: CPUs, and CPUs in a core.
    std::set<std::pair<std::uint32_t, std::uint32_t>> cpus;
  };

  std::optional<PartitionId> partition_named(std::string_view name);
  PartitionId make_partition(std::string_view name, NodeList nodes);
  std::string qos_allowed_in(PartitionId partition, AssocId assoc) const;
  PartitionFacts facts_about(const NodeList& nodes) const;
  void apply_held_cpus(const Demand& demand, Request& request) const;
  TresAmounts present_devices(const TresAmounts& asked);
  NodeList present_nodes(const std::string& names);
  void lack(std::string_view what, std::string name) { lacks_[what].insert(std::move(name)); }

  Site& site_;
  AssociationIndex index_;
  bool makes_partitions_;
  RecordedPartitions recorded_;
  bool had_associations_;
  std::size_t known_qos_;
  Column<PartitionId, PartitionFacts> facts_;
  /// The devices that some node has, with and without their types.
  std::set<TresId> devices_;
  /// Names, by the sentence that reports them.
  std::map<std::string_view, std::set<std::string>> lacks_;
};

}  // namespace fairwarp
