#include "scheduler/metrics/starvation.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace fairwarp {
namespace {

double total_eligible_wait_s(const GroupFigures& group) {
  return group.runs == 0 ? 0 : group.mean_eligible_wait_s * static_cast<double>(group.runs);
}

}  // namespace

std::vector<StarvedGroup> starved_groups(const Figures& figures) {
  std::vector<StarvedGroup> starved;
  for (const Grouping& grouping :
       {kBySize, kByAccount, kByPartition, kByQos, kByTimeLimit, kByGpus, kByUser}) {
    // A lone group has nobody to lose to.
    if ((figures.*grouping.groups).size() < 2) continue;
    for (const GroupFigures& group : figures.*grouping.groups) {
      const double others_total_s =
          std::max(0.0, total_eligible_wait_s(figures.all) - total_eligible_wait_s(group));
      const double others_s =
          ratio(others_total_s, static_cast<double>(figures.all.runs - group.runs));
      const bool is_stuck = group.stuck > group.runs;
      const bool waits_long = group.mean_eligible_wait_s >= in_seconds(kStarvedGroupWait) &&
                              group.mean_eligible_wait_s >= kStarvedFactor * others_s;
      if (is_stuck || waits_long) starved.push_back({grouping, &group, is_stuck, others_s});
    }
  }
  std::ranges::stable_sort(starved, std::greater{}, [](const StarvedGroup& each) {
    return std::pair{each.is_stuck ? each.group->stuck : 0, total_eligible_wait_s(*each.group)};
  });
  return starved;
}

}  // namespace fairwarp
