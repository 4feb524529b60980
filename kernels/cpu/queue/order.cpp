#include "kernels/cpu/queue/order.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/core/groups.hpp"
#include "kernels/cpu/blocks.hpp"
#include "kernels/cpu/priority_tuning.hpp"

namespace fairwarp::cpu {

/// The first entry of the head, before `end`, that is not before `place`.
EntryId* QueueOrder::find(Place place, EntryId* end) {
  return std::partition_point(head_.data(), end,
                              [&](EntryId id) { return queue_.place(id) < place; });
}

void QueueOrder::withdraw(std::span<const EntryId> ids) {
  valid_ = valid_ && withdrawn_.size() + ids.size() <= tuning::most_repairs(ids_seen_);
  if (!valid_) return;
  EntryId* const end = head_.data() + head_size_;
  holes_.clear();
  for_each_group(0, ids.size(), [&](Positions group) {
    for (const std::size_t i : group) {
      prefetch(queue_.precedence[index(ids[i])]);
      prefetch(queue_.priority[index(ids[i])]);
    }
    for (const std::size_t i : group) {
      const EntryId id = ids[i];
      if (index(id) >= ids_seen_) continue;
      withdrawn_.push_back(id);
      const Place place = queue_.place(id);
      // Nearly all lie beyond a short head.
      if (head_size_ == 0 || queue_.place(end[-1]) < place) continue;
      EntryId* const found = find(place, end);
      if (found != end && *found == id) holes_.push_back(found);
    }
  });
  std::ranges::sort(holes_);
  head_size_ -= holes_.size();
  holes_.push_back(end);
  EntryId* kept = holes_.front();
  for (std::size_t i = 1; i < holes_.size(); ++i)
    kept = std::copy(holes_[i - 1] + 1, holes_[i], kept);
}

/// Puts the entries that were withdrawn or appended into the head, if they now belong there.
void QueueOrder::merge_changes() {
  places_.clear();
  const auto consider = [&](EntryId id) {
    if (queue_.is_queued(id) && !(cutoff_ < queue_.place(id))) places_.push_back(queue_.place(id));
  };
  std::ranges::for_each(withdrawn_, consider);
  for (std::size_t id = ids_seen_; id < queue_.size(); ++id) consider(id_at<EntryId>(id));
  std::ranges::sort(places_, std::less{});
  // An entry can be withdrawn twice.
  places_.erase(std::ranges::unique(places_).begin(), places_.end());

  EntryId* end = head_.data() + head_size_;
  head_size_ += places_.size();
  for (std::size_t left = places_.size(); left > 0; --left) {
    EntryId* const next = find(places_[left - 1], end);
    std::copy_backward(next, end, end + left);
    next[left - 1] = places_[left - 1].id;
    end = next;
  }
}

/// A place that very likely has `limit` entries at or before it, and not many more.
Place QueueOrder::estimate_cutoff(std::size_t limit) {
  if (limit >= queue_.size() / 4) return kLastPlace;
  // An odd stride does not fall in step with jobs that have two or four entries each.
  const std::size_t stride =
      std::max(queue_.size() / tuning::kMostSamples + 1, tuning::kLeastSampleStride) | 1;
  places_.clear();
  for (std::size_t i = 0; i < queue_.size(); i += stride) {
    const auto id = id_at<EntryId>(i);
    if (queue_.is_queued(id)) places_.push_back(queue_.place(id));
  }
  // The samples among the first `limit` are about Poisson. Allow four standard deviations.
  const double expected = static_cast<double>(limit) / static_cast<double>(stride);
  const auto rank = static_cast<std::size_t>(expected + 4 * std::sqrt(expected)) + 4;
  if (rank >= places_.size() / 2) return kLastPlace;
  std::nth_element(places_.data(), places_.data() + rank, places_.data() + places_.size());
  return places_[rank];
}

std::size_t QueueOrder::select_up_to(Place cutoff, Workers& workers) {
  cutoff_ = cutoff;
  selections_.resize(block_count(workers, queue_.size()));
  for_each_block(workers, queue_.size(), [&](Block block) {
    selections_[block.number] =
        select_entries(queue_, cutoff, block.begin, block.end, head_.data());
  });
  std::size_t count = 0;
  for (const Selection& selection : selections_) count += selection.ids.size();
  return count;
}

void QueueOrder::rebuild(std::size_t limit, Workers& workers) {
  // A misleading sample costs time, and never changes the answer.
  if (select_up_to(estimate_cutoff(limit), workers) < limit && cutoff_ != kLastPlace) {
    select_up_to(kLastPlace, workers);
  }
  head_size_ = radix_sort_.sort(queue_, selections_, head_.data(), workers);
  valid_ = true;
}

/// Sizes every buffer for the worst case, so that they grow only when the queue does.
void QueueOrder::reserve(std::size_t entries, const Workers& workers) {
  head_.resize(entries);
  withdrawn_.reserve(tuning::most_repairs(entries));
  holes_.reserve(tuning::most_repairs(entries) + 1);
  places_.reserve(std::max(tuning::most_repairs(entries), std::min(entries, tuning::kMostSamples)));
  radix_sort_.reserve(entries, workers);
}

std::span<const EntryId> QueueOrder::first(std::size_t limit, Workers& workers) {
  if (head_.size() < queue_.size()) reserve(queue_.flags.capacity(), workers);
  valid_ =
      valid_ && withdrawn_.size() + queue_.size() - ids_seen_ <= tuning::most_repairs(ids_seen_);
  if (valid_) merge_changes();
  if (!valid_ || (head_size_ < limit && cutoff_ != kLastPlace)) rebuild(limit, workers);
  withdrawn_.clear();
  ids_seen_ = queue_.size();
  return std::span(head_).first(std::min(limit, head_size_));
}

}  // namespace fairwarp::cpu
