#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "scheduler/slurm/jobs/entry.hpp"

namespace fairwarp::slurm {

/// Counts resolved entries by Entry::likeness(), so that a test which goes by that alone is put to
/// a campaign of any size once.
class LikeEntries {
 public:
  void add(const Entry& entry) {
    if (entry.rules == kNoRules) return void(++without_limits_);
    const auto [place, is_new] = places_.try_emplace(entry.likeness(), groups_.size());
    if (is_new) groups_.emplace_back(Group{entry}).sample.job = nullptr;
    ++groups_[place->second].entries;
  }

  void remove(const Entry& entry) {
    if (entry.rules == kNoRules) return void(--without_limits_);
    const auto place = places_.find(entry.likeness());
    if (--groups_[place->second].entries > 0) return;
    places_.at(groups_.back().sample.likeness()) = place->second;
    groups_[place->second] = groups_.back();
    groups_.pop_back();
    places_.erase(place);
  }

  /// Whether each entry is under limits, and is_held(entry), which gets an entry without its job.
  template <class IsHeld>
  bool are_all_held(IsHeld is_held) {
    if (without_limits_ > 0) return false;
    // A group that was not held last time is the likeliest not to be now.
    if (last_free_ < groups_.size() && !is_held(groups_[last_free_].sample)) return false;
    last_free_ = std::ranges::find_if_not(groups_, is_held, &Group::sample) - groups_.begin();
    return last_free_ == groups_.size();
  }

 private:
  struct Group {
    Entry sample;
    std::size_t entries = 0;
  };

  std::vector<Group> groups_;
  absl::flat_hash_map<Entry::Likeness, std::size_t> places_;
  std::size_t without_limits_ = 0;
  std::size_t last_free_ = 0;
};

}  // namespace fairwarp::slurm
