#pragma once

#include <algorithm>
#include <vector>

#include "kernels/easy/member.hpp"

namespace fairwarp::cpu {

/// The Running jobs of a MemberCluster, in a heap by end.
class RunningHeap {
  using RunningJob = easy::RunningJob;

 public:
  void add(const RunningJob& job) {
    expiries_.insert({job.expiry, job.nodes});
    heap_.push_back(job);
    std::ranges::push_heap(heap_, kEndsLater);
  }

  Instant next_end() const { return heap_.empty() ? kNever : heap_.front().end; }

  RunningJob take_next() {
    std::ranges::pop_heap(heap_, kEndsLater);
    RunningJob job = heap_.back();
    heap_.pop_back();
    if (job.expiry == job.end) {
      job.nodes = 0;
    } else {
      expiries_.erase({job.expiry, job.nodes});
    }
    return job;
  }

  std::uint32_t release_expired(Instant now) { return expiries_.erase_due(now); }
  Expiry first_to_free(std::uint32_t nodes) const { return expiries_.first_to_free(nodes); }

 private:
  /// It has no branch, which the heap would mispredict at every level.
  static constexpr auto kEndsLater = [](const RunningJob& a, const RunningJob& b) {
    return a.end + Duration{a.sequence > b.sequence ? 1 : 0} > b.end;
  };

  std::vector<RunningJob> heap_;
  Expiries expiries_;
};

}  // namespace fairwarp::cpu
