// Each member of an ensemble runs on one core.

#include <vector>

#include "kernels/core/workers.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cpu/running_heap.hpp"
#include "kernels/easy/core.hpp"
#include "kernels/easy/member.hpp"

namespace fairwarp::cpu {
namespace {

MemberFigures run_member(const easy::EnsembleView& view, std::span<const easy::FlatTree> trees,
                         const Member& member, ScheduledJob* schedule) {
  easy::Core core(member.order.columns);
  RunningHeap running;
  if (!member.order.has_fairshare)
    return easy::run_member(core, running, easy::NoMeter(), view, member, schedule);
  const easy::TreeView tree = trees[member.rules].view();
  std::vector<double> reals(easy::kMeterColumns * tree.size);
  std::vector<std::uint32_t> numbers(reals.size());
  return easy::run_member(core, running,
                          easy::TreeMeter(core, tree, {reals.data(), numbers.data()}), view, member,
                          schedule);
}

}  // namespace

void run_ensemble(const Ensemble& ensemble, std::span<const std::uint32_t> members,
                  EnsembleResults& results, unsigned threads) {
  const easy::EnsembleView view{ensemble.jobs.data(), ensemble.programs.data(),
                                ensemble.input_begins.data(), ensemble.input_values.data()};
  const std::vector<easy::FlatTree> trees(ensemble.fairshare_rules.begin(),
                                          ensemble.fairshare_rules.end());
  Workers(threads).run(members.size(), [&](std::size_t task) {
    const std::uint32_t place = members[task];
    ScheduledJob* const schedule =
        ensemble.keeps_schedules ? results.room_for_schedule(place).data() : nullptr;
    try {
      results.figures[place] = run_member(view, trees, ensemble.members[place], schedule);
    } catch (const easy::NotFinite&) {
      results.figures[place] = {};
    }
  });
}

}  // namespace fairwarp::cpu
