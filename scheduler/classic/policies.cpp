#include "scheduler/classic/policies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "kernels/verify/verified.hpp"
#include "scheduler/classic/queue_order.hpp"
#include "scheduler/classic/rules.hpp"
#include "scheduler/simulation/order_formula.hpp"

namespace fairwarp::classic {
namespace {

/// Needs a timer only for outages: a reservation otherwise begins at the limit of another job. If
/// that job ends sooner or moves up, an end comes before the reservation, and plans it again.
class ClassicPolicy final : public Policy {
 public:
  /// `reference` may be null.
  ClassicPolicy(const PolicyInputs& inputs, Backend backend, std::unique_ptr<Starter> rules,
                std::unique_ptr<Starter> reference)
      : workload_(inputs.workload),
        jobs_(workload_.jobs),
        fairshare_(inputs.fairshare),
        settings_(inputs.order.empty() ? std::vector<Setting>() : inputs.settings),
        backend_(backend),
        rules_(std::move(rules)),
        reference_(std::move(reference)),
        has_started_(jobs_.size() + 1) {
    if (inputs.order_function) given_order_.emplace(inputs);
    for (const Outage& outage : workload_.outages) {
      changes_.emplace(outage.during.begin, &outage);
      changes_.emplace(outage.during.end, &outage);
    }
  }

  void step(const Events& events, std::vector<Start>& starts) override {
    started_.clear();
    if (given_order_) given_order_->ask(events, has_started_);
    decide(*rules_, events, started_);
    if (reference_) verify(events);
    if (fairshare_) charge(events);
    if (next_timer() == events.now) changes_.erase(events.now);

    for (const JobId job : started_) has_started_[index(job)] = true;
    while (has_started_[oldest_waiting_]) ++oldest_waiting_;
    for (const JobId job : started_) {
      starts.push_back({.job = job, .backfilled = index(job) > oldest_waiting_});
    }
  }

  void take_addition(JobId /*job*/) override {
    has_started_.push_back(false);
    if (fairshare_) fairshare_->grow(workload_.site.associations.shape());
    rules_->grow();
    if (reference_) reference_->grow();
  }

  Instant next_timer() const override {
    return changes_.empty() ? kNever : changes_.begin()->first;
  }
  std::span<const double> fairshare() override {
    return fairshare_ ? fairshare_->factors(now_) : std::span<const double>();
  }
  std::vector<Setting> settings() const override { return settings_; }
  Backend backend() const override { return backend_; }

 private:
  void decide(Starter& rules, const Events& events, std::vector<JobId>& started) const {
    bool has_ended_outage = false;
    for (auto due = changes_.begin(); due != changes_.end() && due->first == events.now; ++due) {
      const bool ends = due->second->during.end == events.now;
      ends ? rules.end_outage(*due->second) : rules.begin_outage(*due->second);
      has_ended_outage |= ends;
    }
    rules.step(events, started);
    if (has_ended_outage) rules.resume(events.now, started);
  }

  void charge(const Events& events) {
    now_ = events.now;
    for (const Run& run : events.ended)
      fairshare_->add_nodes(jobs_.assoc[run.job], -std::int64_t{jobs_.nodes[run.job]}, now_);
    for (const JobId job : started_)
      fairshare_->add_nodes(jobs_.assoc[job], jobs_.nodes[job], now_);
  }

  void verify(const Events& events) {
    std::vector<JobId> expected;
    decide(*reference_, events, expected);
    if (started_ == expected) return;
    const auto [ours, theirs] = std::ranges::mismatch(started_, expected);
    const auto name = [this](auto job, const std::vector<JobId>& all) -> std::string {
      return job == all.end() ? "nothing more" : fmt::format("job {}", jobs_.number[*job]);
    };
    throw VerificationError(
        fmt::format("at second {} the cpu back end starts {}, and the reference {}",
                    epoch_seconds(events.now), name(ours, started_), name(theirs, expected)));
  }

  const Workload& workload_;
  const JobTable& jobs_;
  /// Null unless the order has that variable.
  std::shared_ptr<PeriodicFairshare> fairshare_;
  std::optional<GivenOrder> given_order_;
  Instant now_{};
  std::vector<Setting> settings_;
  Backend backend_;
  std::unique_ptr<Starter> rules_;
  std::unique_ptr<Starter> reference_;
  /// The beginnings and ends that are still to come.
  std::multimap<Instant, const Outage*> changes_;
  std::vector<JobId> started_;
  /// One longer than the table, so that a search for a job that has not started ends.
  std::vector<bool> has_started_;
  std::size_t oldest_waiting_ = 0;
};

std::shared_ptr<PeriodicFairshare> fairshare_for(const PolicyInputs& inputs) {
  if (inputs.order.empty()) return nullptr;
  const bool is_used = inputs.order_function || uses_fairshare(order_formula(inputs.order).terms());
  if (!is_used && inputs.settings.empty()) return nullptr;
  FairshareRules rules = fairshare_rules(inputs.workload.site, inputs.version, inputs.settings);
  if (!is_used) {
    inputs.execution.notify(set_option(inputs.settings.front().key) +
                            " has no effect on an order without fairshare");
    return nullptr;
  }
  // Each period is too little work to share out.
  Execution execution = inputs.execution;
  if (execution.backend != Backend::kReference) execution.backend = Backend::kCpu;
  execution.threads = 1;
  return std::make_shared<PeriodicFairshare>(std::move(rules),
                                             make_priority_passes(execution, 0, 0));
}

}  // namespace

std::unique_ptr<Policy> make_policy(PolicyInputs inputs, MakeStarter& plain, MakeStarter& tuned) {
  inputs.fairshare = fairshare_for(inputs);
  if (inputs.order_function) inputs.order_values = std::make_shared<Column<JobId, double>>();
  const Execution& execution = inputs.execution;
  if (execution.backend == Backend::kReference) {
    return std::make_unique<ClassicPolicy>(inputs, Backend::kReference, plain(inputs), nullptr);
  }
  if (execution.backend == Backend::kCuda) {
    slot_backend(execution, inputs.workload.site.nodes.size(), 0);  // Throws if there is no GPU.
    execution.notify("fcfs, easy and conservative only count nodes, and run on the CPU");
  }
  return std::make_unique<ClassicPolicy>(inputs, Backend::kCpu, tuned(inputs),
                                         execution.verify ? plain(inputs) : nullptr);
}

std::unique_ptr<Policy> make_fcfs(const PolicyInputs& inputs) {
  return make_policy(inputs, plain_fcfs, inputs.order.empty() ? tuned_fcfs : ordered_fcfs);
}

std::unique_ptr<Policy> make_easy(const PolicyInputs& inputs) {
  return make_policy(inputs, plain_easy, inputs.order.empty() ? tuned_easy : ordered_easy);
}

std::unique_ptr<Policy> make_conservative(const PolicyInputs& inputs) {
  return make_policy(inputs, plain_conservative, tuned_conservative);
}

}  // namespace fairwarp::classic
