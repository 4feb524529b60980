#pragma once

#include <absl/functional/function_ref.h>
#include <fairwarp.h>

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "apps/library/associations.hpp"
#include "apps/library/id_table.hpp"
#include "apps/library/setup.hpp"
#include "kernels/priority_passes.hpp"

namespace fairwarp::library {

/// An entry of the order, with its priority.
struct Ranked {
  EntryId id;
  std::uint32_t priority;
};

/// The host's copy of the queue, under the EntryIds of the passes, and a log of what those have yet
/// to be sent. A job has an entry for each of its partitions, and they are consecutive.
class WaitingJobs {
 public:
  struct Row {
    std::uint64_t job = 0;
    std::uint64_t association = 0;
    Instant submit;
    Instant accrue;
    PartitionId partition{};
    QosId qos{};
    std::uint32_t nodes = 1;
    std::uint32_t cpus = 1;
    std::uint32_t time_limit_minutes = 1;
    std::uint32_t fixed_priority = 0;
    std::int32_t nice = 0;
    std::int32_t site_factor = 0;
    /// The priority of the last pass. It is kept only under INCR_ONLY.
    std::uint32_t floor = 0;
    /// Those of its job, or 0 once it is removed.
    std::uint32_t entries = 0;
    bool is_blocked = false;
    bool is_logged = false;
    /// It came after an entry that it precedes in a tie, so its EntryId says nothing of its place.
    bool is_late = false;

    /// What breaks ties.
    std::pair<Instant, std::uint64_t> arrival() const { return {submit, job}; }
  };
  using Rows = Column<EntryId, Row, HugePageAllocator<Row>>;
  /// Turns a row into what the passes take.
  using Translate = absl::FunctionRef<QueueEntry(const Row&)>;

  WaitingJobs(const Setup& setup, Associations& associations)
      : setup_(setup), associations_(associations) {}

  /// The job has been checked.
  void put(const fairwarp_job& job);
  /// Does nothing if it is not here.
  void remove(std::uint64_t job);
  bool contains(std::uint64_t job) const { return first_entries_.contains(job); }
  /// A hint that it is about to be looked up.
  void prefetch_id(std::uint64_t job) const { prefetch_key(first_entries_, job); }
  /// A hint that the job is about to be put or removed.
  void prefetch(std::uint64_t job) const;

  /// With those that are removed and still hold their ids.
  const Rows& rows() const { return rows_; }
  std::size_t live_entries() const { return rows_.size() - removed_; }
  std::size_t jobs() const { return first_entries_.size(); }
  /// The amounts that the caller gave.
  std::span<const std::uint64_t> tres(EntryId id) const;
  /// Appends those that have a weight.
  void add_weighted_tres(EntryId id, std::vector<std::uint64_t>& amounts) const;
  /// Sets Row::floor, by EntryId.
  void keep_floors(std::span<const std::uint32_t> priorities);

  /// The next send() starts from nothing.
  void forget_sent() { must_send_all_ = true; }
  /// Brings the passes' queue up to date, which may renumber the entries. Returns whether there was
  /// anything to send.
  bool send(PriorityPasses& passes, const ScoreRules& rules, Translate translate);
  /// After send() and scoring, the first `limit` entries.
  void order(PriorityPasses& passes, std::size_t limit,
             absl::FunctionRef<std::uint32_t(const Row&)> precedence,
             std::vector<Ranked>& head) const;

 private:
  void write(EntryId first, const fairwarp_job& job);
  void log(EntryId id);
  void renumber(bool by_arrival);
  void send_logged(PriorityPasses& passes, Translate translate);
  void send_new(PriorityPasses& passes, Translate translate);
  EntryBatch batch(std::span<const EntryId> ids, Translate translate);

  const Setup& setup_;
  Associations& associations_;
  IdTable<EntryId> first_entries_;
  Rows rows_;
  HugePageVector<std::uint64_t> tres_;
  std::size_t removed_ = 0;

  /// The greatest Row::arrival() so far.
  std::pair<Instant, std::uint64_t> latest_;
  std::vector<EntryId> late_;

  bool must_send_all_ = true;
  /// The passes hold the entries below this.
  std::size_t sent_ = 0;
  /// Changed or removed since they were sent, or removed before that.
  std::vector<EntryId> logged_;

  std::vector<EntryId> batch_ids_;
  std::vector<QueueEntry> batch_entries_;
  std::vector<std::uint64_t> batch_tres_;
};

}  // namespace fairwarp::library
