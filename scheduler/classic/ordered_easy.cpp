#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include "scheduler/classic/backlog.hpp"
#include "scheduler/classic/expiries.hpp"
#include "scheduler/classic/queue_order.hpp"
#include "scheduler/classic/rules.hpp"

namespace fairwarp::classic {
namespace {

/// fcfs and easy under a formula's order. The queue is never sorted: a pass needs only its head,
/// and the order of the few jobs that fit beside it.
class OrderedEasy final : public Starter {
 public:
  OrderedEasy(const PolicyInputs& inputs, bool backfills)
      : jobs_(inputs.workload.jobs),
        order_(inputs.workload, inputs.order),
        backfills_(backfills),
        free_(inputs.workload.site.nodes.size()) {}

  void step(const Events& events, std::vector<JobId>& started) override {
    now_ = events.now;
    for (const Run& run : events.ended) {
      if (limit_of(run) == now_) release(run);
    }
    for (const JobId job : events.submitted) {
      queue_.push_back(order_.rank(job, now_));
      if (jobs_.nodes[job] <= free_) pass(started);
    }
    for (const Run& run : events.ended) {
      if (limit_of(run) != now_) release(run);
      pass(started);
    }
  }

  void begin_outage(const Outage& outage) override {
    free_ -= node_count(outage.nodes);
    expiries_.insert({outage.during.end, node_count(outage.nodes)});
  }
  void end_outage(const Outage& outage) override {
    free_ += node_count(outage.nodes);
    expiries_.erase({outage.during.end, node_count(outage.nodes)});
  }
  void resume(Instant /*now*/, std::vector<JobId>& started) override { pass(started); }

 private:
  using Rank = FormulaOrder::Rank;

  Instant limit_of(const Run& run) const { return run.during.begin + jobs_.time_limit[run.job]; }

  /// Only while some job has its nodes.
  std::uint32_t free() const { return static_cast<std::uint32_t>(free_); }

  void release(const Run& run) {
    free_ += jobs_.nodes[run.job];
    expiries_.erase({limit_of(run), jobs_.nodes[run.job]});
  }

  void start(JobId job, std::vector<JobId>& started) {
    free_ -= jobs_.nodes[job];
    expiries_.insert({now_ + jobs_.time_limit[job], jobs_.nodes[job]});
    started.push_back(job);
  }

  void pass(std::vector<JobId>& started) {
    const auto has_nodes = [this](const Rank& rank) { return jobs_.nodes[rank.job] <= free_; };
    while (std::ranges::any_of(queue_, has_nodes)) {
      if (order_.depends_on_time() && std::exchange(ranked_at_, now_) != now_) {
        for (Rank& rank : queue_) rank = order_.rank(rank.job, now_);
      }
      const auto head = std::ranges::min_element(queue_, std::less{});
      if (!has_nodes(*head)) {
        if (backfills_) backfill(jobs_.nodes[head->job], started);
        return;
      }
      start(head->job, started);
      *head = queue_.back();
      queue_.pop_back();
    }
  }

  /// Room only shrinks, so a job that does not fit at first is out of the running.
  void backfill(std::uint32_t head_nodes, std::vector<JobId>& started) {
    const Expiries::Expiry shadow = expiries_.first_to_free(head_nodes - free());
    std::uint32_t extra = free() + shadow.nodes - head_nodes;
    const auto must_wait = [&](const Rank& rank) {
      const ShapeBacklog::Room room{free(), std::min(free(), extra), shadow.time - now_};
      return !room.holds(shape_of(jobs_, rank.job));
    };
    const auto candidates = std::ranges::partition(queue_, must_wait);
    std::ranges::sort(candidates, std::less{});
    auto kept = candidates.begin();
    for (const Rank rank : candidates) {
      if (must_wait(rank)) {
        *kept++ = rank;
        continue;
      }
      if (now_ + jobs_.time_limit[rank.job] > shadow.time) extra -= jobs_.nodes[rank.job];
      start(rank.job, started);
    }
    queue_.erase(kept, queue_.end());
  }

  const JobTable& jobs_;
  FormulaOrder order_;
  bool backfills_;
  /// Negative while an outage waits for nodes.
  std::int64_t free_;
  Expiries expiries_;
  std::vector<Rank> queue_;
  Instant now_{};
  Instant ranked_at_ = kNever;
};

}  // namespace

std::unique_ptr<Starter> ordered_fcfs(const PolicyInputs& inputs) {
  return std::make_unique<OrderedEasy>(inputs, false);
}

std::unique_ptr<Starter> ordered_easy(const PolicyInputs& inputs) {
  return std::make_unique<OrderedEasy>(inputs, true);
}

}  // namespace fairwarp::classic
