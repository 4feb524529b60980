#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "scheduler/slurm/jobs/admission.hpp"
#include "scheduler/slurm/jobs/waiting_jobs.hpp"
#include "scheduler/slurm/priority/accounting.hpp"
#include "scheduler/slurm/priority/like_entries.hpp"
#include "scheduler/slurm/priority/scoring.hpp"

namespace fairwarp::slurm {

/// The waiting jobs' entries, under the EntryIds of the priority passes. It logs its changes, sends
/// them at the next commit() or refresh(), and reads the order back. Jobs may come in any order.
class PendingQueue {
 public:
  /// All outlive it. With `keeps_order`, it follows a few changes to the order by itself.
  PendingQueue(const Layout& layout, Accounting& accounting, EntryResolver& resolver,
               Workers& workers, bool keeps_order);
  /// A copy, for copies of those and of the jobs.
  PendingQueue(const PendingQueue& other, const Layout& layout, Accounting& accounting,
               EntryResolver& resolver, Workers& workers, const WaitingJobs& jobs);

  const Scoring& scoring() const { return scoring_; }
  /// From then on the order's values are the priorities. It is called with all jobs in a priority
  /// pass, and between passes with the new ones. The queue has no entries yet.
  void set_order(OrderFunction order);
  std::size_t size() const { return entries_.size() - removed_; }
  bool empty() const { return size() == 0; }
  /// No entry needs fewer. The queue is not empty.
  std::uint32_t fewest_nodes() const { return requests_by_size_.begin()->first; }
  bool has_entries_in(PartitionId partition) const {
    return index(partition) < requests_by_partition_.size() &&
           requests_by_partition_[partition] > 0;
  }

  /// Gives the job its entries.
  void add(WaitingJob& job);
  /// Notes that a job's gate or accrue time has changed. Its stored priorities stay.
  void update(const WaitingJob& job);
  /// Notes that its record has changed, but not its arrival or its number of entries.
  void replace(WaitingJob& job, RequestId old_request);
  void remove(std::span<WaitingJob* const> jobs);
  /// A hint that the job is about to be replaced or removed.
  void prefetch_entry(const WaitingJob& job) const { prefetch(entries_[job.first_entry]); }
  /// A hint that so many entries are about to be added.
  void prefetch_room(std::size_t entries) const {
    const std::size_t end = std::min(entries_.size() + entries, entries_.capacity());
    for (std::size_t i = entries_.size(); i < end; ++i) __builtin_prefetch(entries_.data() + i);
  }

  // Call these after a change to the site. Stored priorities stay.
  /// To nodes, partitions or QOS. `is_only_nodes`: an outside job's entries are as they were.
  void read_machine(bool is_only_nodes);
  void read_association(AssocId assoc, bool may_have_jobs);
  /// To limits, or to anything else that Needs depend on or point into.
  void unresolve_all();

  /// Sends the passes what has changed, and gives the new entries their priority.
  void commit(Instant now) { send(now, false); }
  /// Likewise, and recomputes every priority. Between refreshes they go stale, as in Slurm.
  void refresh(Instant now) {
    refreshed_at_.reset();
    send(now, true);
  }
  /// The same, unless nothing has changed since a refresh at that very time.
  void refresh_if_stale(Instant now) { send(now, true); }
  /// By AssocId. It has them computed if they are stale.
  std::span<const double> fairshares();
  /// Call it after Accounting::leave_gpu(). A refresh() must follow.
  void forget_sent();

  // The rest are for after commit() or refresh(). Only remove() may have been called since.
  /// The first `limit` entries of jobs without a gate, barred or not. Valid until the next call.
  std::span<const RankedEntry> rank(std::size_t limit);
  /// The first `depth` of those that have no bar, resolved. Valid until the queue changes.
  std::span<const Entry> head(std::size_t depth);
  /// Resolves every entry, so that head() finds no new Needs.
  void resolve_all();
  /// After that, those that head() could give.
  LikeEntries& like_entries() { return like_entries_; }
  /// Resolved, and with its stored priority.
  Entry entry(RankedEntry ranked);
  /// Likewise, for callers that go through many: the first call fetches every priority.
  Entry entry(EntryId id);
  /// It may not be resolved, and its priority means nothing.
  const Entry& peek(EntryId id) const { return entries_[id]; }
  const Entry& resolved(EntryId id);

