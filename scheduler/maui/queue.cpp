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
  by_submission_.insert(
      std::ranges::lower_bound(by_submission_, candidate.job, {}, &Rank::job),
      {0, candidate.job, candidates_.next_id(), candidate.slots, waiting.time_limit});
  ++sizes_[candidate.slots];
  system_priorities_ += waiting.entry.system_priority > 0 ? 1 : 0;
  candidates_.push_back(candidate);
  waiting_.push_back(waiting);
  passes_.append({&waiting.entry, 1});
}

void IdleJobs::erase(JobId job) {
  send_changes();
  const auto place = std::ranges::lower_bound(by_submission_, job, {}, &Rank::job);
  const EntryId id = place->id;
  std::ranges::lower_bound(by_submission_, candidates_.back().job, {}, &Rank::job)->id = id;
  by_submission_.erase(place);
  if (--sizes_[candidates_[id].slots] == 0) sizes_.erase(candidates_[id].slots);
  system_priorities_ -= waiting_[id].entry.system_priority > 0 ? 1 : 0;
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
  return !empty() && sizes_.begin()->first <= slots &&
         std::ranges::any_of(candidates_, [&](const Contender& candidate) {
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
