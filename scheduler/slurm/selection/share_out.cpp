#include "scheduler/slurm/selection/share_out.hpp"

#include <algorithm>
#include <numeric>

namespace fairwarp::slurm {
namespace {

/// What one node is to run.
struct Load {
  NodeOffer offer;
  Amount most_tasks = 0;
  Amount tasks = 1;
  BySocket cores{};
};

/// Each node has a task. The others go round the nodes, a core's worth at a time. Returns how many
/// found no room.
Amount deal_tasks(const Needs& needs, std::span<const Seat> seats, std::span<Load> loads,
                  Amount left) {
  const auto give = [&](Load& load, Amount count) {
    count = std::clamp<Amount>(std::min(count, load.most_tasks - load.tasks), 0, left);
    load.tasks += count;
    left -= count;
    return count;
  };
  const auto on_core = [&](std::size_t i) {
    return std::max<Amount>(seats[i].shape->cpus_per_core / needs.cpus_per_task, 1);
  };
  // The core of the first task is filled before another is begun.
  for (std::size_t i = 0; i < loads.size() && left > 0; ++i) {
    give(loads[i], loads[i].tasks == 1 && needs.cpus_per_task < seats[i].shape->cpus_per_core);
  }
  while (left > 0) {
    Amount in_round = 0;
    for (std::size_t i = 0; i < loads.size(); ++i) {
      if (loads[i].tasks < loads[i].most_tasks) in_round += on_core(i);
    }
    if (in_round == 0) break;
    const Amount rounds = std::max<Amount>(left / in_round, 1);
    for (std::size_t i = 0; i < loads.size(); ++i) give(loads[i], rounds * on_core(i));
  }
  return left;
}

void count_tasks(const Needs& needs, std::span<const Seat> seats, std::span<Load> loads) {
  const Amount per_node = needs.request->tasks_per_node;
  const auto set_room = [&](bool heeds_devices) {
    for (std::size_t i = 0; i < loads.size(); ++i) {
      loads[i].most_tasks = std::min(
          {seats[i].grant.cpus / needs.cpus_per_task,
           per_node > 0 && (heeds_devices || needs.ties_cpus_to_gpus) ? per_node : kUnlimitedCount,
           heeds_devices ? loads[i].offer.tasks : kUnlimitedCount});
    }
  };
  set_room(true);
  const Amount left =
      deal_tasks(needs, seats, loads, needs.tasks_on(seats.size()) - std::ssize(seats));
  if (needs.gres.empty() && !needs.offers_whole_tasks) {
    // Tasks that found no room go to the first nodes all the same, and get the CPUs that are left.
    for (Load& load : loads.first(std::clamp<Amount>(left, 0, std::ssize(loads)))) ++load.tasks;
  }
  if (left == 0 || needs.gres.empty() || needs.gres.front().per_task > 0) return;
  set_room(false);
  deal_tasks(needs, seats, loads, left);
}

/// By blocks, the cores come from the fullest socket that has them all, or else the emptiest.
void pick_cores_in_blocks(const NodeShape& shape, BySocket free, Amount left, BySocket& picked) {
  const auto sockets = std::span(free).first(shape.sockets);
  while (left > 0) {
    const auto best = std::ranges::min_element(
        sockets, {}, [&](Amount cores) { return std::pair(cores < left, std::abs(cores - left)); });
    if (*best == 0) return;
    const auto taken = static_cast<std::int32_t>(std::min<Amount>(std::exchange(*best, 0), left));
    picked[best - sockets.begin()] = taken;
    left -= taken;
  }
}

/// By turns, whole tasks first fill the sockets in order, and single cores then go round them.
void pick_cores_in_turn(const Needs& needs, const NodeShape& shape, BySocket free, Amount left,
                        BySocket& picked) {
  const Amount threads = needs.threads_on(shape);
  if (needs.request->tasks_per_socket > 0) {
    // The first sockets that the job can do without are left alone.
    Amount all = sum_of(free, shape);
    for (std::uint32_t socket = 0; socket < shape.sockets; ++socket) {
      if (all - free[socket] >= left) all -= std::exchange(free[socket], 0);
    }
  } else if (needs.cpus_per_task > 1) {
    for (std::uint32_t socket = 0; socket < shape.sockets; ++socket) {
      const Amount cpus = free[socket] * threads / needs.cpus_per_task * needs.cpus_per_task;
      const Amount cores = std::min<Amount>(needs.cores_for(cpus, threads), free[socket]);
      picked[socket] = static_cast<std::int32_t>(std::min(cores, left));
      left -= picked[socket];
    }
  }
  for (Amount before = -1; left > 0 && left != before;) {
    before = left;
    const Amount rounds = std::max<Amount>(left / shape.sockets, 1);
    for (std::uint32_t socket = 0; socket < shape.sockets; ++socket) {
      const Amount taken = std::min({rounds, left, Amount{free[socket] - picked[socket]}});
      picked[socket] += static_cast<std::int32_t>(taken);
      left -= taken;
    }
  }
}

/// Fills in a row's CPUs and cores, for tasks that use so many CPUs.
void take_cores(const Layout& layout, const Needs& needs, const Seat& seat, Amount cpus, Load& load,
                std::span<Amount> row) {
  const NodeShape& shape = *seat.shape;
  Amount cores = needs.cores_for(cpus, needs.threads_on(shape));
  if (needs.cpu_unit == CpuUnit::kSocket && shape.sockets == 1) {
    const Amount per_socket = shape.cpus_per_socket / shape.cpus_per_core;
    cores = divided_up(cores, per_socket) * per_socket;
  }
  if (shape.sockets == 1) {
    const Amount free = (shape.capacity[kCpuSlot] - seat.used[kCpuSlot]) / shape.cpus_per_core;
    load.cores[0] = static_cast<std::int32_t>(std::min(cores, free));
  } else if (needs.cpu_unit == CpuUnit::kCpu || layout.config().cores_in_blocks) {
    pick_cores_in_blocks(shape, load.offer.cores, cores, load.cores);
  } else {
    pick_cores_in_turn(needs, shape, load.offer.cores, cores, load.cores);
  }

  for (std::uint32_t socket = 0; shape.tracks_cores() && socket < shape.sockets; ++socket) {
    const std::size_t slot = shape.core_slot(socket);
    const auto free_at = [&](std::size_t at) { return shape.capacity[at] - seat.used[at]; };
    Amount restricted = std::min(load.cores[socket], load.offer.restricted[socket]);
    if (needs.cpu_unit == CpuUnit::kSocket && shape.sockets > 1 && load.cores[socket] > 0) {
      restricted = shape.restricted_per_gpu > 0 ? free_at(slot + 1) : 0;
      load.cores[socket] = static_cast<std::int32_t>(free_at(slot) + restricted);
    }
    row[slot] = load.cores[socket] - restricted;
    if (restricted > 0) row[slot + 1] = restricted;
  }
  row[kCpuSlot] = sum_of(load.cores, shape) * shape.cpus_per_core;
  if (const std::size_t slot = layout.uncharged_slot(); slot != 0) {
    row[slot] = std::max<Amount>(row[kCpuSlot] - cpus, 0);
  }
}

/// Takes up to `count` more devices into a row, and returns how many. First each socket gives its
/// part by the job's cores there; then come those of no socket, those beside its cores, and others.
Amount take_devices(const Needs& needs, const GresNeed& need, const Seat& seat, const Load& load,
                    Amount count, std::span<Amount> row) {
  const Amount wanted = count;
  const auto take = [&](Amount most, auto is_source) {
    for (const DeviceSlot& source : need.sources) {
      if (!is_source(need.ignores_sockets ? kAnySocket : source.socket)) continue;
      const Amount free = free_in(need, source, *seat.shape, seat.used) - row[source.slot];
      // Shares come from one GPU.
      if (need.is_shared && free < count && !needs.spreads_shares) continue;
      const Amount taken = std::clamp<Amount>(free, 0, std::min(most, count));
      row[source.slot] += taken;
      count -= taken;
      most -= taken;
    }
  };
  const Amount cores = sum_of(load.cores, *seat.shape);
  for (std::uint32_t socket = 0; socket < seat.shape->sockets && !need.is_shared; ++socket) {
    if (load.cores[socket] == 0) continue;
    take(need.per_socket > 0 ? need.per_socket : wanted * load.cores[socket] / cores,
         [&](std::uint32_t own) { return own == socket; });
  }
  take(count, [](std::uint32_t own) { return own == kAnySocket; });
  take(count, [&](std::uint32_t own) { return own != kAnySocket && load.cores[own] > 0; });
  take(count, [](std::uint32_t /*own*/) { return true; });
  return wanted - count;
}

/// Devices that are counted for the whole job go to the first nodes, with one left for each other.
void share_devices(const Needs& needs, std::size_t which, std::span<const Seat> seats,
                   std::span<const Load> loads, std::span<Amount> rows) {
  const GresNeed& need = needs.gres[which];
  const std::size_t size = rows.size() / seats.size();
  Amount left = need.per_job;
  for (std::size_t i = 0; i < seats.size(); ++i) {
    const Load& load = loads[i];
    const std::span<Amount> row = rows.subspan(i * size, size);
    Amount count = std::max(need.per_node, need.per_task * load.tasks);
    if (need.per_socket > 0) {
      const auto in_use = std::ranges::count_if(load.cores, [](Amount cores) { return cores > 0; });
      count = std::min(count, need.per_socket * std::max<Amount>(in_use, 1));
    }
    if (count == 0) {
      const Amount others = std::ssize(seats) - 1 - static_cast<Amount>(i);
      count = std::min(left - others, load.offer.devices[which]);
      const bool names_cpus =
          need.is_gpu && (needs.request->cpus_per_gpu > 0 || need.tasks_each > 0);
      if (names_cpus) count = std::min(count, row[kCpuSlot] / need.cpus_each);
      count = std::max<Amount>(count, 1);
    }
    left -= take_devices(needs, need, seats[i], load, count, row);
  }
  for (std::size_t i = 0; i < seats.size() && left > 0; ++i) {
    left -= take_devices(needs, need, seats[i], loads[i], left, rows.subspan(i * size, size));
  }
}

void take_memory(const Layout& layout, const Needs& needs, const Seat& seat,
                 std::span<Amount> row) {
  const NodeShape& shape = *seat.shape;
  Amount cpus = layout.charged_cpus(row);
  // Only --threads-per-core spares a job the memory of the threads that it leaves idle.
  if (needs.request->threads_per_core > 0 && needs.cpu_unit != CpuUnit::kCpu) {
    cpus = cpus / shape.cpus_per_core *
           std::min<Amount>(shape.cpus_per_core, needs.request->threads_per_core);
  }
  // Where memory is not shared out, running jobs may hold more than the node has.
  row[kMemorySlot] =
      std::clamp<Amount>(shape.capacity[kMemorySlot] - seat.used[kMemorySlot], 0,
                         needs.memory_on(shape.capacity, cpus) + needs.gpu_memory_in(row));
}

/// A job that shares whole nodes has all their cores, the devices that are left, and its memory.
std::vector<Amount> whole_rows(const Layout& layout, const Needs& needs,
                               std::span<const Seat> seats) {
  std::vector<Amount> rows;
  for (const Seat& seat : seats) {
    std::ranges::copy(seat.shape->capacity, std::back_inserter(rows));
    const std::span<Amount> row = std::span(rows).last(layout.row_size());
    for (const DeviceSlot& device : layout.devices()) {
      row[device.slot] = std::max<Amount>(row[device.slot] - seat.used[device.slot], 0);
    }
    take_memory(layout, needs, seat, row);
    layout.sharing().enter(needs.tenancy, *seat.shape, {}, seat.used, row);
  }
  return rows;
}

/// The offer of an idle node as selection first sees it, and the reach in which it has one.
std::pair<Terms, Reach> idle_terms(const Layout& layout, const Needs& needs, KindId kind) {
  const auto within = [&](Reach reach) {
    return Terms(needs, node_offer(needs, layout.shape(kind), layout.nothing(), false, reach));
  };
  const Terms near = within(Reach::kNear);
  const bool is_enough =
      Amount{near.cpus} * needs.max_nodes >= needs.cpus &&
      (!needs.sums_gres() || near.gres * needs.max_nodes >= needs.gres[0].per_job);
  return is_enough ? std::pair(near, Reach::kNear) : std::pair(within(Reach::kAny), Reach::kAny);
}

}  // namespace

std::vector<Amount> share_out(const Layout& layout, const Needs& needs, std::span<const Seat> seats,
                              bool in_full, Reach reach) {
  if (needs.is_whole) return whole_rows(layout, needs, seats);
  absl::InlinedVector<Load, 2> loads(seats.size());
  for (std::size_t i = 0; i < seats.size(); ++i) {
    if (needs.gres.empty() && !seats[i].shape->tracks_cores()) continue;
    loads[i].offer = node_offer(needs, *seats[i].shape, seats[i].used, in_full, reach);
    loads[i].offer.devices.resize(needs.gres.size());
  }
  count_tasks(needs, seats, loads);

  const std::size_t size = layout.row_size();
  std::vector<Amount> rows(seats.size() * size, 0);
  const auto row = [&](std::size_t i) { return std::span(rows).subspan(i * size, size); };
  for (std::size_t i = 0; i < seats.size(); ++i) {
    const Amount cpus = std::max({loads[i].tasks * needs.cpus_per_task, loads[i].offer.least_cpus,
                                  Amount{needs.least_share}});
    take_cores(layout, needs, seats[i], std::min(cpus, seats[i].grant.cpus), loads[i], row(i));
  }
  for (std::size_t i = 0; i < needs.gres.size(); ++i) share_devices(needs, i, seats, loads, rows);
  for (std::size_t i = 0; i < seats.size(); ++i) {
    take_memory(layout, needs, seats[i], row(i));
    layout.sharing().enter(needs.tenancy, *seats[i].shape, {}, seats[i].used, row(i));
  }
  return rows;
}

Amount cpus_on_idle(const Layout& layout, const Needs& needs, std::span<const KindId> kinds) {
  Tally tally(needs);
  std::vector<Seat> seats;
  std::pair<Terms, Reach> offered;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    if (i == 0 || kinds[i] != kinds[i - 1]) offered = idle_terms(layout, needs, kinds[i]);
    const NodeShape& shape = layout.shape(kinds[i]);
    if (offered.first.cpus == 0) return needs.cpus;
    seats.push_back({&shape, layout.nothing(), tally.add({}, shape, offered.first)});
  }
  return layout.charged_cpus_in_all(share_out(layout, needs, seats, false, offered.second));
}

std::uint32_t idle_nodes_needed(const Layout& layout, const Needs& needs, KindId kind) {
  const Terms terms = idle_terms(layout, needs, kind).first;
  Amount nodes =
      std::max<Amount>(needs.min_nodes, divided_up(needs.cpus, std::max(terms.cpus, 1U)));
  if (terms.gres > 0) nodes = std::max(nodes, divided_up(needs.gres.front().per_job, terms.gres));
  return static_cast<std::uint32_t>(std::min<Amount>(nodes, needs.max_nodes));
}

}  // namespace fairwarp::slurm
