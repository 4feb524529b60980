// Each member of an ensemble runs on one core.

#include <algorithm>
#include <vector>

#include "kernels/core/workers.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/easy/core.hpp"
#include "kernels/easy/member.hpp"

namespace fairwarp::cpu {
namespace {

using easy::RunningJob;

/// The Running jobs of a MemberCluster, in a heap by end.
class RunningHeap {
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

}  // namespace

void run_ensemble(const Ensemble& ensemble, std::span<const std::uint32_t> members,
                  EnsembleResults& results, unsigned threads) {
  const easy::EnsembleView view{ensemble.jobs.data(), ensemble.programs.data(),
                                ensemble.input_begins.data(), ensemble.input_values.data()};
  Workers(threads).run(members.size(), [&](std::size_t task) {
    const std::uint32_t place = members[task];
    const Member& member = ensemble.members[place];
    easy::Core core(member.order.columns);
    RunningHeap running;
    ScheduledJob* const schedule =
        ensemble.keeps_schedules ? results.room_for_schedule(place).data() : nullptr;
    try {
      results.figures[place] = easy::run_member(core, running, view, member, schedule);
    } catch (const easy::NotFinite&) {
      results.figures[place] = {};
    }
  });
}

}  // namespace fairwarp::cpu
