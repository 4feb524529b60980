#include "scheduler/lsf/shares/share_targets.hpp"

#include <algorithm>
#include <string>

namespace fairwarp::lsf {
namespace {

/// Among more siblings than this, the accounts that `default` and `group@` imply get no target.
constexpr std::size_t kMostImpliedTargets = 24;

class TargetFinder {
 public:
  TargetFinder(const ClusterIndex& layout, std::size_t fairshare)
      : layout_(layout),
        fairshare_(fairshare),
        accounts_(layout.fairshares[fairshare].accounts),
        has_jobs_(accounts_.size(), false) {
    for (const Submitter& submitter : layout.submitters) {
      if (submitter.routes.empty()) continue;
      const Route route = submitter.routes.front();
      if (layout.stages[route.stage].fairshare != fairshare) continue;
      for (ShareId id = route.account; id != kTopAccount; id = accounts_[id].parent)
        has_jobs_[id] = true;
    }
  }

  void add_below(ShareId above, const std::string& path, std::vector<ShareTarget>& targets) const {
    std::vector<ShareId> rivals = accounts_[above].children;
    std::erase_if(rivals, [&](ShareId id) { return !has_jobs_[id]; });
    double total = 0;
    for (const ShareId id : rivals) total += accounts_.shares(id);
    for (const ShareId id : rivals) {
      if (accounts_[id].is_implied && rivals.size() > kMostImpliedTargets) continue;
      const std::string name = path + "/" + accounts_[id].name;
      if (rivals.size() > 1) {
        targets.push_back({name, jobs_under(id), accounts_.shares(id) / total, jobs_under(above)});
      }
      add_below(id, name, targets);
    }
  }

 private:
  ShareTarget::Jobs jobs_under(ShareId id) const {
    return [&layout = layout_, fairshare = fairshare_, id](JobId job) {
      const std::vector<Route>& routes = layout.submitter_of(job).routes;
      return !routes.empty() && layout.stages[routes.front().stage].fairshare == fairshare &&
             layout.fairshares[fairshare].accounts.is_under(routes.front().account, id);
    };
  }

  const ClusterIndex& layout_;
  std::size_t fairshare_;
  const ShareAccounts& accounts_;
  Column<ShareId, bool> has_jobs_;
};

}  // namespace

std::vector<ShareTarget> share_targets_of(const ClusterIndex& layout) {
  std::vector<ShareTarget> targets;
  for (std::size_t i = 0; i < layout.fairshares.size(); ++i) {
    TargetFinder(layout, i).add_below(kTopAccount, layout.fairshares[i].name, targets);
  }
  return targets;
}

}  // namespace fairwarp::lsf
