#include "scheduler/slurm/views/obstacle.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <vector>

namespace fairwarp::slurm {
namespace {

/// The parts of the nodes that are imagined to be free.
struct Freed {
  bool devices = false;
  bool memory = false;
  bool cpus = false;
};

std::vector<Amount> use_of(NodeId node, Freed freed, const Dispatch& dispatch) {
  const Layout& layout = dispatch.layout();
  const Machine& machine = dispatch.machine();
  const bool is_taken_whole = !machine.idle().contains(node) && machine.used(node)[kCpuSlot] == 0;
  const Row real = is_taken_whole ? layout.capacity(node) : machine.used(node);
  std::vector<Amount> used(real.begin(), real.end());
  for (std::size_t slot = 0; slot < used.size(); ++slot) {
    const bool is_device =
        slot >= kFirstDeviceSlot && slot - kFirstDeviceSlot < layout.devices().size();
    if (slot == kMemorySlot ? freed.memory : is_device ? freed.devices : freed.cpus) used[slot] = 0;
  }
  return used;
}

/// Whether the nodes offer enough in sum. Node selection may still find no way to use it.
bool offer_enough(const Needs& needs, const NodeSet& nodes, Freed freed, const Dispatch& dispatch) {
  const Layout& layout = dispatch.layout();
  std::vector<Amount> cpus;
  std::vector<Amount> devices;
  nodes.for_each([&](NodeId node) {
    std::vector<Amount> used = use_of(node, freed, dispatch);
    if (needs.meets_sharing) {
      const Sharing& sharing = layout.sharing();
      sharing.view(needs.tenancy, sharing.stages(needs.tenancy, false, Purpose::kStart).back(),
                   layout.shape(node), std::vector(used), used);
    }
    const Amount offered = needs.offer(layout.shape(node), used, true);
    if (offered == 0) return;
    cpus.push_back(offered);
    Amount& free = devices.emplace_back();
    if (!needs.sums_gres()) return;
    for (const std::uint32_t slot : needs.gres.front().slots) {
      free += layout.capacity(node)[slot] - used[slot];
    }
  });
  const auto sum_of_largest = [&](std::vector<Amount>& amounts) {
    std::ranges::sort(amounts, std::greater{});
    amounts.resize(std::min<std::size_t>(amounts.size(), needs.max_nodes));
    return std::reduce(amounts.begin(), amounts.end());
  };
  return cpus.size() >= needs.min_nodes && sum_of_largest(cpus) >= needs.cpus &&
         (!needs.sums_gres() || sum_of_largest(devices) >= needs.gres.front().per_job);
}

bool would_fit_on_any_socket(const Needs& needs, const NodeSet& nodes, const Dispatch& dispatch) {
  Needs unbound = needs;
  unbound.enforces_binding = false;
  for (GresNeed& need : unbound.gres) need.ignores_sockets = true;
  return needs.wants_gpus && offer_enough(unbound, nodes, {}, dispatch);
}

/// `nodes` are those that the job may use, and have no room for it.
Obstacle shortage_on(NodeSet nodes, const Needs& needs, const Dispatch& dispatch) {
  using enum Obstacle::Kind;
  // A job that requires all its nodes has no use for others.
  if (const NodeList& required = needs.request->required_nodes;
      node_count(required) >= needs.max_nodes) {
    nodes &= NodeSet::of(dispatch.layout().nodes(), required);
  }
  if (!offer_enough(needs, nodes, {}, dispatch)) {
    Needs eased = needs;
    eased.meets_sharing = false;
    if (needs.meets_sharing && offer_enough(eased, nodes, {.cpus = needs.tenancy.shares}, dispatch))
      return {kSharing};
    eased = needs;
    if (!needs.request->takes_any_size) eased.max_cpus_per_node = kUnlimitedCount;
    if (offer_enough(eased, nodes, {}, dispatch)) return {kCpuCap};
  }
  if (needs.is_whole) {
    const std::uint32_t idle = nodes.count_in(dispatch.machine().idle());
    return {.kind = offer_enough(needs, nodes, {}, dispatch) ? kShape : kIdleNodes,
            .idle_nodes = idle};
  }
  if (offer_enough(needs, nodes, {}, dispatch)) return {kShape};
  if (would_fit_on_any_socket(needs, nodes, dispatch)) return {kSocket};
  constexpr std::array<Freed, 6> kFewestFirst{{{true, false, false},
                                               {false, true, false},
                                               {false, false, true},
                                               {true, true, false},
                                               {true, false, true},
                                               {false, true, true}}};
  for (const Freed freed : kFewestFirst) {
    if (offer_enough(needs, nodes, freed, dispatch)) {
      return {kResources, freed.devices, freed.memory, freed.cpus};
    }
  }
  return {kResources, !needs.gres.empty(), true, true};
}

/// The first to begin of those that keep any of `nodes` from the job.
std::optional<ReservationId> reservation_on(const NodeSet& nodes, const Entry& entry, Instant now,
                                            const Site& site) {
  const std::optional<ReservationId> own = entry.needs->request->reservation;
  std::optional<ReservationId> first;
  Instant first_begin = now + entry.time_limit;
  for (std::uint32_t i = 0; i < site.reservations.size(); ++i) {
    const ReservationId id{i};
    const Interval held = occurrence(site.reservations[id], now);
    const bool is_kept_off = !own || site.reservations[*own].gives_way_to(site.reservations[id]);
    if (is_kept_off && held.end > now && held.begin < first_begin &&
        nodes.count_in(site.reservations[id].nodes) > 0) {
      first = id;
      first_begin = held.begin;
    }
  }
  return first;
}

}  // namespace

Obstacle obstacle_to(const Entry& entry, Dispatch& dispatch, Instant now,
                     std::span<const std::pair<JobKey, RunningJob>> started) {
  using enum Obstacle::Kind;
  const Needs& needs = *entry.needs;
  const Layout& layout = dispatch.layout();
  Obstacle licensed{kLicenses};
  bool lacks_licenses = false;
  for (const auto& [license, all] : layout.site().licenses) {
    std::uint64_t& in_use = licensed.licenses_in_use.at(license);
    for (const auto& [key, job] : dispatch.running()) in_use += job.tres[license];
    for (const auto& [key, job] : started) in_use += job.tres[license];
    const std::uint64_t wanted = needs.request->licenses[license];
    lacks_licenses |= wanted > 0 && in_use + wanted > all;
  }
  if (lacks_licenses) return licensed;

  NodeSet up = dispatch.eligibility().suitable(needs);
  up.erase(needs.request->excluded_nodes);
  const NodeSet suitable = up;
  up &= layout.usable(entry.partition());
  NodeSet open = up;
  dispatch.eligibility().withhold(needs, {{now, now + entry.time_limit}}, open);
  if (dispatch.place(entry, open, now)) return {kOtherJobs};

  Selector& selector = dispatch.selector();
  if (dispatch.heeds_owners(entry) && selector.fits_now(needs, open)) return {kOtherUsers};
  const bool could_fit = selector.fits_when_idle(needs, open);
  if (const auto reservation = reservation_on(up, entry, now, layout.site());
      reservation && !needs.request->reservation &&
      (could_fit ? selector.fits_now(needs, up) : selector.fits_when_idle(needs, up))) {
    return {.kind = kReservation, .reservation = reservation};
  }
  if (!could_fit && up != suitable && selector.fits_when_idle(needs, suitable)) {
    return {kNodesOutOfService};
  }
  return shortage_on(open, needs, dispatch);
}

TresAmounts tres_to_be_charged(const Needs& needs, std::span<const NodeRun> nodes,
                               Dispatch& dispatch) {
  const Layout& layout = dispatch.layout();
  Selector& selector = dispatch.selector();
  const NodeSet& suitable = dispatch.eligibility().suitable(needs);
  NodeSet planned = NodeSet::of(layout.nodes(), nodes);
  planned &= suitable;
  const bool fits = (!nodes.empty() && selector.fits_when_idle(needs, planned)) ||
                    selector.fits_when_idle(needs, suitable);
  return fits ? needs.tres_of(layout, selector.allocation()) : needs.tres;
}

}  // namespace fairwarp::slurm
