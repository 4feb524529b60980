// The calls on partitions, QOS, nodes, switches, licences and reservations.

#include <algorithm>
#include <utility>

#include "apps/library/engine.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_limits.hpp"

namespace fairwarp::library {
namespace {

/// Slurm's HOURLY. Backfill tries a job again at the end of each occurrence in its window.
constexpr std::int64_t kShortestPeriod = 3'600;

bool is_there(const Reservation& reservation) {
  return reservation.during.begin < reservation.during.end;
}

}  // namespace

Engine::Engine(Setup setup, const Execution& execution)
    : text_(std::move(setup.text)),
      tres_(std::move(setup.tres)),
      execution_(execution),
      controller_(std::move(setup.site), std::move(setup.config), execution) {
  associations_.insert(FAIRWARP_ROOT, {kRootAssoc, false});
}

void Engine::set(std::span<const std::string> lines) {
  Site changed{.tres = site().tres, .partitions = site().partitions, .qos = site().qos};
  apply_named_settings(lines, controller_.config(), changed, execution_.notify);
  for (std::uint32_t i = 0; !lines.empty() && i < changed.partitions.size(); ++i) {
    controller_.put_partition(PartitionId{i}, changed.partitions[PartitionId{i}]);
  }
  for (std::uint32_t i = 0; !lines.empty() && i < changed.qos.size(); ++i) {
    controller_.put_qos(QosId{i}, changed.qos[QosId{i}]);
  }
  // A line undoes all that it did before, so only its last place counts.
  for (const std::string& line : lines) {
    std::erase(text_.settings, line);
    text_.settings.push_back(line);
  }
}

void Engine::put_nodes(const InputArray<fairwarp_node>& nodes) {
  const auto record_of = [&](const fairwarp_node& node) {
    check_partitions(node.partitions, node.partition_count, site().partitions.size());
    checked("unused", node.unused, 0, 0);
    NodeShare all = tres_.read_share(checked("cpus", node.cpus, 1, kMaxProcs), node.tres);
    // g++ 12 destroys a nested aggregate twice if a later initialiser throws, so no check is in
    // one.
    slurm::NodeRecord record;
    NodeKind& kind = record.kind;
    kind.cpus = node.cpus;
    kind.cpus_per_core = std::max(checked("cpus_per_core", node.cpus_per_core, 0, node.cpus), 1U);
    kind.cpus_per_socket =
        std::max(checked("cpus_per_socket", node.cpus_per_socket, 0, node.cpus), 1U);
    kind.memory = all.memory;
    kind.gres = std::move(all.gres);
    kind.weight = node.weight;
    kind.shown_tres = tres_.read(node.tres, TresList::Kind::kAny, kMostOnANode);
    if (checked_flag("is_down", node.is_down)) record.state = NodeState::kDown;
    for (const std::string_view feature :
         read_list(node.features == nullptr ? "" : node.features)) {
      kind.features.emplace_back(feature);
    }
    std::ranges::sort(kind.features);
    for (const std::uint32_t partition : std::span(node.partitions, node.partition_count)) {
      record.partitions.push_back(PartitionId{partition});
    }
    return record;
  };
  std::vector<slurm::NodeRecord> records;
  std::size_t total = controller_.live_site().node_count();
  check_each("nodes", nodes, [&](const fairwarp_node& node) {
    total += controller_.live_site().has_node(node.id) ? 0 : 1;
    checked("the number of nodes", total, 0, kMaxNodes - 1);
    records.push_back(record_of(node));
  });
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    controller_.put_node(nodes[i].id, std::move(records[i]));
  }
}

void Engine::remove_nodes(std::span<const std::uint64_t> ids) {
  check_each("ids", ids, [&](std::uint64_t id) {
    if (!controller_.live_site().has_node(id))
      throw InputError(fmt::format("there is no node {}", id));
  });
  for (const std::uint64_t id : ids) controller_.remove_node(id);
}

