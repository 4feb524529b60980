#pragma once

#include <any>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/jobs/captured_job.hpp"
#include "host/jobs/request.hpp"
#include "host/site/association_tree.hpp"
#include "host/site/nodes.hpp"
#include "host/site/partition.hpp"
#include "host/site/qos.hpp"
#include "host/site/topology.hpp"
#include "host/site/tres.hpp"
#include "host/site/unmodelled.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {

/// A cluster-wide `Key=Value` of slurm.conf.
struct SiteSetting {
  std::string key;
  std::string value;
  FileLine origin;
};

/// What a row of `sshare` derives from shares and usage. One that it leaves blank is absent.
struct ShareFigures {
  std::optional<double> norm_shares;
  std::optional<double> norm_usage;
  std::optional<double> effective_usage;
  std::optional<double> level_fairshare;
  std::optional<double> fairshare;
};

/// What PrivateData kept from the user who captured the site. Each is the evidence in a few words,
/// or empty if nothing is missing.
struct Hidden {
  std::string jobs;
  std::string usage;
};

/// What `sdiag` showed of a controller's backfill cycles.
struct BackfillPace {
  /// The jobs that a cycle tried, on average.
  std::uint32_t mean_jobs = 0;
  /// These leave out the time for which a cycle yields its locks.
  double mean_cycle_s = 0;
  double longest_cycle_s = 0;
  /// The cycles that ran out of bf_max_time. Older releases do not count them.
  std::optional<std::uint64_t> timeouts;
};

/// A cluster at one moment. Parts that were not read are empty.
struct Site {
  /// Such as 22.05.8. Empty if unknown.
  std::string version;
  std::string time_zone = "UTC";
  std::optional<Instant> captured_at;
  std::optional<Instant> last_priority_pass;
  /// The beginning of the period of the history that was captured with it.
  std::optional<Instant> history_begin;
  std::optional<BackfillPace> backfill_pace;
  /// Who captured it, or empty.
  std::string captured_by;
  /// Whether a slurm.conf or its like was read. If so, what it leaves out has Slurm's defaults.
  bool has_settings = false;
  /// Whether `scontrol show config` was read, so that these are all the settings of a real site.
  bool has_shown_settings = false;
  /// In the order read. The last of a key counts.
  std::vector<SiteSetting> settings;
  /// Of a site with both slurm.conf and the controller's report: the settings by the one that is
  /// not followed, and whether the report is the one that is.
  std::vector<SiteSetting> overruled_settings;
  bool follows_controller = false;
  /// What the readers and the scheduler's settings passed over, in the order met.
  std::vector<Unmodelled> unmodelled;

  TresCatalog tres;
  Nodes nodes;
  /// Those that slurm.conf has down or drained, unless the controller showed them in service.
  NodeList configured_down;
  /// Each NodeSet of slurm.conf, by name.
  std::map<std::string, NodeList> node_sets;
  /// What `scontrol show node` gave as allocated on each node. Empty without that file.
  Column<NodeId, NodeShare> allocated;
  Column<PartitionId, Partition> partitions;
  /// The first is the cluster's default.
  std::vector<Topology> topologies;
  Column<ReservationId, Reservation> reservations;
  TresAmounts licenses;

  /// Whether associations were read. If not, each job's is made as it is met.
  bool has_associations = false;
  AssociationTree associations;
  Column<QosId, Qos> qos{Qos{.name = "normal"}};
  /// Associations past its end have none.
  Column<AssocId, Usage> usage;
  /// Used to compare, and where PrivateData hides the rest of the tree.
  std::map<AssocId, ShareFigures> captured_shares;
  /// The jobs that the controller counts in its QOS records, which PrivateData does not hide. Where
  /// partitions have a QOS it is a lower bound.
  std::optional<std::uint64_t> counted_jobs;

  RequestTable requests;
  /// By raw number.
  std::vector<CapturedJob> jobs;
  std::vector<CapturedPriority> captured_priorities;
  Hidden hidden;

  /// Whose site it is, as the option `policy` names that scheduler.
  std::string scheduler = "slurm";
  /// What the readers of other schedulers' files made of them. Each has a type of its own.
  std::vector<std::any> other_rules;
  /// Checksums of the text of the other schedulers' files.
  std::vector<std::uint32_t> other_checksums;

  /// Null if the site has none of that type.
  template <class Rules>
  const Rules* rules() const {
    for (const std::any& each : other_rules) {
      if (const auto* const found = std::any_cast<Rules>(&each)) return found;
    }
    return nullptr;
  }

  /// The QOS of that name, created if need be.
  QosId ensure_qos(std::string_view name);
  /// The last value of a setting, or empty.
  std::string_view setting(std::string_view key) const;
};

}  // namespace fairwarp
