#include "host/workload/history/site_mapping.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/formats/slurm/queue/job_association.hpp"
#include "host/formats/slurm/queue/sbatch_request.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/values/host_list.hpp"
#include "host/text/words.hpp"
#include "host/workload/trace_machine.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kNamesInNotice = 4;

constexpr std::string_view kLackedAssociations =
    "associations that the site lacks are made, with one share each";
constexpr std::string_view kLackedQos =
    "QOS that the site lacks are made, with no priority or limits";
constexpr std::string_view kLackedAccess = "accounts are allowed QOS that their jobs have used";
constexpr std::string_view kLackedPartitions = "jobs in partitions that the site lacks are skipped";
constexpr std::string_view kMadePartitions =
    "partitions that the site lacks are made, over the nodes on which their jobs ran";
constexpr std::string_view kLackedReservations =
    "reservations that the site no longer has are left out of requests";
constexpr std::string_view kLackedFeatures =
    "constraints with a feature that no node has are left out of requests";
constexpr std::string_view kLackedNodes =
    "lists of nodes that the site lacks are left out of requests";
constexpr std::string_view kLackedResources =
    "devices, types of device and licences that the site lacks are left out of requests";

}  // namespace

SiteMapping::SiteMapping(Site& site, bool makes_partitions, RecordedPartitions recorded)
    : site_(site),
      index_(site.associations),
      makes_partitions_(makes_partitions),
      recorded_(std::move(recorded)),
      had_associations_(std::exchange(site.has_associations, true)),
      known_qos_(site.qos.size()) {
  if (makes_partitions) site.partitions.clear();
  for (const Partition& partition : site.partitions) facts_.push_back(facts_about(partition.nodes));
  for (const NodeKind& kind : site.nodes.kinds) {
    for (const auto& [tres, count] : kind.gres) devices_.insert({tres, site.tres.untyped(tres)});
  }
}

SiteMapping::PartitionFacts SiteMapping::facts_about(const NodeList& nodes) const {
  PartitionFacts facts;
  for_each_node(nodes, [&](NodeId node) {
    const NodeKind& kind = site_.nodes.kind_of(node);
    facts.cpus.insert({kind.cpus, kind.cpus_per_core});
  });
  return facts;
}

PartitionId SiteMapping::make_partition(std::string_view name, NodeList nodes) {
  facts_.push_back(facts_about(nodes));
  site_.partitions.push_back({.name = std::string(name),
                              .nodes = std::move(nodes),
                              .is_default = site_.partitions.empty()});
  return id_at<PartitionId>(site_.partitions.size() - 1);
}

/// An empty name is the default partition.
std::optional<PartitionId> SiteMapping::partition_named(std::string_view name) {
  const auto recorded = recorded_.find(name);
  if (makes_partitions_ && name.empty()) name = "batch";
  if (const auto known = find_named(site_.partitions, name)) return known;
  if (makes_partitions_) {
    return make_partition(name, recorded != recorded_.end()
                                    ? recorded->second
                                    : NodeList{{NodeId{0}, site_.nodes.size()}});
  }
  if (name.empty()) return default_partition(site_);
  // Columns of fixed width cut a name short.
  const auto completes = [&](const Partition& partition) {
    return name.ends_with('+') && partition.name.starts_with(name.substr(0, name.size() - 1));
  };
  if (std::ranges::count_if(site_.partitions, completes) != 1) {
    if (recorded == recorded_.end()) return std::nullopt;
    lack(kMadePartitions, std::string(name));
    return make_partition(name, recorded->second);
  }
  return id_at<PartitionId>(std::ranges::find_if(site_.partitions, completes) -
                            site_.partitions.begin());
}

std::vector<PartitionId> SiteMapping::partitions_of(const Demand& demand) {
  std::vector<std::string_view> names = read_list(demand.partition);
  // A submit filter may have sent the job elsewhere than it asked.
  const std::vector<std::string_view> asked = read_list(demand.named_partitions);
  if (!makes_partitions_ && std::ranges::count(asked, demand.partition) > 0) names = asked;
  if (names.empty()) names.emplace_back();

  std::vector<PartitionId> partitions;
  for (const std::string_view name : names) {
    const std::optional<PartitionId> found = partition_named(name);
    if (found && std::ranges::count(partitions, *found) == 0) partitions.push_back(*found);
  }
  if (partitions.empty()) lack(kLackedPartitions, demand.partition);
  return partitions;
}

