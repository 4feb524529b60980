#include "scheduler/lsf/hosts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "host/formats/lsf/host_names.hpp"

namespace fairwarp::lsf {
namespace {

std::uint32_t slots_held_on(const Holding* held, NodeId host) {
  if (held == nullptr) return 0;
  const auto part = std::ranges::lower_bound(held->parts, host, {}, &Holding::Part::host);
  return part != held->parts.end() && part->host == host ? part->slots : 0;
}

}  // namespace

Hosts::Hosts(const LsfRules& rules, const Nodes& nodes, SlotMap& slots, const SlotLimits& limits,
             const Notify& notify)
    : slots_(slots), limits_(limits), up_(slots.in_service()), awake_(NodeSet::all(nodes.size())) {
  SlotAllocation beyond_limit;
  std::size_t oversubscribed = 0;
  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    const std::uint32_t cpus = slots.capacity(NodeId{i});
    const std::uint32_t limit =
        rules.hosts.empty() ? cpus
                            : limits_of_host(rules, nodes.name(NodeId{i})).slots.value_or(cpus);
    usable_.push_back(std::min(cpus, limit));
    if (limit < cpus) beyond_limit.add({NodeId{i}, 1}, cpus - limit);
    oversubscribed += limit > cpus ? 1 : 0;
  }
  slots.take(beyond_limit);
  if (oversubscribed > 0) {
    notify(fmt::format("MXJ is above the CPUs of {} hosts, which get one slot for each CPU",
                       oversubscribed));
  }
}

/// One word of the bitmap of hosts that are worth a look.
std::uint64_t Hosts::offered(const HostSearch& search, std::size_t word) const {
  using enum HostSearch::Ignoring;
  std::uint64_t bits = slots_.open().words()[word];
  if (search.ignoring >= kJobs || search.spare != nullptr) {
    bits = (search.ignoring == kOutages ? up_ : slots_.in_service()).words()[word];
  }
  if (search.ignoring == kNothing) bits &= awake_.words()[word];
  return bits & search.allowed.words()[word] & search.suitable.words()[word];
}

std::uint32_t Hosts::room_on(const HostSearch& search, NodeId host) const {
  using enum HostSearch::Ignoring;
  std::uint32_t room = search.ignoring >= kJobs ? usable_[host] : slots_.free(host);
  if (search.spare != nullptr) {
    if (const auto spare = search.spare->find(host); spare != search.spare->end())
      room += spare->second;
  }
  if (room == 0 || (search.needs.is_exclusive && room < usable_[host])) return 0;
  if (search.caps.on_each_host.empty()) return room;
  return std::min(room, limits_.room_on(search.caps, host, search.ignoring >= kHostLimits));
}

bool Hosts::gather(const HostSearch& search, Holding& found) const {
  const SlotNeeds& needs = search.needs;
  found.parts.clear();
  found.slots = 0;
  SlotsLacking lacking{needs.slots, needs.min_nodes};
  if (search.held != nullptr) {
    lacking.slots -= search.held->slots;
    lacking.nodes -= std::min(lacking.nodes, static_cast<std::uint32_t>(search.held->parts.size()));
  }
  if (lacking.slots == 0) return true;

  const auto keep = [&](NodeRun hosts, std::uint32_t slots) {
    found.parts.push_back(
        {hosts.first, slots, needs.is_exclusive ? usable_[hosts.first] : slots, hosts.count});
    found.slots += hosts.count * slots;
  };
  const auto take = [&](NodeRun hosts) {
    const std::uint32_t room = room_on(search, hosts.first);
    const std::uint32_t had = slots_held_on(search.held, hosts.first);
    const std::uint32_t most = std::min(room, needs.most_per_node - had);
    if (most == 0 || had + room < needs.least_per_node) return false;
    if (had == 0) {
      while (hosts.count > 0 && lacking.slots > 0) {
        const auto [taken, slots] = lacking.take(hosts, most);
        keep(taken, slots);
      }
    } else if (const std::uint32_t more = std::min(most, lacking.slots - lacking.nodes); more > 0) {
      // A host that the job is already on is not one of those that it lacks.
      keep(hosts, more);
      lacking.slots -= more;
    }
    return lacking.slots == 0;
  };
  const bool hosts_differ =
      search.held != nullptr || search.spare != nullptr || !search.caps.on_each_host.empty();
  return slots_.for_each_stretch(
      slots_.all_nodes(), hosts_differ ? 1 : needs.slots,
      [&](std::size_t word) { return offered(search, word); }, take);
}

void Hosts::rest(const Holding& holding, Instant until) {
  for (const Holding::Part& part : holding.parts) {
    const NodeRun hosts = part.hosts();
    if (awake_.count_in(hosts) < hosts.count) {
      for_each_node({&hosts, 1}, [&](NodeId host) {
        if (!awake_.contains(host)) ++further_rests_[host];
      });
    }
    awake_.erase(hosts);
    wakings_.emplace(until, hosts);
  }
}

void Hosts::wake(Instant now) {
  for (; next_waking() <= now; wakings_.pop()) {
    const NodeRun hosts = wakings_.top().second;
    awake_.insert(hosts);
    for (auto rest = further_rests_.lower_bound(hosts.first);
         rest != further_rests_.end() && index(rest->first) < hosts.end_index();) {
      awake_.erase(rest->first);
      rest = --rest->second == 0 ? further_rests_.erase(rest) : std::next(rest);
    }
  }
}

}  // namespace fairwarp::lsf