void Engine::set_switches(const InputArray<fairwarp_switch>& switches) {
  checked("count", switches.size(), 0, kMaxNodes);
  std::vector<slurm::SwitchRecord> records;
  std::vector<std::uint32_t> depths;
  check_each("switches", switches, [&](const fairwarp_switch& each) {
    slurm::SwitchRecord record{.nodes = checked_ranges(each.ranges, each.range_count)};
    if (each.parent != FAIRWARP_UNLIMITED) {
      if (each.parent >= records.size() || !records[each.parent].nodes.empty()) {
        throw InputError(
            fmt::format("parent is {}; expected an earlier switch without nodes", each.parent));
      }
      record.parent = static_cast<std::uint32_t>(each.parent);
    }
    depths.push_back(
        checked("the depth", record.parent ? depths[each.parent] + 1 : 0, 0, kMaxTreeDepth));
    records.push_back(std::move(record));
  });
  controller_.set_switches(std::move(records));
}

void Engine::set_licenses(const std::uint64_t* tres) {
  controller_.set_licenses(tres_.read(tres, TresList::Kind::kLicense, kMostOnANode));
}

ReservationId Engine::reservation_with(std::uint64_t id) {
  if (const auto found = reservations_.find(id); found != reservations_.end()) return found->second;
  // Every job's trials go through all the places, so one that is of no more use is taken again.
  std::set<ReservationId> named;
  for (const Request& request : site().requests) {
    if (request.reservation) named.insert(*request.reservation);
  }
  const auto unused = std::ranges::find_if(reservations_, [&](const auto& each) {
    return !is_there(site().reservations[each.second]) && !named.contains(each.second);
  });
  const ReservationId place = unused == reservations_.end()
                                  ? site().reservations.next_id()
                                  : reservations_.extract(unused).mapped();
  controller_.remove_reservation(place);
  return reservations_[id] = place;
}

void Engine::put_reservations(const InputArray<fairwarp_reservation>& reservations) {
  std::vector<std::pair<Reservation, slurm::KeyRanges>> records;
  check_each("reservations", reservations, [&](const fairwarp_reservation& each) {
    checked("id", each.id, 1, UINT64_MAX);
    const Interval during{checked_time("start", each.start),
                          checked_time_or_never("end", each.end)};
    if (during.end <= during.begin) throw InputError("end is not after start");
    const Duration period{
        each.period == 0 ? 0 : checked("period", each.period, kShortestPeriod, kLatestTime)};
    if (each.period != 0 && period < during.end - during.begin) {
      throw InputError(fmt::format("period is {}, which is less than it lasts", each.period));
    }
    checked("unused", each.unused, 0, 0);
    const bool is_maintenance = checked_flag("is_maintenance", each.is_maintenance);
    const bool closes = checked_flag("closes_partitions", each.closes_partitions);
    records.emplace_back(
        Reservation{.during = during,
                    .is_flexible = checked_flag("is_flexible", each.is_flexible),
                    .takes_any_nodes = checked_flag("takes_any_nodes", each.takes_any_nodes),
                    .closes_partitions = closes || is_maintenance,
                    .is_maintenance = is_maintenance,
                    .may_overlap = checked_flag("may_overlap", each.may_overlap),
                    .period = period},
        checked_ranges(each.ranges, each.range_count));
  });
  for (std::size_t i = 0; i < records.size(); ++i) {
    auto& [reservation, nodes] = records[i];
    controller_.put_reservation(reservation_with(reservations[i].id), std::move(reservation),
                                std::move(nodes));
  }
}

void Engine::remove_reservations(std::span<const std::uint64_t> ids) {
  check_each("ids", ids, [&](std::uint64_t id) {
    const auto found = reservations_.find(id);
    if (found != reservations_.end() && is_there(site().reservations[found->second])) return;
    throw InputError(fmt::format("there is no reservation {}", id));
  });
  for (const std::uint64_t id : ids) controller_.remove_reservation(reservations_[id]);
}

}  // namespace fairwarp::library
