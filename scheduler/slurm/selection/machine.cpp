#include "scheduler/slurm/selection/machine.hpp"

#include <algorithm>
#include <cassert>
#include <ranges>
#include <tuple>

namespace fairwarp::slurm {

Machine::Machine(const Layout& layout)
    : layout_(layout),
      idle_(NodeSet::all(layout.nodes())),
      idle_count_(layout.nodes()),
      partly_free_(NodeSet::none(layout.nodes())),
      nothing_(layout.row_size(), 0) {}

void Machine::occupy(JobKey job, const Allocation& allocation, Instant expected_end) {
  note({expected_end, job}, &allocation);
  if (!allocation.rows.empty()) return add_use(allocation, 1);
  assert(idle_.count_in(allocation.nodes) == node_count(allocation.nodes));
  idle_.erase(allocation.nodes);
  idle_count_ -= node_count(allocation.nodes);
}

void Machine::vacate(JobKey job, const Allocation& allocation, Instant expected_end) {
  note({expected_end, job}, nullptr);
  if (!allocation.rows.empty()) return add_use(allocation, -1);
  idle_.insert(allocation.nodes);
  idle_count_ += node_count(allocation.nodes);
}

std::span<const Machine::Held> Machine::held_by(JobKey job, Instant expected_end) const {
  return std::ranges::equal_range(held(), ReleaseKey{expected_end, job}, {}, &Held::key);
}

void Machine::note(ReleaseKey key, const Allocation* allocation) {
  changes_.push_back({key, change_count_++, allocation});
  constexpr std::size_t kLeastMerged = 256;
  if (changes_.size() > held_.size() + kLeastMerged) merge_changes();
}

/// Only a job's last change counts. One pass closes the gaps, and one from the back opens new ones.
void Machine::merge_changes() const {
  std::ranges::sort(changes_, [](const Change& a, const Change& b) {
    return std::tie(a.key, b.sequence) < std::tie(b.key, a.sequence);
  });
  changes_.erase(std::ranges::unique(changes_, {}, &Change::key).begin(), changes_.end());

  auto kept = held_.begin();
  auto rest = held_.begin();
  const auto keep_up_to = [&](auto end) {
    kept = kept == rest ? end : std::copy(rest, end, kept);
    rest = end;
  };
  std::size_t added = 0;
  for (const Change& change : changes_) {
    keep_up_to(std::ranges::lower_bound(rest, held_.end(), change.key, {}, &Held::key));
    while (rest != held_.end() && rest->key() == change.key) ++rest;
    added += change.allocation == nullptr ? 0 : change.allocation->nodes.size();
  }
  keep_up_to(held_.end());
  const auto old_size = kept - held_.begin();
  held_.resize(old_size + added);

  rest = held_.begin() + old_size;
  auto free_end = held_.end();
  for (const auto& [key, sequence, allocation] : std::views::reverse(changes_)) {
    if (allocation == nullptr || allocation->nodes.empty()) continue;
    const auto place = std::ranges::lower_bound(held_.begin(), rest, key, {}, &Held::key);
    free_end = std::copy_backward(place, rest, free_end) - std::ssize(allocation->nodes);
    rest = place;
    const Amount* rows = allocation->rows.empty() ? nullptr : allocation->rows.data();
    for (auto held = free_end; const NodeRun run : allocation->nodes) {
      *held++ = {key.first, key.second, run, rows};
      if (rows != nullptr) rows += run.count * nothing_.size();
    }
  }
  changes_.clear();
}

/// Every row has a CPU, so a node is idle exactly when none is used.
void Machine::add_use(const Allocation& allocation, Amount sign) {
  used_.resize(nodes() * nothing_.size());
  const Amount* amount = allocation.rows.data();
  for_each_node(allocation.nodes, [&](NodeId node) {
    const std::span<Amount> row(&used_[index(node) * nothing_.size()], nothing_.size());
    if (row[kCpuSlot] == 0) --idle_count_;
    for (Amount& slot : row) slot += sign * *amount++;
    idle_.erase(node);
    partly_free_.erase(node);
    if (row[kCpuSlot] == 0) {
      idle_.insert(node);
      ++idle_count_;
    } else if (row[kCpuSlot] <
               layout_.capacity(node)[kCpuSlot] * layout_.sharing().most_jobs_per_core()) {
      partly_free_.insert(node);
    }
  });
}

}  // namespace fairwarp::slurm
