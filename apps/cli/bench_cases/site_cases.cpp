#include "apps/cli/bench_cases/site_cases.hpp"

#include <vector>

namespace fairwarp {
namespace {

class SitePriorityCase final : public BenchCase {
 public:
  explicit SitePriorityCase(slurm::Snapshot& snapshot)
      : snapshot_(snapshot), now_(snapshot.now()) {}

  void prepare() override { now_ += snapshot_.config().calc_period; }

  void run() override {
    snapshot_.controller().close_period(now_);
    // Reading the head brings the priorities to the host.
    snapshot_.controller().queue().head(1);
  }

  std::uint64_t digest() override {
    std::vector<std::uint32_t> priorities;
    for (const slurm::Entry& entry : snapshot_.order()) priorities.push_back(entry.priority);
    Digest digest;
    digest.add<std::uint32_t>(priorities);
    return digest.value();
  }

  Backend backend() const override { return snapshot_.controller().backend(); }

 private:
  slurm::Snapshot& snapshot_;
  Instant now_;
};

class SiteBackfillCase final : public BenchCase {
 public:
  explicit SiteBackfillCase(slurm::Snapshot& snapshot) : snapshot_(snapshot) {}

  /// New priorities, though the same, make each run order the queue.
  void prepare() override {
    snapshot_.controller().queue().refresh(snapshot_.now());
    forecast_ = {};
  }

  void run() override { forecast_ = snapshot_.forecast(); }

  std::uint64_t digest() override {
    std::vector<Instant> starts;
    starts.reserve(forecast_.prospects.size());
    for (const slurm::Prospect& prospect : forecast_.prospects) starts.push_back(prospect.start);
    Digest digest;
    digest.add<Instant>(starts);
    return digest.value();
  }

  Backend backend() const override { return snapshot_.controller().backend(); }

 private:
  slurm::Snapshot& snapshot_;
  slurm::Forecast forecast_;
};

}  // namespace

std::unique_ptr<BenchCase> make_site_priority_case(slurm::Snapshot& snapshot) {
  return std::make_unique<SitePriorityCase>(snapshot);
}

std::unique_ptr<BenchCase> make_site_backfill_case(slurm::Snapshot& snapshot) {
  return std::make_unique<SiteBackfillCase>(snapshot);
}

}  // namespace fairwarp
