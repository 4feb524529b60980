#include "apps/library/waiting_jobs.hpp"

#include <algorithm>
#include <tuple>

#include "kernels/arithmetic/multifactor.hpp"

namespace fairwarp::library {
namespace {

// Removed entries cost a little in every pass and late ones a lot, and renumbering costs several
// passes. It is done when one entry in so many is of either kind.
constexpr std::size_t kRowsPerRemoved = 4;
constexpr std::size_t kRowsPerLate = 32;
constexpr std::size_t kSlotsPerJob = 16;

/// Entries are appended in pieces, so that what is staged for the passes stays in the cache.
constexpr std::size_t kRowsPerAppend = 65'536;
/// How far ahead of its use a row or its association is fetched.
constexpr std::size_t kRowsAhead = 8;

}  // namespace

void WaitingJobs::prefetch(std::uint64_t job) const {
  const auto found = first_entries_.find(job);
  if (found == first_entries_.end()) return;
  __builtin_prefetch(&rows_[found->second].job);
  __builtin_prefetch(&rows_[found->second].is_late);
  __builtin_prefetch(tres(found->second).data());
}

void WaitingJobs::put(const fairwarp_job& job) {
  associations_.count_job(job.association, 1);
  const std::pair arrival{at_second(job.submit), job.id};
  if (const auto found = first_entries_.find(job.id); found != first_entries_.end()) {
    const Row& old = rows_[found->second];
    if (old.arrival() == arrival && old.entries == job.partition_count) {
      associations_.count_job(old.association, -1);
      return write(found->second, job);
    }
    remove(job.id);
  }

  const EntryId first = first_entries_[job.id] = rows_.next_id();
  const bool is_late = arrival < latest_;
  latest_ = std::max(latest_, arrival);
  for (std::size_t i = 0; i < job.partition_count; ++i) {
    if (is_late) late_.push_back(rows_.next_id());
    rows_.push_back({.is_late = is_late});
  }
  tres_.resize(rows_.size() * setup_.tres_count);
  write(first, job);
}

void WaitingJobs::write(EntryId first, const fairwarp_job& job) {
  for (std::uint32_t i = 0; i < job.partition_count; ++i) {
    const EntryId id{index(first) + i};
    Row& row = rows_[id];
    row = {.job = job.id,
           .association = job.association,
           .submit = at_second(job.submit),
           .accrue = job.accrue == FAIRWARP_NEVER ? kNever : at_second(job.accrue),
           .partition = PartitionId{job.partitions[i]},
           .qos = QosId{job.qos},
           .nodes = job.nodes,
           .cpus = job.cpus,
           .time_limit_minutes = job.time_limit_minutes,
           .fixed_priority = job.priority,
           .nice = job.nice,
           .site_factor = job.site_factor,
           .floor = row.floor,
           .entries = static_cast<std::uint32_t>(job.partition_count),
           .is_blocked = job.state == FAIRWARP_BLOCKED,
           .is_logged = row.is_logged,
           .is_late = row.is_late};
    for (std::size_t k = 0; k < setup_.tres_count; ++k) {
      tres_[index(id) * setup_.tres_count + k] = job.tres == nullptr ? 0 : job.tres[k];
    }
    if (index(id) < sent_) log(id);
  }
}

void WaitingJobs::remove(std::uint64_t job) {
  const auto found = first_entries_.find(job);
  if (found == first_entries_.end()) return;
  const EntryId first = found->second;
  first_entries_.erase(found);
  associations_.count_job(rows_[first].association, -1);
  const std::uint32_t entries = rows_[first].entries;
  for (std::uint32_t i = index(first); i < index(first) + entries; ++i) {
    rows_[EntryId{i}].entries = 0;
    log(EntryId{i});
  }
  removed_ += entries;
  // Memory follows the live queue even if no pass is ever run.
  if (removed_ > live_entries()) {
    renumber(true);
    forget_sent();
  }
}

void WaitingJobs::log(EntryId id) {
  if (!std::exchange(rows_[id].is_logged, true)) logged_.push_back(id);
}

std::span<const std::uint64_t> WaitingJobs::tres(EntryId id) const {
  return std::span(tres_).subspan(index(id) * setup_.tres_count, setup_.tres_count);
}

void WaitingJobs::add_weighted_tres(EntryId id, std::vector<std::uint64_t>& amounts) const {
  for (const std::size_t place : setup_.weighted_tres) amounts.push_back(tres(id)[place]);
}

void WaitingJobs::keep_floors(std::span<const std::uint32_t> priorities) {
  for (std::uint32_t i = 0; i < rows_.size(); ++i) rows_[EntryId{i}].floor = priorities[i];
}

/// Drops the removed entries, and empties the log.
void WaitingJobs::renumber(bool by_arrival) {
  std::vector<EntryId> kept;
  for (std::uint32_t i = 0; i < rows_.size(); ++i) {
    if (rows_[EntryId{i}].entries > 0) kept.push_back(EntryId{i});
  }
  if (by_arrival && !late_.empty()) {
    std::ranges::stable_sort(kept, {}, [&](EntryId id) { return rows_[id].arrival(); });
  }

  Rows rows;
  HugePageVector<std::uint64_t> amounts;
  rows.reserve(rows_.size());
  amounts.reserve(tres_.size());
  Column<EntryId, EntryId> new_ids(rows_.size());
  late_.clear();
  latest_ = {};
  for (const EntryId id : kept) {
    new_ids[id] = rows.next_id();
    Row& row = rows.emplace_back(rows_[id]);
    row.is_logged = false;
    row.is_late = row.is_late && !by_arrival;
    if (row.is_late) late_.push_back(new_ids[id]);
    latest_ = std::max(latest_, row.arrival());
    amounts.insert(amounts.end(), tres(id).begin(), tres(id).end());
  }
  // The table does not shrink by itself, and a walk over it costs its capacity.
  if (first_entries_.capacity() > kSlotsPerJob * first_entries_.size()) first_entries_.rehash(0);
  for (auto& [job, first] : first_entries_) first = new_ids[first];
  rows_ = std::move(rows);
  tres_ = std::move(amounts);
  removed_ = 0;
  logged_.clear();
  sent_ = rows_.size();
}

bool WaitingJobs::send(PriorityPasses& passes, const ScoreRules& rules, Translate translate) {
  must_send_all_ |= late_.size() * kRowsPerLate > rows_.size();
  if (!must_send_all_ && logged_.empty() && sent_ == rows_.size()) return false;
  if (std::exchange(must_send_all_, false)) {
    renumber(true);
    passes.reset_queue(rules);
    sent_ = 0;
  }
  send_new(passes, translate);
  send_logged(passes, translate);
  if (removed_ * kRowsPerRemoved > rows_.size()) {
    passes.compact();
    renumber(false);
  }
  return true;
}

void WaitingJobs::send_new(PriorityPasses& passes, Translate translate) {
  while (sent_ < rows_.size()) {
    batch_ids_.resize(std::min(kRowsPerAppend, rows_.size() - sent_));
    for (EntryId& id : batch_ids_) id = id_at<EntryId>(sent_++);
    const EntryBatch entries = batch(batch_ids_, translate);
    // An entry keeps a fixed priority as its stored one, which is how a floor is put back.
    for (std::size_t i = 0; i < batch_ids_.size(); ++i) {
      if (const std::uint32_t floor = rows_[batch_ids_[i]].floor; floor > 0) {
        batch_entries_[i].fixed_priority = floor;
        batch_entries_[i].is_fixed = true;
        log(batch_ids_[i]);
      }
    }
    passes.append(entries);
  }
}

void WaitingJobs::send_logged(PriorityPasses& passes, Translate translate) {
  batch_ids_.clear();
  std::erase_if(logged_, [&](EntryId id) {
    rows_[id].is_logged = false;
    if (rows_[id].entries > 0) batch_ids_.push_back(id);
    return rows_[id].entries > 0;
  });
  if (!batch_ids_.empty()) passes.update(batch_ids_, batch(batch_ids_, translate));
  if (!logged_.empty()) passes.erase(logged_);
  logged_.clear();
}

/// A removed entry's association may be gone, so it is sent as a blank that is then erased.
EntryBatch WaitingJobs::batch(std::span<const EntryId> ids, Translate translate) {
  batch_entries_.clear();
  batch_tres_.clear();
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (i + kRowsAhead < ids.size()) associations_.prefetch(rows_[ids[i + kRowsAhead]].association);
    const Row& row = rows_[ids[i]];
    batch_entries_.push_back(row.entries > 0 ? translate(row) : QueueEntry{.is_fixed = true});
    add_weighted_tres(ids[i], batch_tres_);
  }
  return {batch_entries_, batch_tres_};
}

