// The entries of a PendingQueue, and what it sends to the priority passes.

#include "scheduler/slurm/priority/queue.hpp"

#include <algorithm>
#include <utility>

namespace fairwarp::slurm {
namespace {

// Removed entries cost a little in every pass and late ones a lot, and renumbering costs several
// passes. It is done when one entry in so many is of either kind.
constexpr std::size_t kEntriesPerRemoved = 4;
constexpr std::size_t kEntriesPerLate = 32;

/// Entries are appended in pieces, so that what is staged for the passes stays in the cache.
constexpr std::size_t kEntriesPerAppend = 65'536;

/// Writes what the passes are to have of an entry, and returns whether it joins or leaves their
/// order. A removed entry's association may be gone, so it is sent as a blank that is then erased.
bool write_row(const Scoring& scoring, Entry& entry, QueueEntry& row,
               std::span<std::uint64_t> tres) {
  entry.is_logged = false;
  if (entry.job == nullptr) {
    row = {.is_fixed = true};
    std::ranges::fill(tres, 0);
    return false;
  }
  row = scoring.queue_entry(entry);
  scoring.write_tres(entry, tres);
  entry.precedence = row.precedence;
  const bool is_ordered = entry.job->gate == Cause::kNone;
  if (!is_ordered) row.state = EntryState::kBlocked;
  return is_ordered != entry.is_ordered;
}

}  // namespace

PendingQueue::PendingQueue(const Layout& layout, Accounting& accounting, EntryResolver& resolver,
                           Workers& workers, bool keeps_order)
    : layout_(layout),
      accounting_(accounting),
      resolver_(resolver),
      workers_(workers),
      scoring_(layout),
      keeps_order_(keeps_order) {}

PendingQueue::PendingQueue(const PendingQueue& other, const Layout& layout, Accounting& accounting,
                           EntryResolver& resolver, Workers& workers, const WaitingJobs& jobs)
    : layout_(layout),
      accounting_(accounting),
      resolver_(resolver),
      workers_(workers),
      scoring_(other.scoring_, layout),
      given_order_(other.given_order_),
      entries_(other.entries_),
      removed_(other.removed_),
      jobs_by_request_(other.jobs_by_request_),
      requests_by_size_(other.requests_by_size_),
      requests_by_partition_(other.requests_by_partition_),
      has_sized_jobs_(other.has_sized_jobs_),
      latest_(other.latest_),
      late_(other.late_),
      keeps_order_(other.keeps_order_) {
  other.fetch_priorities(entries_);
  for (Entry& entry : entries_) {
    if (entry.job != nullptr) entry.job = jobs.find(entry.job->id);
    entry.needs = nullptr;
    entry.is_counted = false;
  }
}

void PendingQueue::recount(Entry& entry) {
  const bool counts = entry.job != nullptr && entry.needs != nullptr && entry.is_ordered &&
                      entry.bar == Cause::kNone;
  if (std::exchange(entry.is_counted, counts) == counts) return;
  counts ? like_entries_.add(entry) : like_entries_.remove(entry);
}

void PendingQueue::unresolve(Entry& entry) {
  if (std::exchange(entry.is_counted, false)) like_entries_.remove(entry);
  entry.needs = nullptr;
}

/// Only a request's first job and its last change the other counts.
void PendingQueue::count(RequestId id, int sign) {
  if (index(id) >= jobs_by_request_.size()) jobs_by_request_.resize(index(id) + 1);
  const std::uint32_t jobs = jobs_by_request_[id] += sign;
  if (jobs != (sign > 0 ? 1 : 0)) return;
  const Request& request = layout_.site().requests[id];
  const std::uint32_t alike = requests_by_size_[request.min_nodes] += sign;
  if (alike == 0) requests_by_size_.erase(request.min_nodes);
  requests_by_partition_.resize(layout_.site().partitions.size());
  for (const PartitionId partition : request.partitions) requests_by_partition_[partition] += sign;
}

void PendingQueue::add(WaitingJob& job) {
  const Request& request = layout_.site().requests[job.submission.request];
  count(job.submission.request, 1);
  has_sized_jobs_ |= !job.submission.outside;
  const WaitingJob::Arrival arrival = job.arrival();
  const bool is_late = arrival < latest_;
  if (!is_late) latest_ = arrival;
  job.first_entry = entries_.next_id();
  for_each_entry(job, request, [&](Entry entry) {
    entry.is_late = is_late;
    if (is_late) late_.push_back(entries_.next_id());
    entries_.push_back(entry);
  });
  job.entries = index(entries_.next_id()) - index(job.first_entry);
}

void PendingQueue::update(const WaitingJob& job) {
  if (index(job.first_entry) >= sent_) return;
  for (std::uint32_t i = 0; i < job.entries; ++i) log(EntryId{index(job.first_entry) + i});
}

void PendingQueue::replace(WaitingJob& job, RequestId old_request) {
  const Request& request = layout_.site().requests[job.submission.request];
  count(old_request, -1);
  count(job.submission.request, 1);
  has_sized_jobs_ |= !job.submission.outside;
  Entry* entry = &entries_[job.first_entry];
  for_each_entry(job, request, [&](const Entry& fresh) {
    unresolve(*entry);
    entry->partition_id = fresh.partition_id;
    entry++->qos = fresh.qos;
  });
  resolved_ = std::min<std::size_t>(resolved_, index(job.first_entry));
  forget_order();
  update(job);
}

void PendingQueue::remove(std::span<WaitingJob* const> jobs) {
  std::size_t in_head = 0;
  for (WaitingJob* const job : jobs) {
    job->is_leaving = true;
    count(job->submission.request, -1);
    for (std::uint32_t i = 0; i < job->entries; ++i) {
      const EntryId id{index(job->first_entry) + i};
      Entry& entry = entries_[id];
      entry.job = nullptr;
      recount(entry);
      in_head += entry.is_ordered && entry.needs != nullptr && entry.bar == Cause::kNone ? 1 : 0;
      erased_.push_back(id);
    }
    removed_ += job->entries;
  }
  erase_from_order(in_head);
  // Memory follows the live queue even if no pass is ever run.
  if (removed_ > size() + kEntriesPerAppend && sent_ < entries_.size()) {
    resend_all();
    renumber(true);
  }
}

void PendingQueue::log(EntryId id) {
  if (!std::exchange(entries_[id].is_logged, true)) logged_.push_back(id);
}

void PendingQueue::read_machine(bool is_only_nodes) {
  const ScoreRules before = scoring_.rules();
  scoring_.read_machine();
  has_new_rules_ |= scoring_.rules() != before;
  if (!is_only_nodes || has_sized_jobs_) resend_all();
}

void PendingQueue::read_association(AssocId assoc, bool may_have_jobs) {
  const std::uint32_t largest = scoring_.rules().multifactor.largest_assoc_priority;
  const std::vector<AssocId> changed = scoring_.read_association(assoc);
  if (may_have_jobs && !must_send_all_) {
    changed_associations_.insert(changed_associations_.end(), changed.begin(), changed.end());
  }
  has_new_rules_ |= scoring_.rules().multifactor.largest_assoc_priority != largest;
}

/// Nothing lists an association's jobs, so one walk over the queue serves all the changes.
void PendingQueue::log_changed_associations() {
  if (changed_associations_.empty()) return;
  Column<AssocId, bool> has_changed(layout_.site().associations.size());
  for (const AssocId assoc : changed_associations_) has_changed[assoc] = true;
  changed_associations_.clear();
  std::vector<std::uint8_t> is_affected(sent_);
  for_each_group(workers_, sent_, [&](Positions group) {
    for (const std::size_t i : group) {
      const WaitingJob* const job = peek(id_at<EntryId>(i)).job;
      is_affected[i] = job != nullptr && has_changed[job->submission.assoc] ? 1 : 0;
    }
  });
  for (std::size_t i = 0; i < sent_; ++i) {
    if (is_affected[i] != 0) log(id_at<EntryId>(i));
  }
}

void PendingQueue::unresolve_all() {
  forget_order();
  if (resolver_.empty()) return;
  for (Entry& entry : entries_) unresolve(entry);
  resolved_ = 0;
  resolver_.forget();
}

const Entry& PendingQueue::resolved(EntryId id) {
  Entry& entry = entries_[id];
  if (entry.needs != nullptr) return entry;
  resolver_.resolve(entry);
  recount(entry);
  return entry;
}

void PendingQueue::resolve_all() {
  for (; resolved_ < entries_.size(); ++resolved_) {
    if (peek(id_at<EntryId>(resolved_)).job != nullptr) resolved(id_at<EntryId>(resolved_));
  }
}

std::uint32_t PendingQueue::floor(EntryId id) const {
  return scoring_.rules().multifactor.increase_only ? entries_[id].priority : 0;
}

void PendingQueue::set_floor(EntryId id, std::uint32_t floor) {
  entries_[id].priority = floor;
}

void PendingQueue::fetch_priorities(Entries& entries) const {
  if (must_send_all_) return;
  const std::span<const std::uint32_t> stored = passes().priorities();
  for (std::uint32_t i = 0; i < sent_; ++i) entries[EntryId{i}].priority = stored[i];
}

void PendingQueue::resend_all() {
  // A GPU may fail, which only a pass survives. Its outside jobs keep just their floors, which the
  // entries have already, and are scored again.
  if (accounting_.backend() == Backend::kCuda && !has_sized_jobs_) {
    if (!scoring_.rules().multifactor.increase_only) {
      for (Entry& entry : entries_) entry.priority = 0;
    }
  } else {
    fetch_priorities(entries_);
  }
  forget_sent();
}

void PendingQueue::forget_sent() {
  must_send_all_ = true;
  changed_associations_.clear();
  newly_ordered_.clear();
  forget_order();
}

/// Drops the removed entries, and empties the log.
void PendingQueue::renumber(bool by_arrival) {
  for (const EntryId id : logged_) entries_[id].is_logged = false;
  std::erase_if(entries_, [](const Entry& entry) { return entry.job == nullptr; });
  if (by_arrival && !late_.empty()) {
    std::vector<std::pair<WaitingJob::Arrival, EntryId>> order;
    order.reserve(entries_.size());
    for (const Entry& entry : entries_) {
      order.emplace_back(entry.job->arrival(), id_at<EntryId>(order.size()));
    }
    std::ranges::sort(order);
    const Entries old = entries_;
    for (std::uint32_t i = 0; i < order.size(); ++i) {
      entries_[EntryId{i}] = old[order[i].second];
      entries_[EntryId{i}].is_late = false;
    }
    late_.clear();
  }

  if (!late_.empty()) {
    late_.clear();
    for (std::uint32_t i = 0; i < entries_.size(); ++i) {
      if (entries_[EntryId{i}].is_late) late_.push_back(EntryId{i});
    }
  }
  const auto job_at = [&](std::size_t i) { return peek(id_at<EntryId>(i)).job; };
  for_each_group(workers_, entries_.size(), [&](Positions group) {
    for (const std::size_t i : group) prefetch(job_at(i)->first_entry);
    for (const std::size_t i : group) {
      if (i == 0 || job_at(i - 1) != job_at(i)) job_at(i)->first_entry = id_at<EntryId>(i);
    }
  });
  // Only a late entry can come after the last of the others.
  if (late_.empty()) {
    latest_ = entries_.empty() ? std::nullopt : std::optional(entries_.back().job->arrival());
  }
  logged_.clear();
  erased_.clear();
  removed_ = resolved_ = 0;
  sent_ = entries_.size();
}

void PendingQueue::prepare_passes(bool needs_fairshare) {
  if (accounting_.wants_gpu(size())) {
    resend_all();
    accounting_.move_to_gpu(size());
  }
  if ((needs_fairshare || must_send_all_) && accounting_.freshen_fairshare()) refreshed_at_.reset();
}

std::span<const double> PendingQueue::fairshares() {
  prepare_passes(true);
  return passes().fairshare();
}

void PendingQueue::send(Instant now, bool scores_all) {
  if (late_.size() * kEntriesPerLate > entries_.size()) resend_all();
  prepare_passes(scores_all || sent_ < entries_.size());
  log_changed_associations();
  const bool is_unchanged = !must_send_all_ && !has_new_rules_ && logged_.empty() &&
                            erased_.empty() && sent_ == entries_.size();
  if (is_unchanged && (!scores_all || refreshed_at_ == now)) return;

  if (std::exchange(must_send_all_, false)) {
    renumber(true);
    passes().reset_queue(scoring_.rules());
    sent_ = 0;
    has_new_rules_ = false;
  }
  if (std::exchange(has_new_rules_, false)) passes().set_rules(scoring_.rules());
  if (given_order_) score_by_order(now, scores_all);
  const bool increases_only = scoring_.rules().multifactor.increase_only;
  const auto first_new = id_at<EntryId>(sent_);
  send_new(!scores_all || increases_only);
  if (!scores_all && index(first_new) < sent_) passes().score(now, first_new);
  send_logged();

  refreshed_at_.reset();
  if (scores_all) {
    passes().score(now, EntryId{0});
    refreshed_at_ = now;
    forget_order();
  }
  // The floors must outlive a GPU.
  if (increases_only && (scores_all || !has_sized_jobs_)) fetch_priorities(entries_);
}

void PendingQueue::set_order(OrderFunction order) {
  given_order_ = std::move(order);
  scoring_.leave_to_order();
}

/// The passes know no order, so they are sent its values as fixed priorities.
void PendingQueue::score_by_order(Instant now, bool scores_all) {
  const std::span<const double> fairshares = passes().fairshare();
  std::vector<EntryId> ids;
  std::vector<JobToOrder> jobs;
  for (std::size_t i = scores_all ? 0 : sent_; i < entries_.size(); ++i) {
    const auto id = id_at<EntryId>(i);
    const Entry& entry = entries_[id];
    if (entry.job == nullptr || (!scores_all && entry.priority > 0)) continue;
    const double fairshare = fairshares[index(entry.job->submission.assoc)];
    ids.push_back(id);
    jobs.push_back(scoring_.to_order(resolved(id), fairshare, now));
  }
  if (jobs.empty()) return;
  std::vector<double> values(jobs.size());
  given_order_(jobs, values);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    entries_[ids[i]].priority = priority_of_value(values[i]);
    if (index(ids[i]) < sent_) log(ids[i]);
  }
}

