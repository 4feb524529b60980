#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/cuda/stream.hpp"
#include "kernels/queue_entry.hpp"

namespace fairwarp::cuda {

/// All clear for an erased entry.
struct EntryFlags {
  std::uint8_t is_live : 1;
  std::uint8_t is_queued : 1;
  std::uint8_t is_refreshed : 1;
  std::uint8_t partition_last : 1;
};

/// The queue by EntryId, a column for each field. Scoring reads an entry as its StandingTerms, and
/// the entry itself is kept to derive them again when the rules change.
template <template <class> class Array>
struct QueueColumns {
  Array<EntryFlags> flags;
  Array<std::uint32_t> precedence, priority;
  Array<AssocId> assoc;
  Array<Instant> age_origin;
  Array<double> assoc_term, size_term, partition_term, qos_term, tres_term;
  Array<std::int32_t> site, nice;
  Array<QueueEntry> entry;
  /// A row of TRES amounts for each entry.
  Array<std::uint64_t> tres;
};

template <class T>
using ColumnView = std::span<T>;
template <class T>
using ColumnBuffer = Buffer<T>;
using QueueView = QueueColumns<ColumnView>;

/// The queue on the device, and the changes to it. The calls are those of PriorityPasses.
class DeviceQueue {
 public:
  void reset_async(Stream& stream, const ScoreRules& rules);
  void set_rules_async(Stream& stream, const ScoreRules& rules);
  void append_async(Stream& stream, EntryBatch batch);
  void update_async(Stream& stream, std::span<const EntryId> ids, EntryBatch batch);
  void erase_async(Stream& stream, std::span<const EntryId> ids);
  void compact_async(Stream& stream);
  /// Both arrays are on the device. An id that is not taken, as padding may be, gets 0.
  void gather_priorities_async(Stream& stream, std::span<const EntryId> ids,
                               std::span<std::uint32_t> gathered) const;

  const Multifactor& multifactor() const { return multifactor_; }
  /// The ids that are taken.
  std::size_t size() const { return size_; }
  /// It is padded() with erased entries, so that most changes leave its size alone.
  QueueView view() const;

 private:
  /// A piece of a change, on its way in.
  struct Inbox {
    Buffer<EntryId> ids;
    Buffer<QueueEntry> entries;
    Buffer<std::uint64_t> tres;
  };

  ScoreRulesView rules_view() const;
  /// Writes the batch to the entries `ids`, or to the last entries if `ids` is empty.
  void write_async(Stream& stream, std::span<const EntryId> ids, EntryBatch batch);

  Multifactor multifactor_;
  Buffer<PartitionRule> partitions_;
  Buffer<double> tres_weights_;
  Buffer<std::uint64_t> partition_tres_;

  QueueColumns<ColumnBuffer> columns_;
  std::size_t size_ = 0;
  std::size_t erased_ = 0;

  std::array<Inbox, kLanes> inboxes_;
  Buffer<EntryId> erased_ids_;
  Buffer<std::uint32_t> compacted_ids_;
};

}  // namespace fairwarp::cuda
