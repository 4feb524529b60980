#include "kernels/reference/backend.hpp"
#include "kernels/reference/passes.hpp"

namespace fairwarp::reference {
namespace {

class Passes final : public PriorityPasses {
 public:
  void load_tree(const ShareTree& tree, std::span<const double> initial_usage) override {
    tree_ = tree;
    usage_.assign(initial_usage.begin(), initial_usage.end());
    fairshare_.assign(tree.size(), 0);
  }
  void update_tree(const ShareTree& tree, std::span<const AssocId> changed) override {
    tree_ = tree;
    usage_.resize(tree.size(), 0);
    fairshare_.resize(tree.size(), 0);
    for (const AssocId id : changed) {
      if (tree.is_removed(id)) usage_[index(id)] = 0;
    }
  }
  void set_usage(std::span<const AssocId> ids, std::span<const double> values) override {
    for (std::size_t i = 0; i < ids.size(); ++i) usage_[index(ids[i])] = values[i];
  }

  void reset_queue(const ScoreRules& rules) override {
    rules_ = rules;
    queue_.clear();
  }
  void set_rules(const ScoreRules& rules) override { rules_ = rules; }
  void append(EntryBatch batch) override {
    for (std::size_t row = 0; row < batch.entries.size(); ++row) {
      write(queue_.emplace_back(), batch, row);
    }
  }
  void update(std::span<const EntryId> ids, EntryBatch batch) override {
    for (std::size_t row = 0; row < ids.size(); ++row) write(queue_[ids[row]], batch, row);
  }
  void erase(std::span<const EntryId> ids) override {
    for (const EntryId id : ids) queue_[id] = {.erased = true};
  }
  void compact() override {
    std::erase_if(queue_, [](const StoredEntry& stored) { return stored.erased; });
  }

  void decay(double factor) override { reference::decay(usage_, factor); }
  void charge(std::span<const Charge> charges) override {
    reference::charge(tree_, charges, usage_);
  }
  void rank_fair_tree() override { fairshare_ = fair_tree_factors(tree_, usage_); }
  void set_fairshare(std::span<const double> factors) override {
    fairshare_.assign(factors.begin(), factors.end());
  }
  void score(Instant now, EntryId first) override {
    reference::score(rules_, fairshare_, now, std::span(queue_).subspan(index(first)));
  }
  std::span<const EntryId> order(std::size_t limit) override {
    order_ = reference::order(queue_, limit);
    return order_;
  }
  std::span<const RankedEntry> ranked(std::size_t limit, std::span<const EntryId> others) override {
    ranked_.clear();
    for (const EntryId id : order(limit)) ranked_.push_back({id, queue_[id].priority});
    for (const EntryId id : others) ranked_.push_back({id, queue_[id].priority});
    return ranked_;
  }

  std::span<const double> usage() override { return usage_; }
  std::span<const double> fairshare() override { return fairshare_; }
  std::span<const std::uint32_t> priorities() override {
    priorities_.clear();
    for (const StoredEntry& stored : queue_) priorities_.push_back(stored.priority);
    return priorities_;
  }

 private:
  void write(StoredEntry& stored, EntryBatch batch, std::size_t row) const {
    const std::size_t width = rules_.tres_weights.size();
    const auto tres = batch.tres.subspan(row * width, width);
    stored.entry = batch.entries[row];
    stored.tres.assign(tres.begin(), tres.end());
    if (stored.entry.is_fixed) stored.priority = stored.entry.fixed_priority;
  }

  ShareTree tree_;
  std::vector<double> usage_{0};
  std::vector<double> fairshare_{0};
  ScoreRules rules_;
  Column<EntryId, StoredEntry> queue_;
  std::vector<EntryId> order_;
  std::vector<RankedEntry> ranked_;
  std::vector<std::uint32_t> priorities_;
};

}  // namespace

std::unique_ptr<PriorityPasses> make_priority_passes() {
  return std::make_unique<Passes>();
}

}  // namespace fairwarp::reference