void PendingQueue::send_new(bool keeps_priorities) {
  while (sent_ < entries_.size()) {
    batch_ids_.resize(std::min(kEntriesPerAppend, entries_.size() - sent_));
    for (EntryId& id : batch_ids_) id = id_at<EntryId>(sent_++);
    const EntryBatch entries = batch(batch_ids_);
    // An entry keeps a fixed priority as its stored one, which is how a priority is put back.
    for (std::size_t i = 0; keeps_priorities && i < batch_ids_.size(); ++i) {
      if (const std::uint32_t stored = entries_[batch_ids_[i]].priority; stored > 0) {
        batch_[i].fixed_priority = stored;
        batch_[i].is_fixed = true;
        log(batch_ids_[i]);
      }
    }
    passes().append(entries);
  }
}

void PendingQueue::send_logged() {
  if (!logged_.empty()) passes().update(logged_, batch(logged_));
  if (!erased_.empty()) passes().erase(erased_);
  logged_.clear();
  erased_.clear();
  if (!newly_ordered_.empty()) insert_in_order(newly_ordered_);
  newly_ordered_.clear();
  if (removed_ * kEntriesPerRemoved > entries_.size()) {
    passes().compact();
    renumber(false);
  }
}

EntryBatch PendingQueue::batch(std::span<const EntryId> ids) {
  // Resolving changes what entries share, so it precedes the part that threads do.
  for (std::size_t i = 0; has_sized_jobs_ && i < ids.size(); ++i) {
    const WaitingJob* const job = entries_[ids[i]].job;
    if (job != nullptr && !job->submission.outside) resolved(ids[i]);
  }

  const std::size_t width = scoring_.rules().tres_weights.size();
  batch_.resize(ids.size());
  batch_tres_.resize(ids.size() * width);
  batch_moves_.assign(ids.size(), 0);
  for_each_group(workers_, ids.size(), [&](Positions group) {
    for (const std::size_t i : group) prefetch(entries_[ids[i]]);
    for (const std::size_t i : group) {
      if (const WaitingJob* const job = entries_[ids[i]].job) prefetch(*job);
    }
    for (const std::size_t i : group) {
      if (const WaitingJob* const job = entries_[ids[i]].job) scoring_.prefetch_for(*job);
    }
    for (const std::size_t i : group) {
      batch_moves_[i] = write_row(scoring_, entries_[ids[i]], batch_[i],
                                  std::span(batch_tres_).subspan(i * width, width));
    }
  });

  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (batch_moves_[i] == 0) continue;
    Entry& entry = entries_[ids[i]];
    entry.is_ordered = !entry.is_ordered;
    recount(entry);
    entry.is_ordered ? newly_ordered_.push_back(ids[i]) : forget_order();
  }
  return {batch_, batch_tres_};
}

}  // namespace fairwarp::slurm
