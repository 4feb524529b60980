#include "kernels/cpu/queue/queue.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "kernels/core/groups.hpp"
#include "kernels/cpu/blocks.hpp"
#include "kernels/share_tree.hpp"

namespace fairwarp::cpu {
namespace {

template <class Visit>
void for_each_column(ResidentQueue& queue, const Visit& visit) {
  visit(queue.flags);
  visit(queue.precedence);
  visit(queue.priority);
  visit(queue.assoc);
  visit(queue.age_origin_s);
  visit(queue.standing_sum);
  visit(queue.request);
  visit(queue.times);
  visit(queue.owner);
}

double sum_of(const StandingTerms& terms) {
  // None of these four is negative.
  const double factors = terms.assoc + terms.size + terms.partition + terms.qos;
  const double adjustment = static_cast<double>(terms.site) - terms.nice;
  const double magnitude = factors + std::abs(terms.tres) + std::abs(adjustment);
  return magnitude <= ResidentQueue::kLargestStanding ? factors + terms.tres + adjustment
                                                      : ResidentQueue::kOversized;
}

}  // namespace

ScoreRulesView ResidentQueue::lean_rules() const {
  ScoreRulesView view = rules.view();
  // A term without weight is 0 whether or not its factor is normalised.
  view.multifactor.normalize_assoc &= view.multifactor.weight_assoc != 0;
  view.multifactor.normalize_partition &= view.multifactor.weight_partition != 0;
  view.multifactor.normalize_qos &= view.multifactor.weight_qos != 0;
  return view;
}

void ResidentQueue::resize(std::size_t count) {
  for_each_column(*this, [&](auto& column) { column.resize(count); });
  tres.resize(count * rules.tres_weights.size());
}

void ResidentQueue::reset(const ScoreRules& new_rules) {
  rules = new_rules;
  resize(0);
}

void ResidentQueue::derive_refresh(std::size_t id, const QueueEntry& entry) {
  const bool refreshed = is_refreshed(rules.multifactor, entry);
  flags[id] = static_cast<std::uint8_t>((flags[id] & ~kRefreshed) | (refreshed ? kRefreshed : 0));
  assoc[id] = index(refreshed ? entry.assoc : kRootAssoc);
  age_origin_s[id] = static_cast<double>(epoch_seconds(age_origin(rules.multifactor, entry)));
}

void ResidentQueue::set_rules(const ScoreRules& new_rules, Workers& workers) {
  const bool refreshes_differently =
      new_rules.multifactor.accrue_always != rules.multifactor.accrue_always ||
      new_rules.multifactor.calculate_running != rules.multifactor.calculate_running;
  rules = new_rules;
  for_each_block(workers, size(), [&](Block block) __attribute__((flatten)) {
    const ScoreRulesView view = lean_rules();
    for (std::size_t id = block.begin; id < block.end; ++id) {
      standing_sum[id] = sum_of(standing_terms(view, entry(id), tres_row(id)));
    }
    if (!refreshes_differently) return;
    for (std::size_t id = block.begin; id < block.end; ++id) {
      if ((flags[id] & kLive) != 0) derive_refresh(id, entry(id));
    }
  });
}

void ResidentQueue::write(std::size_t id, const ScoreRulesView& view, EntryBatch batch,
                          std::size_t row) {
  const QueueEntry& entry = batch.entries[row];
  const std::size_t width = view.tres_weights.size();
  const auto amounts = batch.tres.subspan(row * width, width);
  flags[id] = kLive | (entry.state == EntryState::kQueued ? kQueued : 0) |
              (entry.state == EntryState::kRunning ? kRunning : 0) | (entry.is_fixed ? kFixed : 0) |
              (entry.in_several_partitions ? kInSeveralPartitions : 0);
  precedence[id] = entry.precedence;
  if (entry.is_fixed) priority[id] = entry.fixed_priority;
  request[id] = {entry.partition, entry.assoc_priority,     entry.qos_priority, entry.nodes,
                 entry.cpus,      entry.time_limit_minutes, entry.site,         entry.nice};
  times[id] = {entry.submit, entry.accrue};
  owner[id] = entry.assoc;
  std::ranges::copy(amounts, tres.data() + id * width);
  derive_refresh(id, entry);
  standing_sum[id] = sum_of(standing_terms(view, entry, amounts));
}

void ResidentQueue::append(EntryBatch batch, Workers& workers) {
  const std::size_t first = size();
  const ScoreRulesView view = lean_rules();
  resize(first + batch.entries.size());
  for_each_block(workers, batch.entries.size(), [&](Block block) {
    for (std::size_t row = block.begin; row < block.end; ++row) {
      priority[first + row] = 0;
      write(first + row, view, batch, row);
    }
  });
}

void ResidentQueue::update(std::span<const EntryId> ids, EntryBatch batch, Workers& workers) {
  const ScoreRulesView view = lean_rules();
  for_each_group(workers, ids.size(), [&](Positions group) {
    for (const std::size_t row : group) {
      const std::size_t id = index(ids[row]);
      for_each_column(*this, [&](const auto& column) { prefetch(column[id]); });
      if (!tres.empty()) prefetch(tres_row(id).front());
    }
    for (const std::size_t row : group) {
      assert((flags[index(ids[row])] & kLive) != 0);
      write(index(ids[row]), view, batch, row);
    }
  });
}

void ResidentQueue::erase(std::span<const EntryId> ids) {
  for (const EntryId id : ids) {
    assert((flags[index(id)] & kLive) != 0);
    flags[index(id)] = 0;
    priority[index(id)] = 0;
    assoc[index(id)] = index(kRootAssoc);
  }
}

void ResidentQueue::compact() {
  std::size_t kept = 0;
  for (std::size_t id = 0; id < size(); ++id) {
    if ((flags[id] & kLive) == 0) continue;
    for_each_column(*this, [&](auto& column) { column[kept] = column[id]; });
    const std::size_t width = rules.tres_weights.size();
    for (std::size_t i = 0; i < width; ++i) tres[kept * width + i] = tres[id * width + i];
    ++kept;
  }
  resize(kept);
}

}  // namespace fairwarp::cpu
