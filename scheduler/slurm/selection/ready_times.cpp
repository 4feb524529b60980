#include "scheduler/slurm/selection/ready_times.hpp"

#include <algorithm>
#include <cassert>
#include <numeric>

namespace fairwarp::slurm {
namespace {

/// 64 MiB of tables. Past that the older ones are dropped, and made again as they are asked for.
constexpr std::size_t kMostReadyTimes = std::size_t{1} << 24;

}  // namespace

ReadyTimes::ReadyTimes(const Layout& layout, const Machine& machine, ExposureOf exposure_of)
    : layout_(layout),
      machine_(machine),
      exposure_of_(std::move(exposure_of)),
      tenants_(layout.nodes()),
      last_change_(layout.nodes()) {
  for (const Machine::Held& held : machine.held()) add(held, exposure_of_(held.job));
}

void ReadyTimes::occupy(ReleaseKey key, const Allocation& allocation) {
  const Exposure exposure = exposure_of_(key.second);
  const Amount* rows = allocation.rows.empty() ? nullptr : allocation.rows.data();
  for (const NodeRun run : allocation.nodes) {
    add({key.first, key.second, run, rows}, exposure);
    if (rows != nullptr) rows += run.count * layout_.row_size();
  }
}

void ReadyTimes::add(const Machine::Held& held, const Exposure& exposure) {
  const Amount* row = held.rows;
  for_each_node({&held.nodes, 1}, [&](NodeId node) {
    Tenant tenant{held.key(), exposure, row};
    if (row != nullptr) {
      tenant.cpus = row[kCpuSlot];
      tenant.memory = row[kMemorySlot];
      row += layout_.row_size();
    }
    std::vector<Tenant>& tenants = tenants_[node];
    tenants.insert(std::ranges::lower_bound(tenants, tenant.key, {}, &Tenant::key), tenant);
    note_change(node);
  });
  if (exposure.from == kNever) return;
  preemptable_nodes_ += held.nodes.count;
  by_exposure_time_.emplace(exposure.from, held.nodes);
  if (exposure.priority != Exposure::kNotByPriority) {
    by_priority_.emplace(exposure.group, exposure.priority, held.nodes);
  }
}

void ReadyTimes::vacate(ReleaseKey key, const Allocation& allocation) {
  for (const NodeRun run : allocation.nodes) {
    const Exposure exposure = exposure_of({key.first, key.second, run});
    for_each_node({&run, 1}, [&](NodeId node) {
      tenants_[node].erase(std::ranges::lower_bound(tenants_[node], key, {}, &Tenant::key));
      note_change(node);
    });
    if (exposure.from == kNever) continue;
    preemptable_nodes_ -= run.count;
    // Jobs that share a node can have equal entries, of which only one is to go.
    by_exposure_time_.erase(by_exposure_time_.find({exposure.from, run}));
    if (exposure.priority != Exposure::kNotByPriority) {
      by_priority_.erase(by_priority_.find({exposure.group, exposure.priority, run}));
    }
  }
}

const Exposure& ReadyTimes::exposure_of(const Machine::Held& held) const {
  return std::ranges::lower_bound(tenants_[held.nodes.first], held.key(), {}, &Tenant::key)
      ->exposure;
}

Instant ReadyTimes::next_exposure(Instant now) const {
  const auto next = by_exposure_time_.lower_bound({now + Duration{1}, {}});
  return next == by_exposure_time_.end() ? kNever : next->first;
}

/// Older changes are forgotten: a table that is so far behind goes through all the nodes instead.
void ReadyTimes::note_change(NodeId node) {
  exposures_.clear();
  if (changed_.size() == 2 * tenants_.size()) {
    changed_.erase(changed_.begin(), changed_.begin() + std::ssize(tenants_));
  }
  changed_.push_back(node);
  last_change_[node] = ++changes_;
}

ReadyTimes::Table& ReadyTimes::table_for(const Room& room, const PreemptableGroups* groups) {
  const auto [place, is_new] = tables_.try_emplace({room, groups});
  if (is_new) place->second = {.room = &place->first.first, .preemptor = {groups}};
  return place->second;
}

std::span<const ReadyTime> ReadyTimes::times(Table& table, const Preemptor& preemptor) {
  assert(preemptor.groups == table.preemptor.groups);
  const std::uint64_t seen = std::exchange(table.changes_seen, changes_);
  const Preemptor before = std::exchange(table.preemptor, preemptor);
  table.last_use = ++uses_;
  const bool is_new = table.times.empty();
  if (is_new) allocate(table);
  if (!is_new && changes_ - seen < tenants_.size()) {
    // Jobs are packed, so a node is often in the list many times. Only its last change counts.
    for (std::uint64_t change = seen;
         const NodeId node : std::span(changed_).last(changes_ - seen)) {
      if (++change == last_change_[node]) table.times[index(node)] = time_of(table, node);
    }
  } else {
    for (std::uint32_t i = 0; i < tenants_.size(); ++i) {
      const NodeId node{i};
      if (is_new || last_change_[node] > seen) table.times[i] = time_of(table, node);
    }
  }
  if (!is_new && before != preemptor) follow_preemptor(table, before);
  return table.times;
}

void ReadyTimes::allocate(Table& table) {
  const std::size_t size = machine_.idle().words().size() * NodeSet::kWordBits;
  if (times_kept_ + size > kMostReadyTimes) {
    for (auto& [key, other] : tables_) {
      if (other.last_use + kCallsOutlasted < uses_) {
        times_kept_ -= std::exchange(other.times, {}).size();
      }
    }
  }
  times_kept_ += size;
  table.times.resize(size, kNeverReady);
}

/// A job is exposed to only one of two preemptors with the same groups if its exempt time ends
/// between their moments, or its priority lies between theirs.
void ReadyTimes::follow_preemptor(Table& table, const Preemptor& before) const {
  const auto update = [&](NodeRun run) {
    for_each_node({&run, 1}, [&](NodeId node) { table.times[index(node)] = time_of(table, node); });
  };
  if (const auto [early, late] = std::minmax(before.now, table.preemptor.now); early < late) {
    for (auto job = by_exposure_time_.lower_bound({early + Duration{1}, {}});
         job != by_exposure_time_.end() && job->first <= late; ++job) {
      update(job->second);
    }
  }
  if (const std::optional<std::uint32_t> group = before.groups->by_priority) {
    const auto [low, high] = std::minmax(before.priority, table.preemptor.priority);
    std::for_each(by_priority_.lower_bound({*group, low, {}}),
                  by_priority_.lower_bound({*group, high, {}}),
                  [&](const auto& job) { update(std::get<NodeRun>(job)); });
  }
}

ReadyTime ReadyTimes::time_of(const Table& table, NodeId node) const {
  const Room& room = *table.room;
  const std::vector<Tenant>& tenants = tenants_[node];
  const auto stays = [&](const Tenant& each) {
    return !table.preemptor.may_preempt(each.exposure);
  };
  if (room.is_whole) {
    const auto last = std::ranges::find_if(tenants.rbegin(), tenants.rend(), stays);
    return last == tenants.rend() ? kReadyNow : ready_time(last->key.first);
  }

  const Row capacity = layout_.capacity(node);
  const Row used = machine_.used(node);
  const auto devices_in = [&](const Amount* row) {
    return std::accumulate(room.slots.begin(), room.slots.end(), Amount{0},
                           [&](Amount sum, std::uint32_t slot) { return sum + row[slot]; });
  };
  const Amount memory = room.is_all_memory ? capacity[kMemorySlot] : room.memory;
  Amount lacking_cpus = room.cpus - capacity[kCpuSlot] * room.jobs_per_core + used[kCpuSlot];
  Amount lacking_memory = memory == 0 ? 0 : memory - capacity[kMemorySlot] + used[kMemorySlot];
  Amount lacking_devices = room.devices - devices_in(capacity.data()) + devices_in(used.data());
  const auto has_room = [&] {
    return std::max({lacking_cpus, lacking_memory, lacking_devices}) <= 0;
  };
  const auto release = [&](const Tenant& tenant) {
    if (tenant.row == nullptr) return;
    lacking_cpus -= tenant.cpus;
    lacking_memory -= tenant.memory;
    lacking_devices -= devices_in(tenant.row);
  };

  ReadyTime time = kReadyNow;
  if (used[kCpuSlot] > 0 && has_room()) return time;
  if (table.preemptor.may_preempt_any()) {
    for (const Tenant& tenant : tenants) {
      if (!stays(tenant)) release(tenant);
    }
  }
  for (const Tenant& tenant : tenants) {
    // A job that has the node to itself shows in no row, and is in the way all the same.
    if (tenant.row != nullptr && has_room()) return time;
    if (!stays(tenant)) continue;
    release(tenant);
    time = ready_time(tenant.key.first);
  }
  return has_room() ? time : kNeverReady;
}

}  // namespace fairwarp::slurm
