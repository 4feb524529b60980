#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "scheduler/classic/hole_bounds.hpp"
#include "scheduler/classic/queue_order.hpp"
#include "scheduler/classic/rules.hpp"
#include "scheduler/classic/timeline.hpp"
#include "scheduler/classic/tuning.hpp"

namespace fairwarp::classic {
namespace {

/// A reservation that is taken out and put back lands in one of two places. It slides to the start
/// of the free stretch that leads up to it, or it jumps to a hole that ends before that stretch.
/// Neither depends on its own nodes, so both are tested with it in place, and nearly always fail in
/// one step: the slice before it is too narrow, and HoleBounds knows of no hole.
class Conservative final : public Starter {
 public:
  explicit Conservative(const PolicyInputs& inputs)
      : jobs_(inputs.workload.jobs),
        timeline_(inputs.workload.site.nodes.size()),
        bounds_(timeline_),
        end_of_running_(jobs_.size()) {
    if (!inputs.order.empty()) order_.emplace(inputs);
    SliceId begin = timeline_.first();
    for (const Outage& outage : inputs.workload.outages) {
      begin = timeline_.cut(begin, outage.during.begin);
      if (is_pinned(outage)) timeline_.pin(begin, 1);
      const SliceId end = timeline_.cut(begin, outage.during.end);
      timeline_.pin(end, 1);
      timeline_.take(begin, end, node_count(outage.nodes));
    }
  }

  void begin_outage(const Outage& outage) override { due_pins_ += is_pinned(outage) ? 1 : 0; }
  void end_outage(const Outage& /*outage*/) override { ++due_pins_; }

  void step(const Events& events, std::vector<JobId>& started) override {
    timeline_.advance(events.now);
    if (due_pins_ > 0) timeline_.unpin(timeline_.first(), std::exchange(due_pins_, 0));
    if (order_) {
      follow_order(events, *order_);
    } else {
      take_in_turn(events.submitted, events.ended);
    }
    if (timeline_.is_pinned(timeline_.first())) start_due(started);
  }

  void grow() override { end_of_running_.resize(jobs_.size()); }

 private:
  /// Jobs with consecutive ids and one shape that got the same slot one after another, as those of
  /// an array do. Where the first of them moves to, the next can go no earlier, since it only gave
  /// back nodes after that slot. So as many as there is room for move together.
  struct Cohort {
    SliceId start;
    SliceId end;
    ShapeId shape;
    std::uint32_t nodes_each;
    std::uint32_t first_job;
    std::uint32_t jobs;
    /// When it got its slot, among all cohorts.
    std::uint64_t plan_order;
  };

  /// The timeline's own beginning needs no pin.
  static bool is_pinned(const Outage& outage) { return outage.during.begin > Instant{}; }

  void take_in_turn(std::span<const JobId> submitted, std::span<const Run> ended) {
    for (const JobId job : submitted) submit(job);
    for (const Run& run : ended) {
      finish(run);
      if (std::exchange(loosened_, false)) compress();
    }
  }

  /// Under an order each cohort is one job.
  void follow_order(const Events& events, FormulaOrder& order) {
    ranked_.clear();
    for (const Cohort& cohort : queue_) ranked_.push_back(JobId{cohort.first_job});
    ranked_.insert(ranked_.end(), events.submitted.begin(), events.submitted.end());
    order.sort(ranked_, events.now);

    const auto [overtaken, unplanned] = std::ranges::mismatch(
        queue_, ranked_, {}, [](const Cohort& cohort) { return JobId{cohort.first_job}; });
    const std::span to_plan(unplanned, ranked_.end());
    if (overtaken == queue_.end()) {
      take_in_turn(to_plan, events.ended);
      return;
    }
    for (const Cohort& lost : std::span(overtaken, queue_.end())) withdraw(lost);
    queue_.erase(overtaken, queue_.end());
    for (const Run& run : events.ended) finish(run);
    compress();
    for (const JobId job : to_plan) submit(job);
  }

  void finish(const Run& run) {
    const SliceId end = end_of_running_[run.job];
    give_back(timeline_.first(), end, jobs_.nodes[run.job]);
    timeline_.unpin(end, 1);
  }

  void withdraw(const Cohort& cohort) {
    give_back(cohort.start, cohort.end, cohort.nodes_each);
    timeline_.unpin(cohort.start, 1);
    timeline_.unpin(cohort.end, 1);
    bounds_.leave(cohort.shape, 1);
  }

  void submit(JobId job) {
    const Shape shape = shape_of(jobs_, job);
    Cohort cohort{.shape = bounds_.enter(shape),
                  .nodes_each = shape.nodes,
                  .first_job = index(job),
                  .jobs = 1};
    cohort.start = bounds_.first_hole(cohort.shape, Timeline::end());
    cohort.end = timeline_.cut(cohort.start, timeline_.time(cohort.start) + shape.length);
    timeline_.take(cohort.start, cohort.end, shape.nodes);
    pin(cohort);
    if (!queue_.empty() && absorb(queue_.back(), cohort)) return;
    cohort.plan_order = ++plans_;
    queue_.push_back(cohort);
  }

  /// Cohorts part and join all the time. So the queue is rewritten as it is walked, with a gap
  /// between the `kept_` cohorts that have had their turn and those from `next_` on.
  void compress() {
    for (kept_ = next_ = 0; keep_unmovable();) {
      if (!replan()) queue_[kept_++] = queue_[next_++];
    }
    queue_.resize(kept_);
  }

