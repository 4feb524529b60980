#include <algorithm>
#include <cstdint>
#include <functional>
#include <ranges>
#include <utility>

#include "scheduler/classic/backlog.hpp"
#include "scheduler/classic/expiries.hpp"
#include "scheduler/classic/queue_order.hpp"
#include "scheduler/classic/rules.hpp"
#include "scheduler/classic/tuning.hpp"

namespace fairwarp::classic {
namespace {

/// fcfs and easy under a formula's order. The queue is never sorted: a pass needs only its head,
/// and the order of the few jobs that fit beside it. Jobs of one shape that cannot overtake each
/// other stand in a *line*, of which only the first is ranked.
class OrderedEasy final : public Starter {
 public:
  OrderedEasy(const PolicyInputs& inputs, bool backfills)
      : jobs_(inputs.workload.jobs),
        order_(inputs.workload, inputs.order),
        backfills_(backfills),
        free_(inputs.workload.site.nodes.size()),
        behind_(jobs_.size()) {}

  void grow() override { behind_.resize(jobs_.size()); }

  void step(const Events& events, std::vector<JobId>& started) override {
    now_ = events.now;
    for (const Run& run : events.ended) {
      if (limit_of(run) == now_) release(run);
    }
    for (const JobId job : events.submitted) {
      enqueue(job);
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
  struct Line {
    /// That of its first job.
    FormulaOrder::Rank rank;
    Shape shape;
    JobId last;
    std::uint32_t jobs = 1;
  };

  void enqueue(JobId job) {
    const Line own{order_.rank(job, now_), shape_of(jobs_, job), job};
    // Like jobs mostly come close together, and a line that is missed costs only time.
    const std::span<Line> recent = std::span(queue_).last(std::min(queue_.size(), kLinesSearched));
    for (Line& line : std::views::reverse(recent)) {
      if (line.shape != own.shape || !order_.stays_behind(line.last, job)) continue;
      behind_[std::exchange(line.last, job)] = job;
      ++line.jobs;
      return;
    }
    queue_.push_back(own);
  }

  Instant limit_of(const Run& run) const { return run.during.begin + jobs_.time_limit[run.job]; }

  /// Only while some job has its nodes.
  std::uint32_t free() const { return static_cast<std::uint32_t>(free_); }

  void release(const Run& run) {
    free_ += jobs_.nodes[run.job];
    expiries_.erase({limit_of(run), jobs_.nodes[run.job]});
  }

  void start_first(Line& line, std::vector<JobId>& started) {
    free_ -= line.shape.nodes;
    expiries_.insert({now_ + line.shape.length, line.shape.nodes});
    started.push_back(line.rank.job);
    if (--line.jobs > 0) line.rank = order_.rank(behind_[line.rank.job], now_);
  }

  void pass(std::vector<JobId>& started) {
    const auto has_nodes = [this](const Line& line) { return line.shape.nodes <= free_; };
    while (std::ranges::any_of(queue_, has_nodes)) {
      if (order_.depends_on_time() && std::exchange(ranked_at_, now_) != now_) {
        for (Line& line : queue_) line.rank = order_.rank(line.rank.job, now_);
      }
      const auto head = std::ranges::min_element(queue_, std::less{}, &Line::rank);
      if (!has_nodes(*head)) {
        if (backfills_) backfill(head->shape.nodes, started);
        return;
      }
      start_first(*head, started);
      if (head->jobs == 0) queue_.erase(head);
    }
  }

  /// Room only shrinks, so a line that does not fit at its turn is out of the running.
  void backfill(std::uint32_t head_nodes, std::vector<JobId>& started) {
    const Expiries::Expiry shadow = expiries_.first_to_free(head_nodes - free());
    std::uint32_t extra = free() + shadow.nodes - head_nodes;
    const auto fits = [&](const Line& line) {
      const ShapeBacklog::Room room{free(), std::min(free(), extra), shadow.time - now_};
      return line.jobs > 0 && room.holds(line.shape);
    };
    const auto goes_later = [](const Line* a, const Line* b) { return b->rank < a->rank; };
    candidates_.clear();
    for (Line& line : queue_) {
      if (fits(line)) candidates_.push_back(&line);
    }
    if (candidates_.empty()) return;
    std::ranges::make_heap(candidates_, goes_later);
    while (!candidates_.empty() && free_ > 0) {
      std::ranges::pop_heap(candidates_, goes_later);
      Line& line = *candidates_.back();
      if (!fits(line)) {
        candidates_.pop_back();
        continue;
      }
      if (now_ + line.shape.length > shadow.time) extra -= line.shape.nodes;
      start_first(line, started);
      std::ranges::push_heap(candidates_, goes_later);
    }
    std::erase_if(queue_, [](const Line& line) { return line.jobs == 0; });
  }

  const JobTable& jobs_;
  FormulaOrder order_;
  bool backfills_;
  /// Negative while an outage waits for nodes.
  std::int64_t free_;
  Expiries expiries_;
  /// The newest comes last.
  std::vector<Line> queue_;
  /// The next job of each one's line.
  Column<JobId, JobId> behind_;
  std::vector<Line*> candidates_;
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
