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
    : slots_(slots),
      limits_(limits),
      up_(slots.in_service()),
      awake_(NodeSet::all(nodes.size())),
      rests_until_(nodes.size()) {
  SlotAllocation beyond_limit;
  std::size_t oversubscribed = 0;
  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    const std::uint32_t cpus = slots.capacity(NodeId{i});
    const std::uint32_t limit =
        rules.hosts.empty() ? cpus
                            : limits_of_host(rules, nodes.name(NodeId{i})).slots.value_or(cpus);
    usable_.push_back(std::min(cpus, limit));
    if (limit < cpus) beyond_limit.add(NodeId{i}, cpus - limit);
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
  std::uint32_t slots_left = needs.slots;
  std::uint32_t hosts_left = needs.min_nodes;
  if (search.held != nullptr) {
    slots_left -= search.held->slots;
    hosts_left -= std::min(hosts_left, static_cast<std::uint32_t>(search.held->parts.size()));
  }
  for (std::size_t word = 0; word < awake_.words().size(); ++word) {
    for (std::uint64_t bits = offered(search, word); bits != 0 && slots_left > 0;
         bits &= bits - 1) {
      const auto host = id_at<NodeId>(word * NodeSet::kWordBits + std::countr_zero(bits));
      const std::uint32_t room = room_on(search, host);
      const std::uint32_t had = slots_held_on(search.held, host);
      if (room == 0 || had + room < needs.least_per_node) continue;
      if (had == 0 && hosts_left > 0) --hosts_left;
      // Each host that it still needs is left a slot.
      const std::uint32_t count =
          std::min({room, needs.most_per_node - had, slots_left - hosts_left});
      if (count == 0) continue;
      found.parts.push_back({host, count, needs.is_exclusive ? usable_[host] : count});
      found.slots += count;
      slots_left -= count;
    }
    if (slots_left == 0) return true;
  }
  return false;
}

void Hosts::rest(const Holding& holding, Instant until) {
  NodeRun run;
  for (const Holding::Part& part : holding.parts) {
    awake_.erase(part.host);
    rests_until_[part.host] = std::max(rests_until_[part.host], until);
    if (run.count > 0 && run.end_index() != index(part.host)) {
      wakings_.emplace(until, std::exchange(run, {}));
    }
    if (run.count++ == 0) run.first = part.host;
  }
  wakings_.emplace(until, run);
}

void Hosts::wake(Instant now) {
  for (; next_waking() <= now; wakings_.pop()) {
    for_each_node({&wakings_.top().second, 1}, [&](NodeId host) {
      if (rests_until_[host] <= now) awake_.insert(host);
    });
  }
}

}  // namespace fairwarp::lsf
