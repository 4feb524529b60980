#include <algorithm>
#include <cstdint>
#include <optional>

#include "kernels/expiries.hpp"
#include "scheduler/classic/backlog.hpp"
#include "scheduler/classic/rules.hpp"

namespace fairwarp::classic {
namespace {

/// EASY as Lifka (1995) and Mu'alem and Feitelson (2001) put it. Running jobs only give nodes back,
/// so the head's reservation is the one dip in the profile. A job therefore fits if its nodes are
/// free now, and it either ends by the head's start or needs no more than the head leaves over.
class Easy final : public Starter {
 public:
  explicit Easy(const Workload& workload)
      : jobs_(workload.jobs), free_(workload.site.nodes.size()), queue_(workload.jobs) {}

  void step(const Events& events, std::vector<JobId>& started) override {
    now_ = events.now;
    for (const Run& run : events.ended) {
      if (limit_of(run) == now_) release(run);
    }
    for (const JobId job : events.submitted) {
      if (jobs_.nodes[job] > free_) {
        queue_.insert(job);
      } else if (loosened_) {
        queue_.insert(job);
        pass(started);
      } else {
        consider_alone(job, started);
      }
    }
    for (const Run& run : events.ended) {
      if (limit_of(run) != now_) release(run);
      pass(started);
    }
  }

  void grow() override { queue_.grow(); }

  /// The head's start may move back, which makes room for longer jobs before it.
  void begin_outage(const Outage& outage) override {
    free_ -= node_count(outage.nodes);
    expiries_.insert({outage.during.end, node_count(outage.nodes)});
    shadow_.reset();
    loosened_ = true;
  }
  void end_outage(const Outage& outage) override {
    release(Expiry{outage.during.end, node_count(outage.nodes)});
  }
  void resume(Instant /*now*/, std::vector<JobId>& started) override { pass(started); }

 private:
  /// The head's earliest start, and the nodes that it leaves over then.
  struct Shadow {
    Instant time;
    std::uint32_t extra;
  };

  Instant limit_of(const Run& run) const { return run.during.begin + jobs_.time_limit[run.job]; }

  void start(JobId job, std::vector<JobId>& started) {
    free_ -= jobs_.nodes[job];
    expiries_.insert({now_ + jobs_.time_limit[job], jobs_.nodes[job]});
    started.push_back(job);
  }

  std::uint32_t free() const {
    return static_cast<std::uint32_t>(std::max<std::int64_t>(free_, 0));
  }

  void release(const Run& run) { release(Expiry{limit_of(run), jobs_.nodes[run.job]}); }

  void release(const Expiry& expiry) {
    free_ += expiry.nodes;
    expiries_.erase(expiry);
    shadow_.reset();
    loosened_ = true;
  }

  /// Room only shrinks during a pass, so a job passed over stays so, and the first that fits is the
  /// one that a walk down the queue would come to next.
  void pass(std::vector<JobId>& started) {
    loosened_ = false;
    while (queue_.may_have_job_within(free())) {
      if (const JobId head = queue_.front(); jobs_.nodes[head] <= free_) {
        queue_.erase(head);
        shadow_.reset();
        start(head, started);
      } else if (const std::optional<JobId> job = queue_.first_that_fits(room())) {
        queue_.erase(*job);
        backfill(*job, started);
      } else {
        return;
      }
    }
  }

  /// Stands for a pass while nothing has come free since the last, which left no job that fits.
  void consider_alone(JobId job, std::vector<JobId>& started) {
    if (queue_.empty()) {
      start(job, started);
    } else if (room().holds(shape_of(jobs_, job))) {
      backfill(job, started);
    } else {
      queue_.insert(job);
    }
  }

  void backfill(JobId job, std::vector<JobId>& started) {
    if (now_ + jobs_.time_limit[job] > shadow().time) shadow().extra -= jobs_.nodes[job];
    start(job, started);
  }

  ShapeBacklog::Room room() {
    const auto [time, extra] = shadow();
    return {.nodes = free(), .lasting_nodes = std::min(free(), extra), .length = time - now_};
  }

  Shadow& shadow() {
    if (shadow_) return *shadow_;
    const std::uint32_t head_nodes = jobs_.nodes[queue_.front()];
    const auto [time, freed] = expiries_.first_to_free(head_nodes - free());
    return shadow_.emplace(Shadow{time, free() + freed - head_nodes});
  }

  const JobTable& jobs_;
  Instant now_{};
  /// Negative while an outage waits for nodes.
  std::int64_t free_;
  Expiries expiries_;
  ShapeBacklog queue_;
  /// Good until a job ends or the head starts, since backfilling never delays the head.
  std::optional<Shadow> shadow_;
  /// Whether nodes have come free since the last pass.
  bool loosened_ = false;
};

}  // namespace

std::unique_ptr<Starter> tuned_easy(const PolicyInputs& inputs) {
  return std::make_unique<Easy>(inputs.workload);
}

}  // namespace fairwarp::classic
