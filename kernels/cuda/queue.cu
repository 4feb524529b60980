#include <cstring>
#include <utility>

#include "kernels/arithmetic/multifactor.hpp"
#include "kernels/cuda/device/primitives.hpp"
#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/queue.hpp"
#include "kernels/cuda/replays.hpp"

namespace fairwarp::cuda {
namespace {

/// Calls visit(column, elements for each entry).
template <class Visit>
void for_each_column(QueueColumns<ColumnBuffer>& columns, std::size_t tres_width, Visit visit) {
  [&](auto&... column) { (visit(column, std::size_t{1}), ...); }(
      columns.flags, columns.precedence, columns.priority, columns.assoc, columns.age_origin,
      columns.assoc_term, columns.size_term, columns.partition_term, columns.qos_term,
      columns.tres_term, columns.site, columns.nice, columns.entry);
  if (tres_width > 0) visit(columns.tres, tres_width);
}

/// Fills the columns that follow from a live entry and the rules.
__device__ void derive_columns(const ScoreRulesView& rules, const QueueEntry& entry, std::size_t id,
                               const QueueView& queue) {
  const std::size_t width = rules.tres_weights.size();
  const StandingTerms terms = standing_terms(rules, entry, queue.tres.subspan(id * width, width));
  queue.flags[id] = {.is_live = true,
                     .is_queued = entry.state == EntryState::kQueued,
                     .is_refreshed = is_refreshed(rules.multifactor, entry),
                     .partition_last = terms.partition_last};
  queue.precedence[id] = entry.precedence;
  queue.assoc[id] = entry.assoc;
  queue.age_origin[id] = age_origin(rules.multifactor, entry);
  queue.assoc_term[id] = terms.assoc;
  queue.size_term[id] = terms.size;
  queue.partition_term[id] = terms.partition;
  queue.qos_term[id] = terms.qos;
  queue.tres_term[id] = terms.tres;
  queue.site[id] = terms.site;
  queue.nice[id] = terms.nice;
}

/// A thread owns a row of the batch, and the entry that it goes to: ids[row], or without ids the
/// new entry first_new + row.
__global__ void write_entries(ScoreRulesView rules, EntryBatch batch, std::span<const EntryId> ids,
                              std::size_t first_new, QueueView queue) {
  const std::size_t width = rules.tres_weights.size();
  for (const std::size_t row : items_of_thread(batch.entries.size())) {
    const QueueEntry entry = batch.entries[row];
    const std::size_t id = ids.empty() ? first_new + row : index(ids[row]);
    queue.entry[id] = entry;
    for (std::size_t i = 0; i < width; ++i)
      queue.tres[id * width + i] = batch.tres[row * width + i];
    if (entry.is_fixed || ids.empty()) {
      queue.priority[id] = entry.is_fixed ? entry.fixed_priority : 0;
    }
    derive_columns(rules, entry, id, queue);
  }
}

/// A thread owns an entry.
__global__ void apply_rules(ScoreRulesView rules, QueueView queue) {
  for (const std::size_t id : items_of_thread(queue.flags.size())) {
    if (queue.flags[id].is_live) derive_columns(rules, queue.entry[id], id, queue);
  }
}

/// A thread owns one of the ids.
__global__ void erase_entries(std::span<const EntryId> ids, QueueView queue) {
  for (const std::size_t i : items_of_thread(ids.size())) {
    queue.flags[index(ids[i])] = {};
    queue.priority[index(ids[i])] = 0;
  }
}

/// A thread owns one of the ids.
__global__ void gather_priorities(std::span<const EntryId> ids,
                                  std::span<const std::uint32_t> priority,
                                  std::span<std::uint32_t> gathered) {
  for (const std::size_t i : items_of_thread(ids.size())) {
    gathered[i] = index(ids[i]) < priority.size() ? priority[index(ids[i])] : 0;
  }
}

/// A thread owns an entry. `live` has one more element, for the total.
__global__ void mark_live(std::span<const EntryFlags> flags, std::span<std::uint32_t> live) {
  for (const std::size_t id : items_of_thread(live.size())) {
    live[id] = id < flags.size() && flags[id].is_live ? 1 : 0;
  }
}

/// A thread owns an element of a column that has `width` for each entry. `live_before` steps up
/// after each live entry.
template <class T>
__global__ void move_live(std::span<const std::uint32_t> live_before, std::size_t width,
                          std::span<const T> from, std::span<T> to) {
  for (const std::size_t i : items_of_thread(from.size())) {
    const std::size_t id = i / width;
    if (live_before[id + 1] == live_before[id]) continue;
    // An assignment would leave the padding unwritten, and the next copy would read that.
    std::memcpy(&to[live_before[id] * width + i % width], &from[i], sizeof(T));
  }
}

/// Goes through scratch memory: in place, one block would overwrite what another has yet to read.
template <class T>
void compact_column(Stream& stream, std::span<const std::uint32_t> live_before, std::size_t live,
                    Buffer<T>& column, std::size_t width) {
  const std::span<T> moved(static_cast<T*>(stream.scratch(live * width * sizeof(T))), live * width);
  launch_async(stream, thread_per_item(column.size()), move_live<T>, live_before, width,
               column.view(), moved);
  column.resize(padded(live) * width);
  stream.copy_async(column.view(), moved);
}

}  // namespace

ScoreRulesView DeviceQueue::rules_view() const {
  return {multifactor_, partitions_.view(), tres_weights_.view(), partition_tres_.view()};
}

void DeviceQueue::reset_async(Stream& stream, const ScoreRules& rules) {
  for_each_column(columns_, tres_weights_.size(),
                  [](auto& column, std::size_t /*width*/) { column.resize(0); });
  size_ = erased_ = 0;
  set_rules_async(stream, rules);
}

void DeviceQueue::set_rules_async(Stream& stream, const ScoreRules& rules) {
  multifactor_ = rules.multifactor;
  stream.upload_async(partitions_, rules.partitions);
  stream.upload_async(tres_weights_, rules.tres_weights);
  stream.upload_async(partition_tres_, rules.partition_tres);
  if (size_ == 0) return;
  launch_async(stream, thread_per_item(columns_.flags.size()), apply_rules, rules_view(), view());
}

void DeviceQueue::append_async(Stream& stream, EntryBatch batch) {
  size_ += batch.entries.size();
  for_each_column(columns_, tres_weights_.size(), [&](auto& column, std::size_t width) {
    stream.zero_async(stream.extend_async(column, padded(size_) * width - column.size()));
  });
  write_async(stream, {}, batch);
}

void DeviceQueue::update_async(Stream& stream, std::span<const EntryId> ids, EntryBatch batch) {
  write_async(stream, ids, {batch.entries.first(ids.size()), batch.tres});
}

void DeviceQueue::write_async(Stream& stream, std::span<const EntryId> ids, EntryBatch batch) {
  const std::size_t first_new = size_ - batch.entries.size();
  stream.in_pieces(batch.entries.size(), kRowsPerPiece, [&](Piece piece) {
    Inbox& inbox = inboxes_[piece.lane];
    stream.upload_async(inbox.ids, ids.empty() ? ids : piece.of(ids));
    stream.upload_async(inbox.entries, piece.of(batch.entries));
    stream.upload_async(inbox.tres, piece.of(batch.tres, tres_weights_.size()));
    launch_async(stream, thread_per_item(piece.count), write_entries, rules_view(),
                 EntryBatch{inbox.entries.view(), inbox.tres.view()}, inbox.ids.view(),
                 first_new + piece.first, view());
  });
}

void DeviceQueue::erase_async(Stream& stream, std::span<const EntryId> ids) {
  stream.upload_async(erased_ids_, ids);
  launch_async(stream, thread_per_item(ids.size()), erase_entries, erased_ids_.view(), view());
  erased_ += ids.size();
}

void DeviceQueue::compact_async(Stream& stream) {
  if (erased_ == 0) return;
  const std::size_t size = columns_.flags.size();
  compacted_ids_.resize(size + 1);
  launch_async(stream, thread_per_item(size + 1), mark_live, columns_.flags.view(),
               compacted_ids_.view());
  device::exclusive_sum_async(stream, compacted_ids_.view());
  size_ -= std::exchange(erased_, 0);
  for_each_column(columns_, tres_weights_.size(), [&](auto& column, std::size_t width) {
    compact_column(stream, compacted_ids_.view(), size_, column, width);
  });
  stream.zero_async(columns_.flags.view().subspan(size_));
}

void DeviceQueue::gather_priorities_async(Stream& stream, std::span<const EntryId> ids,
                                          std::span<std::uint32_t> gathered) const {
  launch_async(stream, thread_per_item(ids.size()), gather_priorities, ids,
               columns_.priority.view(), gathered);
}

QueueView DeviceQueue::view() const {
  return {.flags = columns_.flags.view(),
          .precedence = columns_.precedence.view(),
          .priority = columns_.priority.view(),
          .assoc = columns_.assoc.view(),
          .age_origin = columns_.age_origin.view(),
          .assoc_term = columns_.assoc_term.view(),
          .size_term = columns_.size_term.view(),
          .partition_term = columns_.partition_term.view(),
          .qos_term = columns_.qos_term.view(),
          .tres_term = columns_.tres_term.view(),
          .site = columns_.site.view(),
          .nice = columns_.nice.view(),
          .entry = columns_.entry.view(),
          .tres = columns_.tres.view()};
}

}  // namespace fairwarp::cuda
