#include "scheduler/classic/policies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "kernels/verify/verified.hpp"
#include "scheduler/classic/rules.hpp"

namespace fairwarp::classic {
namespace {

/// Needs a timer only for outages: a reservation otherwise begins at the limit of another job. If
/// that job ends sooner or moves up, an end comes before the reservation, and plans it again.
class ClassicPolicy final : public Policy {
 public:
  /// `reference` may be null.
  ClassicPolicy(const Workload& workload, Backend backend, std::unique_ptr<Starter> rules,
                std::unique_ptr<Starter> reference)
      : jobs_(workload.jobs),
        backend_(backend),
        rules_(std::move(rules)),
        reference_(std::move(reference)),
        has_started_(jobs_.size() + 1) {
    for (const Outage& outage : workload.outages) {
      changes_.emplace(outage.during.begin, &outage);
      changes_.emplace(outage.during.end, &outage);
    }
  }

  void step(const Events& events, std::vector<Start>& starts) override {
    started_.clear();
    decide(*rules_, events, started_);
    if (reference_) verify(events);
    if (next_timer() == events.now) changes_.erase(events.now);

    for (const JobId job : started_) has_started_[index(job)] = true;
    while (has_started_[oldest_waiting_]) ++oldest_waiting_;
    for (const JobId job : started_) {
      starts.push_back({.job = job, .backfilled = index(job) > oldest_waiting_});
    }
  }

  void take_addition(JobId /*job*/) override {
    has_started_.push_back(false);
    rules_->grow();
    if (reference_) reference_->grow();
  }

  Instant next_timer() const override {
    return changes_.empty() ? kNever : changes_.begin()->first;
  }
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

  const JobTable& jobs_;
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

}  // namespace

std::unique_ptr<Policy> make_policy(const PolicyInputs& inputs, MakeStarter& plain,
                                    MakeStarter& tuned) {
  const Workload& workload = inputs.workload;
  const Execution& execution = inputs.execution;
  if (execution.backend == Backend::kReference) {
    return std::make_unique<ClassicPolicy>(workload, Backend::kReference, plain(inputs), nullptr);
  }
  if (execution.backend == Backend::kCuda) {
    slot_backend(execution, workload.site.nodes.size(), 0);  // Throws if there is no GPU.
    execution.notify("fcfs, easy and conservative only count nodes, and run on the CPU");
  }
  return std::make_unique<ClassicPolicy>(workload, Backend::kCpu, tuned(inputs),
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
