// fcfs and easy under a formula's order: the step of an ensemble, driven by the event loop.

#include <cstdint>
#include <vector>

#include "kernels/easy/core.hpp"
#include "scheduler/classic/ensemble/compiled_order.hpp"
#include "scheduler/classic/ensemble/like_jobs.hpp"
#include "scheduler/classic/rules.hpp"

namespace fairwarp::classic {
namespace {

CompiledOrder compiled_for(const FormulaOrder& order, bool has_given_values) {
  CompiledOrder compiled(order.terms());
  // A caller's function may put a job ahead of an older one that is like it.
  if (has_given_values) compiled.traits.favours_age = false;
  return compiled;
}

/// Its easy::Step calls back for the jobs and the events, through the functions of a Cluster.
class OrderedEasy final : public Starter {
 public:
  static constexpr bool kHasFairshare = true;

  OrderedEasy(const PolicyInputs& inputs, bool backfills)
      : workload_(inputs.workload),
        fairshare_(inputs.fairshare.get()),
        given_values_(inputs.order_values.get()),
        order_(inputs),
        compiled_(compiled_for(order_, given_values_ != nullptr)),
        like_jobs_(workload_, 0, compiled_.traits),
        core_(compiled_.traits.columns),
        step_(core_, *this, compiled_.program, compiled_.traits, backfills,
              {.free = workload_.site.nodes.size()}) {}

  void step(const Events& events, std::vector<JobId>& started) override {
    run_second(events, false, started);
  }
  void resume(Instant now, std::vector<JobId>& started) override {
    run_second({now}, true, started);
  }
  void begin_outage(const Outage& outage) override {
    step_.add_free(-std::int64_t{node_count(outage.nodes)});
    expiries_.insert({outage.during.end, node_count(outage.nodes)});
  }
  void end_outage(const Outage& outage) override {
    step_.add_free(node_count(outage.nodes));
    expiries_.erase({outage.during.end, node_count(outage.nodes)});
  }

  const EasyJob& job(JobId id) const { return arrived_[index(id)]; }
  double input(std::uint32_t k, JobId id) {
    return evaluate(compiled_.inputs[k], order_variables(workload_, id, events_.now), stack_);
  }
  void rank_users(Instant now) { factors_ = fairshare_->factors(now); }
  double fairshare(JobId id) const {
    if (given_values_ != nullptr) return (*given_values_)[id];
    return factors_[index(workload_.jobs.assoc[id])];
  }
  void start(JobId id, Instant now) {
    expiries_.insert({now + job(id).limit, job(id).nodes});
    started_->push_back(id);
  }
  Expiry first_to_free(std::uint32_t nodes) const { return expiries_.first_to_free(nodes); }
  std::uint32_t release_expired(Instant now) { return expiries_.erase_due(now); }

  bool has_arrival(Instant /*now*/) const { return !events_.submitted.empty(); }
  JobId take_arrival() {
    const JobId id = events_.submitted.front();
    events_.submitted = events_.submitted.subspan(1);
    arrived_.emplace_back();
    like_jobs_.link(id, arrived_);
    return id;
  }

  bool has_end(Instant /*now*/) const { return !events_.ended.empty(); }
  std::uint32_t take_end(Instant now) {
    const Run& run = events_.ended.front();
    events_.ended = events_.ended.subspan(1);
    const Expiry expiry{run.during.begin + job(run.job).limit, job(run.job).nodes};
    if (expiry.time == now) return 0;
    expiries_.erase(expiry);
    return expiry.nodes;
  }

 private:
  void run_second(const Events& events, bool has_more_room, std::vector<JobId>& started) {
    events_ = events;
    started_ = &started;
    try {
      step_.run_second(events.now, has_more_room);
    } catch (const easy::NotFinite& failure) {
      throw order_.not_finite(failure.job, events.now);
    }
  }

  const Workload& workload_;
  PeriodicFairshare* fairshare_;
  const Column<JobId, double>* given_values_;
  std::span<const double> factors_;
  FormulaOrder order_;
  CompiledOrder compiled_;
  LikeJobs like_jobs_;
  std::vector<EasyJob> arrived_;
  Expiries expiries_;
  std::vector<double> stack_;

  /// Those that the step has yet to take.
  Events events_;
  std::vector<JobId>* started_ = nullptr;

  easy::Core core_;
  easy::Step<easy::Core, OrderedEasy> step_;
};

}  // namespace

std::unique_ptr<Starter> ordered_fcfs(const PolicyInputs& inputs) {
  return std::make_unique<OrderedEasy>(inputs, false);
}

std::unique_ptr<Starter> ordered_easy(const PolicyInputs& inputs) {
  return std::make_unique<OrderedEasy>(inputs, true);
}

}  // namespace fairwarp::classic
