#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "scheduler/lsf/backlog.hpp"
#include "scheduler/lsf/shares/share_accounts.hpp"

namespace fairwarp::lsf {

/// Which job is tried next: from the top, the child with the highest priority, and of equal ones
/// that with the oldest pending job; then that account's first job.
///
/// Each account keeps a heap of its children. A dispatch or a reservation only ever moves an
/// account back, so its entry can be put right when it next comes to the top. A choice then costs
/// O(log n) at each level.
class Ranking {
 public:
  struct Choice {
    Line* line;
    ShareId account;

    JobId job() const { return line->jobs.begin()->job; }
  };

  /// The accounts outlive it.
  explicit Ranking(ShareAccounts& accounts);

  /// Makes room for the accounts that have been added. Returns whether there are any.
  bool grow();

  // The pending jobs of an undivided account, whether or not they can be tried.
  void add_pending(ShareId account, JobId job);
  void remove_pending(ShareId account, JobId job);
  bool has_pending(ShareId account) const { return !contests_[account].came.empty(); }

  /// A turn is some offers, rank(), any number of choices, and end_turn().
  void offer(ShareId account, Line& line);
  void rank(Instant now);
  /// Of the lines that have a job and were not passed over in this turn.
  std::optional<Choice> choose(std::uint64_t turn);
  void end_turn();

 private:
  struct Child {
    float priority;
    JobId oldest;
    ShareId account;

    bool operator==(const Child&) const = default;
    /// Whether it goes after the other.
    bool operator<(const Child& other) const {
      if (priority != other.priority) return priority < other.priority;
      return oldest != other.oldest ? oldest > other.oldest : account > other.account;
    }
  };

  struct Offer {
    JobRank first;
    Line* line;

    bool operator<(const Offer& other) const { return first > other.first; }
  };

  struct Contest {
    /// Heaps, of which an account has one or the other.
    std::vector<Child> children;
    std::vector<Offer> offers;
    bool has_entered = false;
    /// The jobs below it are those of one heap less those of the other, with the oldest on top.
    std::vector<JobId> came;
    std::vector<JobId> left;
  };

  Child standing_of(ShareId account) const;
  Line* best_line(std::vector<Offer>& offers, std::uint64_t turn) const;
  ShareId best_child(std::vector<Child>& children) const;

  ShareAccounts& accounts_;
  Column<ShareId, Contest> contests_;
  /// The accounts that this turn has entered, apart from the top one.
  std::vector<ShareId> entered_;
};

}  // namespace fairwarp::lsf
