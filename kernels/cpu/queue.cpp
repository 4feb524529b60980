#include "kernels/cpu/queue.hpp"

#include <cassert>
#include <cmath>
#include <initializer_list>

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
  visit(queue.entries);
}

}  // namespace

void ResidentQueue::resize(std::size_t count) {
  for_each_column(*this, [&](auto& column) { column.resize(count); });
  tres.resize(count * rules.tres_weights.size());
}

void ResidentQueue::reset(const ScoreRules& new_rules) {
  rules = new_rules;
  resize(0);
}

void ResidentQueue::set_rules(const ScoreRules& new_rules, Workers& workers) {
  rules = new_rules;
  for_each_block(workers, size(), [&](Block block) {
    for (std::size_t id = block.begin; id < block.end; ++id) {
      if ((flags[id] & kLive) != 0) derive(id);
    }
  });
}

void ResidentQueue::write(std::size_t id, EntryBatch batch, std::size_t row) {
  const std::size_t width = rules.tres_weights.size();
  entries[id] = batch.entries[row];
  std::ranges::copy(batch.tres.subspan(row * width, width), tres.data() + id * width);
  derive(id);
}

void ResidentQueue::derive(std::size_t id) {
  const QueueEntry& entry = entries[id];
  const ScoreRulesView view = rules.view();
  const StandingTerms terms = this->terms(id);
  double sum = 0;
  double magnitude = 0;
  for (const double term : {terms.assoc, terms.size, terms.partition, terms.qos, terms.tres,
                            static_cast<double>(terms.site) - terms.nice}) {
    sum += term;
    magnitude += std::abs(term);
  }
  const bool fits = magnitude <= kLargestStanding;
  const bool refreshed = is_refreshed(view.multifactor, entry);

  flags[id] = kLive | (entry.state == EntryState::kQueued ? kQueued : 0) |
              (refreshed ? kRefreshed : 0) | (fits ? 0 : kOversized);
  precedence[id] = entry.precedence;
  if (entry.is_fixed) priority[id] = entry.fixed_priority;
  assoc[id] = index(refreshed ? entry.assoc : kRootAssoc);
  age_origin_s[id] = static_cast<double>(epoch_seconds(age_origin(view.multifactor, entry)));
  standing_sum[id] = sum;
}

void ResidentQueue::append(EntryBatch batch, Workers& workers) {
  const std::size_t first = size();
  resize(first + batch.entries.size());
  for_each_block(workers, batch.entries.size(), [&](Block block) {
    for (std::size_t row = block.begin; row < block.end; ++row) {
      priority[first + row] = 0;
      write(first + row, batch, row);
    }
  });
}

void ResidentQueue::update(std::span<const EntryId> ids, EntryBatch batch, Workers& workers) {
  for_each_block(workers, ids.size(), [&](Block block) {
    for (std::size_t row = block.begin; row < block.end; ++row) {
      assert((flags[index(ids[row])] & kLive) != 0);
      write(index(ids[row]), batch, row);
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