/// A job that held more CPUs than rounding to cores explains held whole nodes, or else was given
/// more for a reason that the history does not show, such as `--hint=nomultithread`.
void SiteMapping::apply_held_cpus(const Demand& demand, Request& request) const {
  const PartitionId partition = request.partitions.front();
  const auto& kinds = facts_[partition].cpus;
  const std::uint64_t nodes = std::max(demand.held_nodes, 1U);
  const bool is_explained =
      request.is_exclusive || site_.partitions[partition].is_exclusive ||
      demand.size.prefers_max_nodes ||
      request.threads_per_core + request.tasks_per_core + request.cpus_per_gpu > 0 ||
      lower_case(site_.setting("SelectType")).ends_with("linear") ||
      std::ranges::any_of(kinds, [&](const auto& kind) {
        return demand.held_cpus <= request.cpus + nodes * (kind.second - 1);
      });
  if (is_explained || kinds.empty()) return;
  request.is_exclusive = std::ranges::any_of(kinds, [&](const auto& kind) {
    return nodes > 1 ? demand.held_cpus >= nodes * kind.first : demand.held_cpus == kind.first;
  });
  if (request.is_exclusive || request.memory.per == Memory::Per::kCpu) return;
  request.cpus = demand.held_cpus;
  request.cpus_per_task = 1;
  request.tasks_per_node = 0;
}

TresAmounts SiteMapping::present_devices(const TresAmounts& asked) {
  TresAmounts present;
  for (const auto& [tres, count] : asked) {
    const TresId nearest = devices_.contains(tres) ? tres : site_.tres.untyped(tres);
    if (!devices_.contains(tres)) lack(kLackedResources, site_.tres.name(tres));
    if (devices_.contains(nearest)) present.at(nearest) += count;
  }
  return present;
}

NodeList SiteMapping::present_nodes(const std::string& names) {
  try {
    return names.empty() ? NodeList() : read_host_list(names, site_.nodes);
  } catch (const InputError&) {
    lack(kLackedNodes, names);
    return {};
  }
}

Request SiteMapping::request_for(const Demand& demand, std::vector<PartitionId> partitions) {
  Request request = demand.size;
  request.partitions = std::move(partitions);
  if (demand.held_cpus > request.cpus) apply_held_cpus(demand, request);
  // Most jobs that fix their number of nodes also fix the tasks on each.
  if (demand.held_nodes > 1 && request.min_nodes == request.max_nodes && !request.counts_tasks &&
      request.tasks_per_node == 0 && request.cpus_per_task == 1 &&
      request.cpus % request.min_nodes == 0 && !request.is_exclusive &&
      !asks_for_devices(request)) {
    request.tasks_per_node = request.cpus / request.min_nodes;
  }
  if (!demand.reservation.empty()) {
    request.reservation = find_named(site_.reservations, demand.reservation);
    if (!request.reservation) lack(kLackedReservations, demand.reservation);
  }
  if (std::string feature = missing_feature(site_.nodes, request.features); !feature.empty()) {
    lack(kLackedFeatures, std::move(feature));
    request.features.clear();
  }
  request.required_nodes = present_nodes(demand.required_nodes);
  request.excluded_nodes = present_nodes(demand.excluded_nodes);
  if (node_count(request.required_nodes) > request.max_nodes)
    choose_among_named(site_.nodes, request);
  for (TresAmounts* gres :
       {&request.gres_per_node, &request.gres_per_job, &request.gres_per_task}) {
    *gres = present_devices(*gres);
  }
  request.licenses.clear();
  for (const auto& [tres, count] : demand.size.licenses) {
    if (site_.licenses[tres] > 0) request.licenses.at(tres) = count;
    if (site_.licenses[tres] == 0) lack(kLackedResources, site_.tres.name(tres));
  }
  return request;
}

