#include "kernels/verify/verified.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "kernels/reference/backend.hpp"

namespace fairwarp {
namespace {

class VerifiedPriorityPasses final : public PriorityPasses {
 public:
  explicit VerifiedPriorityPasses(std::unique_ptr<PriorityPasses> tested)
      : tested_(std::move(tested)) {}

  void load_tree(const ShareTree& tree, std::span<const double> initial_usage) override {
    on_both(&PriorityPasses::load_tree, tree, initial_usage);
  }
  void update_tree(const ShareTree& tree, std::span<const AssocId> changed) override {
    on_both(&PriorityPasses::update_tree, tree, changed);
    // The factors are now unspecified, so the reference takes those of the tested back end.
    reference_->set_fairshare(tested_->fairshare());
    usage();
  }
  void set_usage(std::span<const AssocId> ids, std::span<const double> values) override {
    on_both(&PriorityPasses::set_usage, ids, values);
    usage();
  }
  void set_rules(const ScoreRules& rules) override { on_both(&PriorityPasses::set_rules, rules); }
  void reset_queue(const ScoreRules& rules) override {
    on_both(&PriorityPasses::reset_queue, rules);
  }
  void append(EntryBatch batch) override { on_both(&PriorityPasses::append, batch); }
  void update(std::span<const EntryId> ids, EntryBatch batch) override {
    on_both(&PriorityPasses::update, ids, batch);
  }
  void erase(std::span<const EntryId> ids) override { on_both(&PriorityPasses::erase, ids); }
  void compact() override { on_both(&PriorityPasses::compact); }

  void decay(double factor) override {
    on_both(&PriorityPasses::decay, factor);
    usage();
  }
  void charge(std::span<const Charge> charges) override {
    on_both(&PriorityPasses::charge, charges);
    usage();
  }
  void rank_fair_tree() override {
    on_both(&PriorityPasses::rank_fair_tree);
    fairshare();
  }
  void set_fairshare(std::span<const double> factors) override {
    on_both(&PriorityPasses::set_fairshare, factors);
  }
  void score(Instant now, EntryId first) override {
    on_both(&PriorityPasses::score, now, first);
    priorities();
  }

  std::span<const EntryId> order(std::size_t limit) override {
    return agreed("queue order", &PriorityPasses::order, limit);
  }
  std::span<const RankedEntry> ranked(std::size_t limit, std::span<const EntryId> others) override {
    return agreed("a ranked entry", &PriorityPasses::ranked, limit, others);
  }
  std::span<const double> usage() override { return agreed("usage", &PriorityPasses::usage); }
  std::span<const double> fairshare() override {
    return agreed("fairshare", &PriorityPasses::fairshare);
  }
  std::span<const std::uint32_t> priorities() override {
    return agreed("priority", &PriorityPasses::priorities);
  }

 private:
  template <class Method, class... Args>
  void on_both(Method method, const Args&... args) {
    (*tested_.*method)(args...);
    (*reference_.*method)(args...);
  }

  template <class T, class... Args>
  std::span<const T> agreed(const char* what, std::span<const T> (PriorityPasses::*method)(Args...),
                            Args... args) {
    const std::span<const T> result = (*tested_.*method)(args...);
    require_equal(what, result, (*reference_.*method)(args...));
    return result;
  }

  std::unique_ptr<PriorityPasses> tested_;
  std::unique_ptr<PriorityPasses> reference_ = reference::make_priority_passes();
};

class VerifiedSlotSearch final : public SlotSearch {
 public:
  VerifiedSlotSearch(std::unique_ptr<SlotSearch> tested, std::uint32_t nodes)
      : tested_(std::move(tested)), reference_(reference::make_slot_search(nodes)) {}

