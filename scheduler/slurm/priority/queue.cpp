#include "scheduler/slurm/priority/queue.hpp"

#include <algorithm>

#include "kernels/arithmetic/multifactor.hpp"

namespace fairwarp::slurm {
namespace {

/// Removed entries cost a little in every pass, and compacting costs one pass.
constexpr std::size_t kEntriesPerRemoved = 4;

// The order is fetched at least this deep, and is fetched again if more entries than this join it.
constexpr std::size_t kLeastOrdered = 2048;
constexpr std::size_t kMostInserted = 32;

}  // namespace

PendingQueue::PendingQueue(const Layout& layout, PriorityPasses& passes, bool keeps_order)
    : scoring_(layout), passes_(passes), keeps_order_(keeps_order) {
  passes_.reset_queue(scoring_.rules());
  entries_by_partition_.assign(layout.site().partitions.size(), 0);
}

void PendingQueue::add(const Entry& entry, Cause bar) {
  if (entry.job->entries++ == 0) entry.job->first_entry = entries_.next_id();
  entries_.push_back(entry);
  bars_.push_back(bar);
  is_queued_.push_back(0);
  ++entries_by_size_[entry.nodes];
  ++entries_by_partition_[entry.partition()];
}

void PendingQueue::update(const WaitingJob& job) {
  if (index(job.first_entry) >= committed_) return;
  for (std::uint32_t i = 0; i < job.entries; ++i) {
    updated_.push_back(EntryId{index(job.first_entry) + i});
  }
}

void PendingQueue::commit(Instant now) {
  if (!updated_.empty()) {
    std::ranges::sort(updated_);
    updated_.erase(std::ranges::unique(updated_).begin(), updated_.end());
    for (const EntryId id : updated_) batch(id);
    passes_.update(updated_, {batch_, batch_tres_});
    updated_.clear();
    batch_.clear();
    batch_tres_.clear();
  }
  if (committed_ < entries_.size()) {
    const auto first = id_at<EntryId>(committed_);
    while (committed_ < entries_.size()) batch(id_at<EntryId>(committed_++));
    passes_.append({batch_, batch_tres_});
    passes_.score(now, first);
    batch_.clear();
    batch_tres_.clear();
  }
  if (!newly_queued_.empty()) insert_in_order(newly_queued_);
  newly_queued_.clear();
}

void PendingQueue::batch(EntryId id) {
  Entry& entry = entries_[id];
  batch_.push_back(scoring_.queue_entry(entry));
  scoring_.add_tres(entry, batch_tres_);
  entry.precedence = batch_.back().precedence;

  const bool is_queued = bars_[id] == Cause::kNone && entry.job->gate == Cause::kNone;
  if (!is_queued) batch_.back().state = EntryState::kBlocked;
  if (is_queued == (is_queued_[id] != 0)) return;
  is_queued_[id] = is_queued ? 1 : 0;
  is_queued ? newly_queued_.push_back(id) : forget_order();
}

void PendingQueue::remove(std::span<WaitingJob* const> jobs) {
  if (jobs.empty()) return;
  batch_ids_.clear();
  std::size_t queued = 0;
  for (const WaitingJob* const job : jobs) {
    for (std::uint32_t i = 0; i < job->entries; ++i) {
      const EntryId id = batch_ids_.emplace_back(EntryId{index(job->first_entry) + i});
      Entry& entry = entries_[id];
      if (--entries_by_size_[entry.nodes] == 0) entries_by_size_.erase(entry.nodes);
      --entries_by_partition_[entry.partition()];
      entry.job = nullptr;
      queued += is_queued_[id];
    }
  }
  passes_.erase(batch_ids_);
  erase_from_order(queued);
  removed_ += batch_ids_.size();
  if (removed_ * kEntriesPerRemoved >= entries_.size()) compact();
}

void PendingQueue::compact() {
  passes_.compact();
  committed_ = removed_ = 0;
  for (std::uint32_t i = 0; i < entries_.size(); ++i) {
    const Entry entry = entries_[EntryId{i}];
    if (entry.job == nullptr) continue;
    const auto id = id_at<EntryId>(committed_++);
    if (entry.job->first_entry == EntryId{i}) entry.job->first_entry = id;
    entries_[id] = entry;
    bars_[id] = bars_[EntryId{i}];
    is_queued_[id] = is_queued_[EntryId{i}];
  }
  entries_.resize(committed_);
  bars_.resize(committed_);
  is_queued_.resize(committed_);
}

void PendingQueue::refresh(Instant now) {
  passes_.score(now, EntryId{0});
  forget_order();
}

std::span<const Entry> PendingQueue::head(std::size_t depth) {
  if (depth > ordered_.size() - ordered_begin_ && !is_all_ordered_) {
    const std::size_t live = entries_.size() - removed_;
    const std::size_t wanted = std::min(std::max(2 * std::min(depth, live), kLeastOrdered), live);
    const std::span<const EntryId> order = passes_.order(wanted);
    batch_ids_.assign(order.begin(), order.end());
    const std::span<const std::uint32_t> priorities = passes_.priorities();
    forget_order();
    for (const EntryId id : batch_ids_) {
      ordered_.push_back(entries_[id]);
      ordered_.back().priority = priorities[index(id)];
    }
    is_all_ordered_ = wanted == live || ordered_.size() < wanted;
  }
  const std::span<const Entry> known = std::span(ordered_).subspan(ordered_begin_);
  return known.first(std::min(depth, known.size()));
}

void PendingQueue::forget_order() {
  ordered_.clear();
  ordered_begin_ = 0;
  is_all_ordered_ = false;
}

/// Between refreshes no stored priority changes, so the others keep their order.
void PendingQueue::insert_in_order(std::span<const EntryId> ids) {
  if (!keeps_order_ || ids.size() > kMostInserted) return forget_order();
  const auto precedes = [](const Entry& a, const Entry& b) {
    const std::uint64_t ours = order_key(a.precedence, a.priority);
    const std::uint64_t theirs = order_key(b.precedence, b.priority);
    return ours != theirs ? ours > theirs : a.job->first_entry < b.job->first_entry;
  };
  for (const EntryId id : ids) {
    const Entry added = entry(id);
    const auto first = ordered_.begin() + static_cast<std::ptrdiff_t>(ordered_begin_);
    const auto place = std::upper_bound(first, ordered_.end(), added, precedes);
    if (place != ordered_.end() || is_all_ordered_) ordered_.insert(place, added);
  }
}

/// Jobs mostly leave from near the head, so those before them move up.
void PendingQueue::erase_from_order(std::size_t entries) {
  if (!keeps_order_) return forget_order();
  const auto has_left = [](const Entry& entry) { return entry.job->tasks_left() == 0; };
  const auto first = ordered_.begin() + static_cast<std::ptrdiff_t>(ordered_begin_);
  auto last = first;
  for (; entries > 0 && last != ordered_.end(); ++last) entries -= has_left(*last) ? 1 : 0;
  const auto kept =
      std::remove_if(std::reverse_iterator(last), std::reverse_iterator(first), has_left);
  ordered_begin_ = kept.base() - ordered_.begin();
}

Entry PendingQueue::entry(EntryId id) const {
  Entry entry = entries_[id];
  entry.priority = passes_.priorities()[index(id)];
  return entry;
}

}  // namespace fairwarp::slurm