  /// Under INCR_ONLY, the priority that the entry keeps at least. Otherwise 0.
  std::uint32_t floor(EntryId id) const;
  /// For an entry that has just been added.
  void set_floor(EntryId id, std::uint32_t floor);
  /// Calls visit(job) for each, in the order of their entries.
  template <class Visit>
  void for_each_job(Visit visit) const {
    for (const Entry& entry : entries_) {
      if (entry.job != nullptr && &entries_[entry.job->first_entry] == &entry) visit(*entry.job);
    }
  }

 private:
  using Entries = Column<EntryId, Entry, HugePageAllocator<Entry>>;

  PriorityPasses& passes() const { return accounting_.passes(); }
  void prepare_passes(bool needs_fairshare);
  void count(RequestId id, int sign);
  void recount(Entry& entry);
  void unresolve(Entry& entry);
  void log(EntryId id);
  void send(Instant now, bool scores_all);
  void score_by_order(Instant now, bool scores_all);
  void send_new(bool keeps_priorities);
  void send_logged();
  void log_changed_associations();
  EntryBatch batch(std::span<const EntryId> ids);
  void fetch_priorities(Entries& entries) const;
  void resend_all();
  void renumber(bool by_arrival);
  void forget_order();
  void insert_in_order(std::span<const EntryId> ids);
  void erase_from_order(std::size_t entries);

  const Layout& layout_;
  Accounting& accounting_;
  EntryResolver& resolver_;
  Workers& workers_;
  Scoring scoring_;
  /// Empty unless it replaces the site's priorities.
  OrderFunction given_order_;

  /// A removed entry keeps its place until the next renumber().
  Entries entries_;
  std::size_t removed_ = 0;
  /// The entries before this are resolved.
  std::size_t resolved_ = 0;
  LikeEntries like_entries_;
  Column<RequestId, std::uint32_t> jobs_by_request_;
  // Of the requests that have jobs.
  absl::btree_map<std::uint32_t, std::uint32_t> requests_by_size_;
  Column<PartitionId, std::uint32_t> requests_by_partition_;
  /// Whether any job's priority has depended on its Needs.
  bool has_sized_jobs_ = false;

  /// The greatest WaitingJob::arrival() so far, and the entries that came after a greater one.
  std::optional<WaitingJob::Arrival> latest_;
  std::vector<EntryId> late_;

  /// The passes hold the entries before this. With `must_send_all_` they are to start from nothing,
  /// and Entry::priority has the stored priorities meanwhile.
  std::size_t sent_ = 0;
  bool must_send_all_ = true;
  bool has_new_rules_ = false;
  /// Changed since they were sent.
  std::vector<EntryId> logged_;
  /// Removed, whether or not they had been sent.
  std::vector<EntryId> erased_;
  /// Those with another Priority, whose entries have yet to be found and logged.
  std::vector<AssocId> changed_associations_;
  /// The time of the last refresh, until anything that a priority depends on changes.
  std::optional<Instant> refreshed_at_;

  bool keeps_order_;
  /// From `ordered_begin_` on, what head() gives.
  std::vector<Entry> ordered_;
  std::size_t ordered_begin_ = 0;
  bool is_all_ordered_ = false;
  std::vector<EntryId> newly_ordered_;

  std::vector<RankedEntry> ranked_;
  std::vector<QueueEntry> batch_;
  std::vector<std::uint64_t> batch_tres_;
  std::vector<EntryId> batch_ids_;
  /// For each row, whether its entry joins or leaves the order.
  std::vector<std::uint8_t> batch_moves_;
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
  /// See LikeEntries::are_all_held(). It may say no where they are.
  template <class IsHeld>
  bool is_all_held(IsHeld is_held) const {
    return queue_ != nullptr && queue_->like_entries().are_all_held(is_held);
  }
  /// The first position from `position` on that has an entry of another likeness, or is not
  /// fetched.
  std::size_t skip_likes(std::size_t position, const Entry::Likeness& likeness) const {
    while (position < known_.size() && known_[position].likeness() == likeness) ++position;
    return position;
  }
  bool may_have_entries_in(PartitionId partition) const {
    return queue_ == nullptr || queue_->has_entries_in(partition);
  }

 private:
  PendingQueue* queue_ = nullptr;
  std::size_t depth_ = 0;
  std::span<const Entry> known_;
};

}  // namespace fairwarp::slurm