  MaskId add_mask(const NodeSet& eligible) override {
    reference_->add_mask(eligible);
    return tested_->add_mask(eligible);
  }
  void reset(Interval window, std::span<const BusyRun> busy) override {
    tested_->reset(window, busy);
    reference_->reset(window, busy);
  }
  void advance(Instant now) override {
    tested_->advance(now);
    reference_->advance(now);
  }
  void reserve(std::span<const NodeRun> nodes, Interval during) override {
    tested_->reserve(nodes, during);
    reference_->reserve(nodes, during);
  }
  void release(std::span<const NodeRun> nodes, Interval during) override {
    tested_->release(nodes, during);
    reference_->release(nodes, during);
  }

  void probe(std::span<const SlotRequest> requests, std::span<Instant> starts) override {
    expected_.starts.resize(starts.size());
    tested_->probe(requests, starts);
    reference_->probe(requests, expected_.starts);
    require_equal("a probed start", starts, std::span(expected_.starts));
  }
  void plan(std::span<const SlotRequest> requests, SlotPlan& plan) override {
    tested_->plan(requests, plan);
    reference_->plan(requests, expected_);
    require_equal("a planned start", plan.starts, expected_.starts);
    require_equal("a planned run of nodes", plan.runs, expected_.runs);
    require_equal("a plan's count of runs", plan.run_begin, expected_.run_begin);
  }

 private:
  std::unique_ptr<SlotSearch> tested_;
  std::unique_ptr<SlotSearch> reference_;
  SlotPlan expected_;
};

class VerifiedPromiseMap final : public PromiseMap {
 public:
  explicit VerifiedPromiseMap(std::unique_ptr<PromiseMap> tested) : tested_(std::move(tested)) {}

  void reset(Interval window) override {
    tested_->reset(window);
    reference_->reset(window);
  }
  Handovers promise(const NodeSet& nodes, Interval during) override {
    return agreed("a count of handovers", tested_->promise(nodes, during),
                  reference_->promise(nodes, during));
  }

  void erase_promised(Interval during, NodeSet& nodes) override {
    NodeSet expected = nodes;
    tested_->erase_promised(during, nodes);
    reference_->erase_promised(during, expected);
    require_equal("a set of unpromised nodes", nodes.words(), expected.words());
  }
  Instant first_promise(const NodeSet& nodes) override {
    return agreed("a first promise", tested_->first_promise(nodes),
                  reference_->first_promise(nodes));
  }
  Instant next_return(const NodeSet& nodes, Instant time) override {
    return agreed("a next return", tested_->next_return(nodes, time),
                  reference_->next_return(nodes, time));
  }
  void list_returns(const NodeSet& nodes, Instant time, Instant end,
                    std::vector<Instant>& times) override {
    tested_->list_returns(nodes, time, end, times);
    reference_->list_returns(nodes, time, end, expected_);
    require_equal("a list of returns", times, expected_);
  }
  void probe(std::span<const StartRequest> requests, std::span<Instant> starts) override {
    expected_.resize(starts.size());
    tested_->probe(requests, starts);
    reference_->probe(requests, expected_);
    require_equal("a bound on a start", starts, std::span(expected_));
  }

 private:
  template <class T>
  static T agreed(const char* what, const T& tested, const T& expected) {
    require_equal(what, std::span(&tested, 1), std::span(&expected, 1));
    return tested;
  }

  std::unique_ptr<PromiseMap> tested_;
  std::unique_ptr<PromiseMap> reference_ = reference::make_promise_map();
  std::vector<Instant> expected_;
};

}  // namespace

std::unique_ptr<PriorityPasses> verified(std::unique_ptr<PriorityPasses> tested) {
  return std::make_unique<VerifiedPriorityPasses>(std::move(tested));
}

std::unique_ptr<SlotSearch> verified(std::unique_ptr<SlotSearch> tested, std::uint32_t nodes) {
  return std::make_unique<VerifiedSlotSearch>(std::move(tested), nodes);
}

std::unique_ptr<PromiseMap> verified(std::unique_ptr<PromiseMap> tested) {
  return std::make_unique<VerifiedPromiseMap>(std::move(tested));
}

}  // namespace fairwarp
