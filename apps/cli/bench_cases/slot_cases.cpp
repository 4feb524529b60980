#include "apps/cli/bench_cases/slot_cases.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/core/random.hpp"

namespace fairwarp {
namespace {

constexpr Interval kWindow{BenchCycle::kNow, BenchCycle::kNow + std::chrono::days{7}};
constexpr double kBusyShare = 0.95;
constexpr std::size_t kJobsBeforeProbe = 1000;
constexpr std::uint32_t kMasks = 64;

SlotRequest random_job(Random& random, std::uint32_t nodes) {
  const double size = std::pow(std::max(nodes / 4.0, 1.0), std::pow(random.unit(), 12));
  const double minutes = 10 * std::pow(144.0, random.unit());
  return {.nodes = static_cast<std::uint32_t>(size),
          .duration = std::lround(minutes) * BenchCycle::kGrid};
}

NodeSet random_mask(Random& random, std::uint32_t nodes) {
  const double share = 0.5 + 0.5 * random.unit();
  NodeSet mask = NodeSet::none(nodes);
  for (std::uint32_t node = 0; node < nodes; ++node) {
    if (random.chance(share)) mask.insert(NodeRun{NodeId{node}, 1});
  }
  return mask;
}

void plan_cycle(const BenchCycle& cycle, SlotSearch& search, SlotPlan& plan) {
  search.reset(kWindow, cycle.running);
  search.plan(cycle.waiting, plan);
}

class PlanEveryJob final : public BackfillCase {
 public:
  PlanEveryJob(const Execution& execution, std::size_t jobs, std::uint32_t nodes)
      : backend_(slot_backend(execution, nodes, 0)),
        search_(make_slot_search(execution, nodes, 0)),
        cycle_(jobs, nodes) {}

  void prepare() override {}
  void run() override { plan_cycle(cycle_, *search_, plan_); }

  std::uint64_t digest() override {
    Digest digest;
    digest.add<Instant>(plan_.starts);
    digest.add<std::size_t>(plan_.run_begin);
    digest.add<NodeRun>(plan_.runs);
    return digest.value();
  }

  Backend backend() const override { return backend_; }

  std::size_t reserved() const override {
    return plan_.starts.size() - std::ranges::count(plan_.starts, kNever);
  }

 private:
  Backend backend_;
  std::unique_ptr<SlotSearch> search_;
  BenchCycle cycle_;
  SlotPlan plan_;
};

class ProbeEveryJob final : public BenchCase {
 public:
  ProbeEveryJob(const Execution& execution, std::size_t jobs, std::uint32_t nodes)
      : backend_(slot_backend(execution, nodes, jobs)),
        search_(make_slot_search(execution, nodes, jobs)),
        cycle_(kJobsBeforeProbe, nodes),
        requests_(jobs),
        starts_(jobs) {
    Random random(2);
    std::vector<MaskId> masks(kMasks);
    std::ranges::generate(masks, [&] { return search_->add_mask(random_mask(random, nodes)); });
    for (SlotRequest& request : requests_) {
      request = random_job(random, nodes);
      request.mask = masks[random.below(kMasks)];
    }
  }

  /// Builds the map anew, so that the search remembers nothing of the last run.
  void prepare() override { plan_cycle(cycle_, *search_, plan_); }
  void run() override { search_->probe(requests_, starts_); }

  std::uint64_t digest() override {
    Digest digest;
    digest.add<Instant>(starts_);
    return digest.value();
  }

  Backend backend() const override { return backend_; }

 private:
  Backend backend_;
  std::unique_ptr<SlotSearch> search_;
  BenchCycle cycle_;
  SlotPlan plan_;
  std::vector<SlotRequest> requests_;
  std::vector<Instant> starts_;
};

}  // namespace

BenchCycle::BenchCycle(std::size_t jobs, std::uint32_t nodes) : waiting(jobs) {
  Random random(1);
  std::uint32_t busy = 0;
  for (std::uint32_t node = 0; node < nodes;) {
    const SlotRequest job = random_job(random, nodes);
    const std::uint32_t count = std::min(job.nodes, nodes - node);
    const auto steps = static_cast<std::uint32_t>(job.duration / kGrid);
    running.push_back({{NodeId{node}, count}, kNow + random.between(1, steps) * kGrid});
    busy += count;
    // Idle nodes follow each job, as many as keep the share.
    node = std::max(node + count, static_cast<std::uint32_t>(busy / kBusyShare));
  }
  std::ranges::stable_sort(running, {}, &BusyRun::until);
  std::ranges::generate(waiting, [&] { return random_job(random, nodes); });
}

std::unique_ptr<BackfillCase> make_backfill_case(const Execution& execution, std::size_t jobs,
                                                 std::uint32_t nodes) {
  return std::make_unique<PlanEveryJob>(execution, jobs, nodes);
}

std::unique_ptr<BenchCase> make_probe_case(const Execution& execution, std::size_t jobs,
                                           std::uint32_t nodes) {
  return std::make_unique<ProbeEveryJob>(execution, jobs, nodes);
}

}  // namespace fairwarp
