#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "kernels/core/groups.hpp"
#include "kernels/core/huge_pages.hpp"
#include "scheduler/slurm/jobs/entry.hpp"
#include "scheduler/slurm/jobs/id_table.hpp"

namespace fairwarp::slurm {

/// The records of the waiting jobs, by key. A record stays where it is until it is erased.
class WaitingJobs {
 public:
  WaitingJobs() = default;
  WaitingJobs(const WaitingJobs& other) {
    by_key_.reserve(other.size());
    other.for_each([&](const WaitingJob& job) { insert(job.id) = job; });
  }
  WaitingJobs& operator=(const WaitingJobs&) = delete;
  ~WaitingJobs() = default;

  std::size_t size() const { return by_key_.size(); }
  WaitingJob* find(JobKey key) const { return by_key_.find(key.value); }
  /// Null too if that stay is over and another has begun.
  WaitingJob* find(WaitingKey key) const {
    WaitingJob* const job = find(key.job);
    return job != nullptr && job->key() == key ? job : nullptr;
  }
  /// A hint that it is about to be looked up.
  void prefetch_key(JobKey key) const { by_key_.prefetch_id(key.value); }
  /// A hint that so many are about to be inserted.
  void prefetch_room(std::size_t jobs) const {
    for (const WaitingJob* const job : std::span(free_).last(std::min(jobs, free_.size()))) {
      prefetch(*job);
    }
  }
  /// In no order.
  template <class Visit>
  void for_each(Visit visit) const {
    by_key_.for_each([&](WaitingJob* job) { visit(*job); });
  }

  /// The key is not in use. The caller writes the whole record.
  WaitingJob& insert(JobKey key) {
    if (free_.empty()) {
      if (blocks_.empty() || blocks_.back().size() == blocks_.back().capacity()) {
        blocks_.emplace_back().reserve(std::max(size(), kFirstBlock));
      }
      free_.push_back(&blocks_.back().emplace_back());
    }
    WaitingJob* const job = free_.back();
    by_key_.insert(key.value, job);
    free_.pop_back();
    return *job;
  }

  void erase(WaitingJob& job) {
    by_key_.erase(job.id.value);
    // The vectors' memory goes back now, and not when the record is next used.
    const Submission dropped = std::move(job.submission);
    free_.push_back(&job);
  }

 private:
  static constexpr std::size_t kFirstBlock = 256;

  IdTable<WaitingJob*> by_key_;
  /// No block grows past the room that it was given, so no record moves.
  std::vector<HugePageVector<WaitingJob>> blocks_;
  std::vector<WaitingJob*> free_;
};

}  // namespace fairwarp::slurm
