#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "scheduler/slurm/selection/exposure.hpp"
#include "scheduler/slurm/selection/selector.hpp"

namespace fairwarp::slurm {

/// The running jobs that a selection imagines gone: those up to a key, and those that may be
/// preempted.
struct Released {
  ReleaseKey through{Instant::min(), {}};
  Preemptor preemptor{};

  bool operator==(const Released&) const = default;
};
inline constexpr Released kNoRelease;

/// The Selector's latest answers. Until a job starts or ends, the same question has the same one.
/// A backfill cycle asks it again for each job that finds nodes and is then stopped by a limit.
class RecentChoices {
 public:
  struct Question {
    /// Machine::changes().
    std::uint64_t changes = 0;
    const Needs* needs = nullptr;
    Released released;
    bool in_full = false;
    Purpose purpose = Purpose::kStart;

    bool operator==(const Question&) const = default;
  };

  /// The nodes that were chosen from `offering`, which are none if the job did not fit. Null if
  /// that is not known.
  const Selection* find(const Question& question, const NodeSet& offering) const {
    const auto* const found = std::ranges::find_if(answers_, [&](const Answer& answer) {
      return answer.question == question && answer.offering == offering;
    });
    return found == answers_.end() ? nullptr : &found->chosen;
  }

  void remember(const Question& question, const NodeSet& offering, const Selection& chosen) {
    Answer& oldest = answers_[remembered_++ % answers_.size()];
    oldest.question = question;
    oldest.offering = offering;
    oldest.chosen = chosen;
  }

 private:
  struct Answer {
    Question question;
    NodeSet offering;
    Selection chosen;
  };

  std::array<Answer, 32> answers_;
  std::size_t remembered_ = 0;
};

}  // namespace fairwarp::slurm