std::uint32_t SiteMapping::whole_nodes(const Request& request) const {
  const auto& kinds = facts_[request.partitions.front()].cpus;
  std::uint64_t per_node = kinds.empty() ? 1 : std::max(kinds.rbegin()->first, 1U);
  if (request.tasks_per_node > 0) {
    per_node = std::min(per_node, std::uint64_t{request.tasks_per_node} * request.cpus_per_task);
  }
  return std::max({request.min_nodes, node_count(request.required_nodes),
                   static_cast<std::uint32_t>((request.cpus + per_node - 1) / per_node)});
}

AssocId SiteMapping::association_of(std::string_view user, std::string_view account,
                                    PartitionId partition) {
  if (user.empty()) user = "unknown";
  std::string chosen(account);
  if (chosen.empty() && had_associations_) {
    chosen = default_account_of(user, index_, site_.associations, [&](std::string_view) {
      lack("the site names no default account for these users, so their oldest is taken",
           std::string(user));
    });
  }
  if (chosen.empty()) chosen = "root";
  if (const auto known = index_.for_job(user, chosen, site_.partitions[partition].name))
    return *known;
  if (had_associations_) lack(kLackedAssociations, fmt::format("{} in {}", user, chosen));
  return add_association(user, chosen, index_, site_);
}

/// Empty if the association's default is. Otherwise it is one of the association's own, if it can
/// be.
std::string SiteMapping::qos_allowed_in(PartitionId partition, AssocId assoc) const {
  const AccessList& access = site_.partitions[partition].qos_access;
  const std::vector<std::string>& allowed = access.allowed;
  const auto is_allowed = [&](QosId qos) {
    const bool is_listed =
        std::ranges::count(allowed.empty() ? access.denied : allowed, site_.qos[qos].name) > 0;
    return is_listed != allowed.empty();
  };
  if (is_allowed(default_qos_of(assoc, site_))) return {};
  const auto own = site_.associations.inherited(assoc, &AssociationRules::qos);
  for (const QosId qos : own.value_or(std::vector<QosId>())) {
    if (is_allowed(qos)) return site_.qos[qos].name;
  }
  return allowed.empty() ? std::string() : allowed.front();
}

std::vector<QosId> SiteMapping::qos_of(std::string_view names, AssocId assoc, PartitionId partition,
                                       bool has_used) {
  const std::string in_place_of_default =
      names.empty() && has_used ? qos_allowed_in(partition, assoc) : "";
  if (!in_place_of_default.empty()) {
    lack("jobs with no QOS get one that their partition allows", in_place_of_default);
    names = in_place_of_default;
  }
  std::vector<QosId> chosen;
  for (const std::string_view name : read_list(names)) {
    const QosId qos = site_.ensure_qos(name);
    if (std::ranges::count(chosen, qos) > 0) continue;
    chosen.push_back(qos);
    const bool is_made = index(qos) >= known_qos_;
    if (is_made && had_associations_) lack(kLackedQos, site_.qos[qos].name);

    auto allowed = site_.associations.inherited(assoc, &AssociationRules::qos);
    if (!allowed || std::ranges::count(*allowed, qos) > 0 || !(is_made || has_used)) continue;
    if (!is_made) {
      lack(kLackedAccess,
           fmt::format("{} in {}", site_.qos[qos].name, site_.associations.account_of(assoc)));
    }
    // A list of one is also the default, which must not change.
    const QosId usual = default_qos_of(assoc, site_);
    allowed->push_back(qos);
    site_.associations.edit_rules(assoc).default_qos = usual;
    site_.associations.edit_rules(assoc).qos = std::move(allowed);
  }
  if (chosen.empty()) chosen.push_back(default_qos_of(assoc, site_));
  return chosen;
}

void SiteMapping::report(const Notify& notify) const {
  for (const auto& [sentence, names] : lacks_) {
    std::vector<std::string> shown;
    for (const std::string& name : names) {
      if (shown.size() < kNamesInNotice) shown.push_back(excerpt(name));
    }
    const std::size_t others = names.size() - shown.size();
    notify(fmt::format("{}: {}{}", sentence, fmt::join(shown, ", "),
                       others > 0 ? fmt::format(" and {} more", others) : ""));
  }
}

}  // namespace fairwarp
