// The order of a PendingQueue, as the priority passes give it and as it is kept between refreshes.

#include <algorithm>
#include <iterator>

#include "scheduler/slurm/priority/queue.hpp"

namespace fairwarp::slurm {
namespace {

// The order is fetched at least this deep, and is fetched again if more entries than this join it.
constexpr std::size_t kLeastOrdered = 2048;
constexpr std::size_t kMostInserted = 32;

}  // namespace

/// The passes break ties by EntryId, which is right for all but the late entries. So those are
/// taken out of their order, and merged in again.
std::span<const RankedEntry> PendingQueue::rank(std::size_t limit) {
  send_logged();
  std::vector<EntryId> late;
  std::ranges::copy_if(late_, std::back_inserter(late), [&](EntryId id) {
    return entries_[id].job != nullptr && entries_[id].is_ordered;
  });
  const std::span<const RankedEntry> fetched =
      passes().ranked(std::min(limit, size()) + late.size(), late);
  ranked_.clear();
  for (const RankedEntry ranked : fetched.first(fetched.size() - late.size())) {
    if (late.empty() || !entries_[ranked.id].is_late) ranked_.push_back(ranked);
  }
  const auto punctual = std::ssize(ranked_);
  ranked_.insert(ranked_.end(), fetched.end() - std::ssize(late), fetched.end());

  const auto place = [&](RankedEntry ranked) {
    const Entry& entry = entries_[ranked.id];
    return std::tuple(~order_key(entry.precedence, ranked.priority), entry.job->arrival(),
                      ranked.id);
  };
  std::ranges::sort(ranked_.begin() + punctual, ranked_.end(), {}, place);
  std::ranges::inplace_merge(ranked_, ranked_.begin() + punctual, {}, place);
  ranked_.resize(std::min(limit, ranked_.size()));
  return ranked_;
}

std::span<const Entry> PendingQueue::head(std::size_t depth) {
  std::size_t wanted = std::max(2 * std::min(depth, size()), kLeastOrdered);
  for (; depth > ordered_.size() - ordered_begin_ && !is_all_ordered_; wanted *= 2) {
    forget_order();
    const std::span<const RankedEntry> order = rank(wanted);
    for (const RankedEntry ranked : order) {
      if (resolved(ranked.id).bar == Cause::kNone) ordered_.push_back(entry(ranked));
    }
    is_all_ordered_ = wanted >= size() || order.size() < wanted;
  }
  const std::span<const Entry> known = std::span(ordered_).subspan(ordered_begin_);
  return known.first(std::min(depth, known.size()));
}

Entry PendingQueue::entry(RankedEntry ranked) {
  Entry entry = resolved(ranked.id);
  entry.priority = ranked.priority;
  return entry;
}

Entry PendingQueue::entry(EntryId id) {
  return entry({id, passes().priorities()[index(id)]});
}

void PendingQueue::forget_order() {
  ordered_.clear();
  ordered_begin_ = 0;
  is_all_ordered_ = false;
}

/// Between refreshes no stored priority changes, so the others keep their order.
void PendingQueue::insert_in_order(std::span<const EntryId> ids) {
  const bool knows_none = ordered_begin_ == ordered_.size() && !is_all_ordered_;
  if (!keeps_order_ || knows_none || ids.size() > kMostInserted) return forget_order();
  const auto precedes = [](const Entry& a, const Entry& b) {
    const std::uint64_t ours = order_key(a.precedence, a.priority);
    const std::uint64_t theirs = order_key(b.precedence, b.priority);
    return ours != theirs ? ours > theirs : a.job->arrival() < b.job->arrival();
  };
  for (const RankedEntry ranked : passes().ranked(0, ids)) {
    const Entry added = entry(ranked);
    if (added.bar != Cause::kNone) continue;
    const auto first = ordered_.begin() + static_cast<std::ptrdiff_t>(ordered_begin_);
    const auto place = std::upper_bound(first, ordered_.end(), added, precedes);
    if (place != ordered_.end() || is_all_ordered_) ordered_.insert(place, added);
  }
}

/// Jobs mostly leave from near the head, so those before them move up.
void PendingQueue::erase_from_order(std::size_t entries) {
  if (entries == 0) return;
  if (!keeps_order_) return forget_order();
  const auto is_leaving = [](const Entry& entry) { return entry.job->is_leaving; };
  const auto first = ordered_.begin() + static_cast<std::ptrdiff_t>(ordered_begin_);
  auto last = first;
  for (; entries > 0 && last != ordered_.end(); ++last) entries -= is_leaving(*last) ? 1 : 0;
  const auto kept =
      std::remove_if(std::reverse_iterator(last), std::reverse_iterator(first), is_leaving);
  ordered_begin_ = kept.base() - ordered_.begin();
}

}  // namespace fairwarp::slurm
