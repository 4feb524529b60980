#include "apps/cli/offload/fewest_moves.hpp"

#include <algorithm>
#include <tuple>

namespace fairwarp {
namespace {

/// The jobs of the head that stay form a chain of falling priorities, with room between each two
/// for those that move. The longest chain to each job is found by dynamic programming. The lower a
/// chain ends, the more jobs of the tail must move below it, so each end is priced.
///
/// A chain is known by its end: one more than the position of its last job, and 0 if it is empty.
class MovePlanner {
 public:
  MovePlanner(std::span<const QueuePlace> wanted, std::size_t depth, const MoveRules& rules)
      : head_(wanted.first(depth)), tail_(wanted.subspan(depth)), rules_(rules), chains_(1) {
    for (const QueuePlace& job : tail_) {
      tail_priorities_.push_back(job.priority);
      if (job.is_fixed) fixed_in_tail_ = std::max(fixed_in_tail_.value_or(0), job.priority);
    }
    std::ranges::sort(tail_priorities_);
    chains_.front().length = 0;
    for (std::size_t job = 0; job < head_.size(); ++job) add_longest_chain_to(job);
  }

  std::optional<std::vector<Move>> plan() const {
    // Of equal plans, the one that lowers the fewest jobs is safest if nobody raises them again.
    std::optional<std::tuple<std::size_t, std::size_t, std::size_t>> best;
    for (std::size_t end = shortest_end_; end < chains_.size(); ++end) {
      const std::optional<std::size_t> lowered = tail_moves_after(end);
      const std::optional<std::size_t> kept = chains_[end].length;
      if (!kept || !lowered) continue;
      const std::tuple price(head_.size() - *kept + *lowered, *lowered, ~end);
      best = std::min(best.value_or(price), price);
    }
    return best ? std::optional(moves_for(~std::get<2>(*best))) : std::nullopt;
  }

 private:
  struct Chain {
    /// Absent if this job cannot stay.
    std::optional<std::size_t> length;
    std::size_t previous_end = 0;
  };

  /// The highest priority for a job that moves in behind a chain.
  std::int64_t ceiling_after(std::size_t end) const {
    return end == 0 ? rules_.highest
                    : std::min(head_[end - 1].priority - rules_.clearance, rules_.highest);
  }
  std::int64_t floor_above(std::int64_t priority) const {
    return std::max(priority + rules_.clearance, rules_.lowest);
  }
  /// The highest for the last of `count` such jobs.
  std::int64_t last_of_run(std::size_t end, std::size_t count) const {
    return ceiling_after(end) - static_cast<std::int64_t>(count - 1) * rules_.clearance;
  }

  bool can_follow(std::size_t end, std::size_t job) const {
    if (end == job) return end == 0 || head_[end - 1].is_ahead_of(head_[job]);
    return last_of_run(end, job - end) >= floor_above(head_[job].priority);
  }

  void add_longest_chain_to(std::size_t job) {
    Chain chain;
    // A chain is no longer than its end, so a queue that is in order takes one step for each job.
    for (std::size_t end = job + 1; end > shortest_end_ && chain.length < end;) {
      --end;
      const std::optional<std::size_t> before = chains_[end].length;
      if (before && chain.length <= before && can_follow(end, job)) chain = {*before + 1, end};
    }
    chains_.push_back(chain);
    if (head_[job].is_fixed) shortest_end_ = job + 1;
  }

  /// The highest priority for a job of the tail, once the head behind a chain has moved.
  std::int64_t tail_ceiling(std::size_t end) const {
    return last_of_run(end, head_.size() - end + 1);
  }

  bool is_in_the_way(const QueuePlace& job, std::size_t end) const {
    return end == head_.size() ? job.is_ahead_of(head_.back()) : job.priority > tail_ceiling(end);
  }

  std::optional<std::size_t> tail_moves_after(std::size_t end) const {
    std::size_t count = 0;
    if (end == head_.size()) {
      for (const QueuePlace& job : tail_) {
        if (!is_in_the_way(job, end)) continue;
        if (job.is_fixed) return std::nullopt;
        ++count;
      }
    } else {
      const bool fits = last_of_run(end, head_.size() - end) >= rules_.lowest;
      if (!fits || fixed_in_tail_ > tail_ceiling(end)) return std::nullopt;
      count = static_cast<std::size_t>(
          tail_priorities_.end() - std::ranges::upper_bound(tail_priorities_, tail_ceiling(end)));
    }
    if (count > 0 && tail_ceiling(end) < rules_.lowest) return std::nullopt;
    return count;
  }

  /// Adds moves for `count` jobs behind a chain, down to `floor` at the lowest, last first.
  void spread(std::size_t end, std::size_t count, std::int64_t floor,
              std::vector<Move>& moves) const {
    if (count == 0) return;
    std::int64_t room = (last_of_run(end, count) - floor) / static_cast<std::int64_t>(count + 1);
    if (end == 0) room = std::min(room, rules_.stride);
    std::int64_t priority = floor + room;
    for (std::size_t job = end + count; job-- > end; priority += rules_.clearance + room) {
      moves.push_back({job, priority});
    }
  }

  std::vector<Move> moves_for(std::size_t last_end) const {
    std::vector<std::size_t> lowered;
    std::int64_t highest_left = rules_.lowest - rules_.clearance;
    for (std::size_t i = tail_.size(); i-- > 0;) {
      if (is_in_the_way(tail_[i], last_end)) {
        lowered.push_back(head_.size() + i);
      } else {
        highest_left = std::max(highest_left, tail_[i].priority);
      }
    }

    std::vector<Move> moves;
    const std::size_t behind_chain = head_.size() - last_end;
    if (lowered.empty()) {
      spread(last_end, behind_chain, floor_above(highest_left), moves);
    } else {
      // They share one priority, which is placed as if it were one more job of the head.
      spread(last_end, behind_chain + 1,
             std::clamp(highest_left, rules_.lowest, tail_ceiling(last_end)), moves);
      const std::int64_t shared = moves.front().priority;
      moves.erase(moves.begin());
      for (const std::size_t job : lowered) moves.push_back({job, shared});
    }
    for (std::size_t end = last_end; end > 0; end = chains_[end].previous_end) {
      const std::size_t before = chains_[end].previous_end;
      spread(before, end - 1 - before, floor_above(head_[end - 1].priority), moves);
    }
    std::ranges::sort(moves, {}, &Move::job);
    return moves;
  }

  std::span<const QueuePlace> head_;
  std::span<const QueuePlace> tail_;
  MoveRules rules_;
  /// Ascending.
  std::vector<std::int64_t> tail_priorities_;
  std::optional<std::int64_t> fixed_in_tail_;
  /// By end.
  std::vector<Chain> chains_;
  /// Every chain has the fixed jobs so far.
  std::size_t shortest_end_ = 0;
};

}  // namespace

std::optional<std::vector<Move>> fewest_moves(std::span<const QueuePlace> wanted, std::size_t depth,
                                              const MoveRules& rules) {
  depth = std::min(depth, wanted.size());
  return depth == 0 ? std::vector<Move>() : MovePlanner(wanted, depth, rules).plan();
}

}  // namespace fairwarp
