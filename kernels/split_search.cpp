#include "kernels/split_search.hpp"

#include <utility>

namespace fairwarp {
namespace {

class SplitSearch final : public SlotSearch {
 public:
  SplitSearch(std::unique_ptr<SlotSearch> planner, std::unique_ptr<SlotSearch> prober)
      : planner_(std::move(planner)), prober_(std::move(prober)) {}

  MaskId add_mask(const NodeSet& eligible) override {
    prober_->add_mask(eligible);
    return planner_->add_mask(eligible);
  }
  void reset(Interval window, std::span<const BusyRun> busy) override {
    prober_->reset(window, busy);
    planner_->reset(window, busy);
  }
  void advance(Instant now) override {
    prober_->advance(now);
    planner_->advance(now);
  }
  void reserve(std::span<const NodeRun> nodes, Interval during) override {
    prober_->reserve(nodes, during);
    planner_->reserve(nodes, during);
  }
  void release(std::span<const NodeRun> nodes, Interval during) override {
    prober_->release(nodes, during);
    planner_->release(nodes, during);
  }

  void probe(std::span<const SlotRequest> requests, std::span<Instant> starts) override {
    prober_->probe(requests, starts);
  }
  void plan(std::span<const SlotRequest> requests, SlotPlan& plan) override {
    planner_->plan(requests, plan);
    for (std::size_t i = 0; i < requests.size(); ++i) {
      const Instant start = plan.starts[i];
      if (start != kNever) prober_->reserve(plan.nodes(i), {start, start + requests[i].duration});
    }
  }

 private:
  std::unique_ptr<SlotSearch> planner_;
  std::unique_ptr<SlotSearch> prober_;
};

}  // namespace

std::unique_ptr<SlotSearch> split_search(std::unique_ptr<SlotSearch> planner,
                                         std::unique_ptr<SlotSearch> prober) {
  return std::make_unique<SplitSearch>(std::move(planner), std::move(prober));
}

}  // namespace fairwarp
