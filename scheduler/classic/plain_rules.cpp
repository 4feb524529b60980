#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <utility>

#include "scheduler/classic/queue_order.hpp"
#include "scheduler/classic/rules.hpp"

namespace fairwarp::classic {
namespace {

/// How many nodes are free when, if every job runs to its limit.
class Profile {
 public:
  explicit Profile(const Workload& workload)
      : jobs_(workload.jobs), change_{{Instant{}, workload.site.nodes.size()}} {}

  void reserve(JobId job, Instant start) { add(run_of(job, start), -nodes(job)); }
  void release(JobId job, Instant start) { add(run_of(job, start), nodes(job)); }
  void reserve(const Outage& outage) {
    add(outage.during, -std::int64_t{node_count(outage.nodes)});
  }
  void release(const Outage& outage) { add(outage.during, node_count(outage.nodes)); }

  /// Whether the job's nodes are free at this instant, if not for long.
  bool has_nodes_for(JobId job, Instant now) const {
    std::int64_t free = 0;
    for (const auto& [time, change] : change_) free += time <= now ? change : 0;
    return free >= nodes(job);
  }

  Instant earliest_start(JobId job, Instant now) const {
    Instant start = now;
    std::int64_t free = 0;
    for (const auto& [time, change] : change_) {
      // `free` holds up to `time`.
      if (free < nodes(job)) start = std::max(start, time);
      if (time >= start + jobs_.time_limit[job]) break;
      free += change;
    }
    return start;
  }

 private:
  std::int64_t nodes(JobId job) const { return jobs_.nodes[job]; }

  Interval run_of(JobId job, Instant start) const { return {start, start + jobs_.time_limit[job]}; }

  void add(Interval during, std::int64_t count) {
    for (const auto& [time, change] :
         {std::pair(during.begin, count), std::pair(during.end, -count)}) {
      change_[time] += change;
      if (change_[time] == 0) change_.erase(time);
    }
  }

  const JobTable& jobs_;
  std::map<Instant, std::int64_t> change_;
};

class PlainFcfs : public Starter {
 public:
  explicit PlainFcfs(const PolicyInputs& inputs) : profile_(inputs.workload) {
    if (!inputs.order.empty()) order_.emplace(inputs);
  }

  void step(const Events& events, std::vector<JobId>& started) override {
    for (const JobId job : events.submitted) {
      queue_.push_back(job);
      if (order_) order_->sort(queue_, events.now);
      if (profile_.has_nodes_for(job, events.now)) pass(events.now, started);
    }
    for (const Run& run : events.ended) {
      profile_.release(run.job, run.during.begin);
      if (order_) order_->sort(queue_, events.now);
      pass(events.now, started);
    }
  }

  void begin_outage(const Outage& outage) override { profile_.reserve(outage); }
  void end_outage(const Outage& outage) override { profile_.release(outage); }
  void resume(Instant now, std::vector<JobId>& started) override {
    if (order_) order_->sort(queue_, now);
    pass(now, started);
  }

 protected:
  virtual void pass(Instant now, std::vector<JobId>& started) {
    auto head = queue_.begin();
    while (head != queue_.end() && start_if_it_fits(*head, now, started)) ++head;
    queue_.erase(queue_.begin(), head);
  }

  bool start_if_it_fits(JobId job, Instant now, std::vector<JobId>& started) {
    if (profile_.earliest_start(job, now) != now) return false;
    profile_.reserve(job, now);
    started.push_back(job);
    return true;
  }

  Profile profile_;
  std::vector<JobId> queue_;
  std::optional<FormulaOrder> order_;
};

class PlainEasy final : public PlainFcfs {
  using PlainFcfs::PlainFcfs;

  void pass(Instant now, std::vector<JobId>& started) override {
    PlainFcfs::pass(now, started);
    if (queue_.empty()) return;
    const JobId head = queue_.front();
    const Instant shadow = profile_.earliest_start(head, now);
    profile_.reserve(head, shadow);
    for (auto job = std::next(queue_.begin()); job != queue_.end();) {
      job = start_if_it_fits(*job, now, started) ? queue_.erase(job) : std::next(job);
    }
    profile_.release(head, shadow);
  }
};

class PlainConservative final : public Starter {
 public:
  explicit PlainConservative(const PolicyInputs& inputs) : profile_(inputs.workload) {
    if (!inputs.order.empty()) order_.emplace(inputs);
    for (const Outage& outage : inputs.workload.outages) profile_.reserve(outage);
  }

  void begin_outage(const Outage& /*outage*/) override {}
  void end_outage(const Outage& outage) override { profile_.release(outage); }

  void step(const Events& events, std::vector<JobId>& started) override {
    std::vector<JobId> ranked(queue_.size());
    std::ranges::transform(queue_, ranked.begin(), &PlannedStart::job);
    ranked.insert(ranked.end(), events.submitted.begin(), events.submitted.end());
    if (order_) order_->sort(ranked, events.now);

    const auto [overtaken, unplanned] =
        std::ranges::mismatch(queue_, ranked, {}, &PlannedStart::job);
    const std::span to_plan(unplanned, ranked.end());
    if (overtaken == queue_.end()) {
      for (const JobId job : to_plan) plan(queue_.emplace_back(job), events.now);
      for (const Run& run : events.ended) {
        profile_.release(run.job, run.during.begin);
        compress(events.now);
      }
    } else {
      for (const auto& lost : std::span(overtaken, queue_.end()))
        profile_.release(lost.job, lost.start);
      queue_.erase(overtaken, queue_.end());
      for (const Run& run : events.ended) profile_.release(run.job, run.during.begin);
      compress(events.now);
      for (const JobId job : to_plan) plan(queue_.emplace_back(job), events.now);
    }

    const auto is_due = [&](const PlannedStart& each) { return each.start == events.now; };
    std::vector<PlannedStart> due;
    std::ranges::copy_if(queue_, std::back_inserter(due), is_due);
    std::erase_if(queue_, is_due);
    std::ranges::sort(due, {}, &PlannedStart::plan_order);
    for (const PlannedStart& reservation : due) started.push_back(reservation.job);
  }

 private:
  struct PlannedStart {
    explicit PlannedStart(JobId waiting) : job(waiting) {}

    JobId job;
    Instant start = kNever;
    std::uint64_t plan_order = 0;
  };

  void plan(PlannedStart& reservation, Instant now) {
    const Instant start = profile_.earliest_start(reservation.job, now);
    profile_.reserve(reservation.job, start);
    if (std::exchange(reservation.start, start) != start) reservation.plan_order = plans_++;
  }

  void compress(Instant now) {
    for (PlannedStart& reservation : queue_) {
      if (reservation.start == now) continue;
      profile_.release(reservation.job, reservation.start);
      plan(reservation, now);
    }
  }

  Profile profile_;
  std::optional<FormulaOrder> order_;
  std::vector<PlannedStart> queue_;
  std::uint64_t plans_ = 0;
};

}  // namespace

std::unique_ptr<Starter> plain_fcfs(const PolicyInputs& inputs) {
  return std::make_unique<PlainFcfs>(inputs);
}

std::unique_ptr<Starter> plain_easy(const PolicyInputs& inputs) {
  return std::make_unique<PlainEasy>(inputs);
}

std::unique_ptr<Starter> plain_conservative(const PolicyInputs& inputs) {
  return std::make_unique<PlainConservative>(inputs);
}

}  // namespace fairwarp::classic
