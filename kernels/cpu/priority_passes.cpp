#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "kernels/cpu/backend.hpp"
#include "kernels/cpu/queue/order.hpp"
#include "kernels/cpu/queue/queue.hpp"
#include "kernels/cpu/queue/score.hpp"
#include "kernels/cpu/tree/fair_tree.hpp"
#include "kernels/cpu/tree/usage.hpp"

namespace fairwarp::cpu {
namespace {

/// All that load_tree() replaces.
struct ResidentTree {
  ResidentTree(const ShareTree& tree, std::span<const double> initial_usage)
      : layout(tree), usage(layout, initial_usage), fair_tree(layout) {}

  /// PriorityPasses::update_tree(), if the layout can_update().
  void update(const ShareTree& tree, std::span<const AssocId> changed) {
    std::vector<double> kept;
    for (const AssocId id : changed) {
      kept.push_back(index(id) >= layout.parent.size() || tree.is_removed(id) ? 0 : usage.of(id));
    }
    layout.update(tree, changed, [&](const Regrouping& change) {
      usage.follow(change);
      fair_tree.follow(change);
    });
    for (std::size_t i = 0; i < changed.size(); ++i) usage.set(changed[i], kept[i]);
    use_ranks();
  }

  void use_ranks() {
    fairshare = fair_tree.fairshare();
    factors_are_current = false;
  }

  EditableLayout layout;
  TreeUsage usage;
  FairTree fair_tree;
  FairshareView fairshare = fair_tree.fairshare();
  /// By AssocId: those of set_fairshare(), or else worked out from the ranks when asked for.
  HugePageVector<double> factors;
  bool factors_are_current = false;
};

class Passes final : public PriorityPasses {
 public:
  explicit Passes(unsigned threads) : workers_(threads) { load_tree({}, {{0.0}}); }

  void load_tree(const ShareTree& tree, std::span<const double> initial_usage) override {
    tree_ = std::make_unique<ResidentTree>(tree, initial_usage);
  }
  void update_tree(const ShareTree& tree, std::span<const AssocId> changed) override {
    if (changed.empty()) return;
    if (tree_->layout.can_update(tree, changed)) return tree_->update(tree, changed);
    load_tree(tree, usage_after_update(usage(), tree, changed));
  }
  void set_usage(std::span<const AssocId> ids, std::span<const double> values) override {
    for (std::size_t i = 0; i < ids.size(); ++i) tree_->usage.set(ids[i], values[i]);
  }

  void reset_queue(const ScoreRules& rules) override {
    order_.forget();
    queue_.reset(rules);
  }
  void set_rules(const ScoreRules& rules) override { queue_.set_rules(rules, workers_); }
  void append(EntryBatch batch) override { queue_.append(batch, workers_); }
  void update(std::span<const EntryId> ids, EntryBatch batch) override {
    order_.withdraw(ids);
    queue_.update(ids, batch, workers_);
  }
  void erase(std::span<const EntryId> ids) override {
    order_.withdraw(ids);
    queue_.erase(ids);
  }
  void compact() override {
    order_.forget();
    queue_.compact();
  }

  void decay(double factor) override { tree_->usage.decay(factor, workers_); }
  void charge(std::span<const Charge> charges) override { tree_->usage.charge(charges); }
  void rank_fair_tree() override {
    tree_->fair_tree.rank(tree_->usage.by_slot(), workers_);
    tree_->use_ranks();
  }
  void set_fairshare(std::span<const double> factors) override {
    tree_->factors.assign(factors.begin(), factors.end());
    tree_->fairshare = {.factors = tree_->factors.data()};
    tree_->factors_are_current = true;
  }
  void score(Instant now, EntryId first) override {
    order_.withdraw_from(first);
    cpu::score(queue_, tree_->fairshare, now, first, workers_);
  }
  std::span<const EntryId> order(std::size_t limit) override {
    return order_.first(limit, workers_);
  }
  std::span<const RankedEntry> ranked(std::size_t limit, std::span<const EntryId> others) override {
    const std::span<const EntryId> head = limit == 0 ? std::span<const EntryId>() : order(limit);
    const auto with_priority = [&](EntryId id) {
      return RankedEntry{id, queue_.priority[index(id)]};
    };
    ranked_.resize(head.size() + others.size());
    const auto rest = std::ranges::transform(head, ranked_.begin(), with_priority).out;
    std::ranges::transform(others, rest, with_priority);
    return ranked_;
  }

  std::span<const double> usage() override { return tree_->usage.by_assoc(workers_); }
  std::span<const double> fairshare() override {
    if (!std::exchange(tree_->factors_are_current, true)) {
      tree_->factors.resize(tree_->layout.parent.size());
      for (std::uint32_t i = 0; i < tree_->factors.size(); ++i)
        tree_->factors[i] = tree_->fairshare[i];
    }
    return tree_->factors;
  }
  std::span<const std::uint32_t> priorities() override { return queue_.priority; }

 private:
  Workers workers_;
  std::unique_ptr<ResidentTree> tree_;
  ResidentQueue queue_;
  QueueOrder order_{queue_};
  HugePageVector<RankedEntry> ranked_;
};

}  // namespace

std::unique_ptr<PriorityPasses> make_priority_passes(unsigned threads) {
  return std::make_unique<Passes>(threads);
}

}  // namespace fairwarp::cpu