  /// Goes on to the next cohort that may move, and returns whether there is one.
  bool keep_unmovable() {
    const std::span<Cohort> queue(queue_);
    const std::size_t gap = next_ - kept_;
    std::size_t next = next_;
    for (; next < queue.size(); ++next) {
      const Cohort& cohort = queue[next];
      if ((timeline_.free(timeline_.previous(cohort.start)) >= cohort.nodes_each) |
          bounds_.may_fit_by(cohort.shape, timeline_.time(cohort.start))) {
        break;
      }
    }
    if (gap > 0) std::copy(queue.data() + next_, queue.data() + next, queue.data() + kept_);
    kept_ = (next_ = next) - gap;
    return next < queue.size();
  }

  /// Moves the first jobs of the next cohort, and returns whether they could move.
  bool replan() {
    const Cohort old = queue_[next_];
    const SliceId start =
        bounds_.first_hole(old.shape, timeline_.stretch_before(old.start, old.nodes_each));
    if (start == old.start) return false;

    const Instant until = timeline_.time(start) + bounds_.shape(old.shape).length;
    const bool overlaps = until > timeline_.time(old.start);
    Cohort moved = old;
    moved.start = start;
    moved.end = timeline_.cut(overlaps ? old.end : start, until);
    const SliceId entered_until = overlaps ? old.start : moved.end;
    if (old.jobs > 1) {
      const std::uint32_t room = timeline_.least_free(start, timeline_.time(entered_until));
      moved.jobs = std::min(old.jobs, room / old.nodes_each);
    }
    timeline_.take(start, entered_until, moved.jobs * old.nodes_each);
    give_back(overlaps ? moved.end : old.start, old.end, moved.jobs * old.nodes_each);

    pin(moved);
    timeline_.unpin(old.start, moved.jobs);
    timeline_.unpin(old.end, moved.jobs);
    requeue(moved);
    return true;
  }

  /// Parts the jobs that moved from the next cohort, and keeps them.
  void requeue(Cohort moved) {
    Cohort& rest = queue_[next_];
    rest.first_job += moved.jobs;
    rest.jobs -= moved.jobs;
    if (rest.jobs == 0) ++next_;
    if (kept_ > 0 && absorb(queue_[kept_ - 1], moved)) return;
    if (kept_ == next_) {
      queue_.insert(queue_.begin() + static_cast<std::ptrdiff_t>(next_), kCohortGap, {});
      next_ += kCohortGap;
    }
    moved.plan_order = ++plans_;
    queue_[kept_++] = moved;
  }

  /// Adds jobs that have just got their slot to the cohort before them, if they continue it.
  bool absorb(Cohort& before, const Cohort& cohort) const {
    const bool continues = !order_ && before.plan_order == plans_ && before.start == cohort.start &&
                           before.shape == cohort.shape &&
                           before.first_job + before.jobs == cohort.first_job;
    if (continues) before.jobs += cohort.jobs;
    return continues;
  }

  void pin(const Cohort& cohort) {
    timeline_.pin(cohort.start, cohort.jobs);
    timeline_.pin(cohort.end, cohort.jobs);
  }

  void give_back(SliceId from, SliceId to, std::uint32_t nodes) {
    if (from == to) return;
    timeline_.give_back(from, to, nodes);
    bounds_.gave_back(from, to, nodes);
    loosened_ = true;
  }

  void start_due(std::vector<JobId>& started) {
    const SliceId now = timeline_.first();
    due_.clear();
    // Each job that is due has a pin there, so the search ends with the last of them.
    auto kept = queue_.begin();
    auto next = queue_.begin();
    for (std::uint32_t left = timeline_.pins(now); left > 0 && next != queue_.end(); ++next) {
      if (next->start != now) {
        *kept++ = *next;
        continue;
      }
      due_.push_back(*next);
      left -= next->jobs;
    }
    queue_.erase(kept, next);
    std::ranges::sort(due_, {}, &Cohort::plan_order);
    for (const Cohort& cohort : due_) {
      timeline_.unpin(now, cohort.jobs);
      bounds_.leave(cohort.shape, cohort.jobs);
      for (std::uint32_t job = cohort.first_job; job < cohort.first_job + cohort.jobs; ++job) {
        end_of_running_[JobId{job}] = cohort.end;
        started.push_back(JobId{job});
      }
    }
  }

  const JobTable& jobs_;
  /// Those of the outages that begin or end in this second.
  std::uint32_t due_pins_ = 0;
  Timeline timeline_;
  HoleBounds bounds_;
  std::vector<Cohort> queue_;
  std::size_t kept_ = 0;
  std::size_t next_ = 0;
  std::vector<Cohort> due_;
  Column<JobId, SliceId> end_of_running_;
  std::optional<FormulaOrder> order_;
  std::vector<JobId> ranked_;
  std::uint64_t plans_ = 0;
  /// Whether nodes were given back since the last compress() began. If not, nothing can move.
  bool loosened_ = false;
};

}  // namespace

std::unique_ptr<Starter> tuned_conservative(const PolicyInputs& inputs) {
  return std::make_unique<Conservative>(inputs);
}

}  // namespace fairwarp::classic