/// The passes break ties by EntryId, which is right for all but the late entries. So those are
/// taken out of their order, and merged in again.
void WaitingJobs::order(PriorityPasses& passes, std::size_t limit,
                        absl::FunctionRef<std::uint32_t(const Row&)> precedence,
                        std::vector<Ranked>& head) const {
  head.clear();
  for (const EntryId id : passes.order(std::min(limit, rows_.size()) + late_.size())) {
    if (late_.empty() || !rows_[id].is_late) head.push_back({id, 0});
  }
  const auto punctual = std::ssize(head);
  for (const EntryId id : late_) {
    if (rows_[id].entries > 0 && !rows_[id].is_blocked) head.push_back({id, 0});
  }
  const std::span<const std::uint32_t> priorities = passes.priorities();
  for (Ranked& entry : head) entry.priority = priorities[index(entry.id)];

  const auto place = [&](Ranked entry) {
    const Row& row = rows_[entry.id];
    return std::tuple(~order_key(precedence(row), entry.priority), row.arrival(), entry.id);
  };
  std::ranges::sort(head.begin() + punctual, head.end(), {}, place);
  std::ranges::inplace_merge(head, head.begin() + punctual, {}, place);
  head.resize(std::min(limit, head.size()));
}

}  // namespace fairwarp::library
