#include <cstdint>

#include "scheduler/classic/rules.hpp"

namespace fairwarp::classic {
namespace {

/// Jobs start in the order of their ids, so the queue is a range. Within a second nodes only come
/// free, so one pass after all of its events starts the same jobs as a pass after each.
class Fcfs final : public Starter {
 public:
  explicit Fcfs(const Workload& workload)
      : jobs_(workload.jobs), free_(workload.site.nodes.size()) {}

  void step(const Events& events, std::vector<JobId>& started) override {
    for (const Run& run : events.ended) free_ += jobs_.nodes[run.job];
    submitted_ += events.submitted.size();
    for (; head_ < submitted_ && jobs_.nodes[JobId{head_}] <= free_; ++head_) {
      free_ -= jobs_.nodes[JobId{head_}];
      started.push_back(JobId{head_});
    }
  }

  void begin_outage(const Outage& outage) override { free_ -= node_count(outage.nodes); }
  void end_outage(const Outage& outage) override { free_ += node_count(outage.nodes); }

 private:
  const JobTable& jobs_;
  /// Negative while an outage waits for nodes.
  std::int64_t free_;
  std::uint32_t head_ = 0;
  std::size_t submitted_ = 0;
};

}  // namespace

std::unique_ptr<Starter> tuned_fcfs(const PolicyInputs& inputs) {
  return std::make_unique<Fcfs>(inputs.workload);
}

}  // namespace fairwarp::classic
