#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "kernels/priority_passes.hpp"
#include "scheduler/slurm/jobs/entry.hpp"
#include "scheduler/slurm/priority/scoring.hpp"

namespace fairwarp::slurm {

/// The waiting jobs' entries. It sends its changes to the priority passes, and reads their order
/// back. An entry is in that order unless its job has a gate or it has a bar of its own.
class PendingQueue {
 public:
  /// With `keeps_order`, it follows a few changes to the order by itself.
  PendingQueue(const Layout& layout, PriorityPasses& passes, bool keeps_order);

  const Scoring& scoring() const { return scoring_; }
  bool empty() const { return entries_by_size_.empty(); }
  /// Of any entry. The queue is not empty.
  std::uint32_t fewest_nodes() const { return entries_by_size_.begin()->first; }
  bool has_entries_in(PartitionId partition) const { return entries_by_partition_[partition] > 0; }

  /// Adds an entry after its job's others. Jobs come by submit time and number, which break ties.
  void add(const Entry& entry, Cause bar);
  /// Notes that a job's gate or accrue time has changed. Its stored priorities stay.
  void update(const WaitingJob& job);
  /// Sends the passes what was added and updated, and gives the new entries their priority.
  void commit(Instant now);
  /// After commit(). They have no tasks left.
  void remove(std::span<WaitingJob* const> jobs);
  /// Recomputes every priority. Between refreshes the stored ones go stale, as in Slurm.
  void refresh(Instant now);

  /// The first `depth` entries in order, valid until the queue changes.
  std::span<const Entry> head(std::size_t depth);
  /// With its stored priority.
  Entry entry(EntryId id) const;
  Cause bar(EntryId id) const { return bars_[id]; }

 private:
  void batch(EntryId id);
  void forget_order();
  void insert_in_order(std::span<const EntryId> ids);
  void erase_from_order(std::size_t entries);
  void compact();

  Scoring scoring_;
  PriorityPasses& passes_;

  /// A removed entry keeps its place until the passes compact.
  Column<EntryId, Entry> entries_;
  Column<EntryId, Cause> bars_;
  std::size_t committed_ = 0;
  std::size_t removed_ = 0;
  std::vector<EntryId> updated_;
  std::map<std::uint32_t, std::size_t> entries_by_size_;
  Column<PartitionId, std::size_t> entries_by_partition_;

  /// Whether the passes have each entry as queued.
  Column<EntryId, std::uint8_t> is_queued_;
  std::vector<EntryId> newly_queued_;

  bool keeps_order_;
  /// From `ordered_begin_` on, the head of the order.
  std::vector<Entry> ordered_;
  std::size_t ordered_begin_ = 0;
  bool is_all_ordered_ = false;

  std::vector<QueueEntry> batch_;
  std::vector<std::uint64_t> batch_tres_;
  std::vector<EntryId> batch_ids_;
};

/// The entries that a pass goes through. Most passes end early, so a queue's are fetched as they
/// are reached. The queue does not change meanwhile.
class QueueCursor {
 public:
  explicit QueueCursor(std::span<const Entry> entries) : known_(entries) {}
  QueueCursor(PendingQueue& queue, std::size_t depth) : queue_(&queue), depth_(depth) {}

  /// It may move the entries.
  bool has(std::size_t position) {
    if (position >= known_.size() && position < depth_) {
      known_ = queue_->head(std::min(depth_, 2 * position + 1));
    }
    return position < known_.size();
  }
  const Entry& operator[](std::size_t position) const { return known_[position]; }
  std::span<const Entry> known() const { return known_; }
  bool may_have_entries_in(PartitionId partition) const {
    return queue_ == nullptr || queue_->has_entries_in(partition);
  }

 private:
  PendingQueue* queue_ = nullptr;
  std::size_t depth_ = 0;
  std::span<const Entry> known_;
};

}  // namespace fairwarp::slurm
