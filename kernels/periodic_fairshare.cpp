#include "kernels/periodic_fairshare.hpp"

#include <utility>
#include <vector>

namespace fairwarp {

PeriodicFairshare::PeriodicFairshare(FairshareRules rules, std::unique_ptr<PriorityPasses> passes)
    : rules_(std::move(rules)), passes_(std::move(passes)) {
  passes_->load_tree(rules_.tree, std::vector<double>(rules_.tree.size()));
}

void PeriodicFairshare::grow(const ShareTree& grown) {
  std::vector<AssocId> added;
  while (rules_.tree.size() < grown.size()) {
    const AssocId id = rules_.tree.parent.next_id();
    added.push_back(grown.is_user[id] != 0
                        ? rules_.tree.add_user(grown.parent[id], grown.shares[id])
                        : rules_.tree.add_account(grown.parent[id], grown.shares[id]));
  }
  if (added.empty()) return;
  passes_->update_tree(rules_.tree, added);
  is_stale_ = true;
}

void PeriodicFairshare::Use::count_until(Instant time) {
  node_seconds += nodes * (time - std::exchange(since, time)).count();
}

void PeriodicFairshare::add_nodes(AssocId user, std::int64_t nodes, Instant now) {
  close_periods(now);
  period_end_ = round_down(now, rules_.period) + rules_.period;
  Use& use = uses_[user];
  use.count_until(now);
  use.nodes += nodes;
}

std::span<const double> PeriodicFairshare::factors(Instant now) {
  close_periods(now);
  if (std::exchange(is_stale_, false)) passes_->rank_fair_tree();
  return passes_->fairshare();
}

void PeriodicFairshare::close_periods(Instant now) {
  for (; period_end_ <= now; period_end_ += rules_.period) {
    charges_.clear();
    for (auto& [user, use] : uses_) {
      use.count_until(period_end_);
      charges_.push_back({user, static_cast<double>(std::exchange(use.node_seconds, 0))});
    }
    std::erase_if(uses_, [](const auto& each) { return each.second.nodes == 0; });
    passes_->decay(rules_.decay);
    passes_->charge(charges_);
    is_stale_ = true;
  }
}

}  // namespace fairwarp
