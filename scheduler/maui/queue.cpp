#include "scheduler/maui/queue.hpp"

#include <algorithm>
#include <array>

namespace fairwarp::maui {

std::string_view standing_name(Standing standing) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"Resources", "SoftLimit", "HardLimit", "FairshareCap", "NegativePriority", "Deferred",
       "ClassDisabled", "JobHeld", "BeginTime"});
  return kNames[index(standing)];
}

void IdleJobs::add(const Contender& candidate, const Waiting& waiting) {
  ids_.emplace(candidate.job, candidates_.next_id());
  candidates_.push_back(candidate);
  waiting_.push_back(waiting);
  passes_.append({&waiting.entry, 1});
}

void IdleJobs::erase(JobId job) {
  send_changes();
  const EntryId id = id_of(job);
  ids_[candidates_.back().job] = id;
  ids_.erase(job);
  candidates_[id] = candidates_.back();
  candidates_.pop_back();
  waiting_[id] = waiting_.back();
  waiting_.pop_back();
  passes_.erase(id);
}

void IdleJobs::resend() {
  changed_ids_.clear();
  changed_.clear();
  for (const Waiting& job : waiting_) changed_.push_back(job.entry);
  if (!changed_.empty()) passes_.append(changed_);
}

bool IdleJobs::has_job_within(std::uint64_t slots) const {
  return slots > 0 && std::ranges::any_of(candidates_, [&](const Contender& candidate) {
           return candidate.slots <= slots && candidate.can_start();
         });
}

std::span<const std::int64_t> IdleJobs::score(Instant now) {
  send_changes();
  return passes_.score(now);
}

void IdleJobs::send_changes() {
  if (changed_ids_.empty()) return;
  std::ranges::sort(changed_ids_);
  changed_ids_.erase(std::ranges::unique(changed_ids_).begin(), changed_ids_.end());
  changed_.clear();
  for (const EntryId id : changed_ids_) changed_.push_back(waiting_[id].entry);
  passes_.update(changed_ids_, changed_);
  changed_ids_.clear();
}

}  // namespace fairwarp::maui
