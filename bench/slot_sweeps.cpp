// Sweeps of the slot search. The `backend` axis counts as Backend does: 1 is the reference, 2 is
// cpu and 3 is cuda. Each row is labelled with the name.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "apps/cli/bench_cases/slot_cases.hpp"
#include "kernels/core/random.hpp"
#include "kernels/gpu.hpp"

namespace fairwarp {
namespace {

using Axis = std::vector<std::int64_t>;

constexpr auto kReference = static_cast<std::int64_t>(Backend::kReference);
constexpr auto kCpu = static_cast<std::int64_t>(Backend::kCpu);
constexpr auto kCuda = static_cast<std::int64_t>(Backend::kCuda);

/// The most jobs times nodes that the reference is given, which it does in a second or so.
constexpr std::int64_t kMostForReference = 20'000'000;

/// A cycle as Slurm's backfill makes it: a reset, and then for each job one probe and a reserve of
/// nodes that the caller chose. The running jobs lie in `fragments` scattered runs.
class JobByJob final : public BenchCase {
 public:
  JobByJob(const Execution& execution, std::size_t jobs, std::uint32_t nodes,
           std::uint32_t fragments)
      : backend_(slot_backend(execution, nodes, 1)),
        search_(make_slot_search(execution, nodes, 1)),
        requests_(jobs),
        starts_(jobs) {
    Random random(1);
    const std::uint32_t width = nodes / fragments;
    for (std::uint32_t i = 0; i < fragments; ++i) {
      running_.push_back({{NodeId{i * width}, width}, kWindow.begin + minutes(random)});
    }
    std::ranges::stable_sort(running_, {}, &BusyRun::until);
    for (SlotRequest& request : requests_) {
      request = {.nodes = random.between(1, 4 * width), .duration = minutes(random)};
    }
    search_->reset(kWindow, running_);
    search_->plan(requests_, chosen_);
  }

  void prepare() override {}

  void run() override {
    search_->reset(kWindow, running_);
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      search_->probe({&requests_[i], 1}, {&starts_[i], 1});
      search_->reserve(chosen_.nodes(i), {starts_[i], starts_[i] + requests_[i].duration});
    }
  }

  std::uint64_t digest() override {
    Digest digest;
    digest.add<Instant>(starts_);
    return digest.value();
  }

  Backend backend() const override { return backend_; }

 private:
  static constexpr Interval kWindow{Instant{}, Instant{std::chrono::days{2}}};

  static Duration minutes(Random& random) { return std::chrono::minutes{random.between(1, 720)}; }

  Backend backend_;
  std::unique_ptr<SlotSearch> search_;
  std::vector<BusyRun> running_;
  std::vector<SlotRequest> requests_;
  std::vector<Instant> starts_;
  SlotPlan chosen_;
};

/// Times a case whose first axes are the back end, threads, jobs and nodes. Its answer is checked
/// against the reference, or where that would take minutes, against cpu on one thread.
template <class MakeCase>
void time_case(benchmark::State& state, MakeCase make_case) {
  const Execution execution{static_cast<Backend>(state.range(0)),
                            static_cast<unsigned>(state.range(1))};
  const std::int64_t jobs = state.range(2);
  const auto nodes = static_cast<std::uint32_t>(state.range(3));
  const auto timed = make_case(execution, jobs, nodes);
  while (state.KeepRunning()) {
    state.PauseTiming();
    timed->prepare();
    state.ResumeTiming();
    timed->run();
  }
  state.SetItemsProcessed(state.iterations() * jobs);
  state.SetLabel(std::string(backend_name(timed->backend())));

  const Backend judge = jobs * nodes <= kMostForReference ? Backend::kReference : Backend::kCpu;
  const auto expected = make_case(Execution{judge, 1}, jobs, nodes);
  expected->prepare();
  expected->run();
  if (timed->digest() != expected->digest()) state.SkipWithError("the answers are wrong");
}

void plan(benchmark::State& state) {
  time_case(state, make_backfill_case);
}

void probe(benchmark::State& state) {
  time_case(state, make_probe_case);
}

void job_by_job(benchmark::State& state) {
  time_case(state, [&](const Execution& execution, std::size_t jobs, std::uint32_t nodes) {
    return std::make_unique<JobByJob>(execution, jobs, nodes,
                                      static_cast<std::uint32_t>(state.range(4)));
  });
}

/// Adds the rows of every back end that can run here at one size. `more` are further axes' values.
void add_rows(benchmark::internal::Benchmark* sweep, const Axis& threads, std::int64_t jobs,
              std::int64_t nodes, const Axis& more = {}) {
  Axis size{jobs, nodes};
  size.insert(size.end(), more.begin(), more.end());
  const auto add = [&](Axis row) {
    row.insert(row.end(), size.begin(), size.end());
    sweep->Args(row);
  };
  if (jobs * nodes <= kMostForReference) add({kReference, 1});
  for (const std::int64_t count : threads) add({kCpu, count});
  if (!cuda::why_unavailable()) add({kCuda, 1});
}

void plan_axes(benchmark::internal::Benchmark* sweep) {
  sweep->ArgNames({"backend", "threads", "jobs", "nodes"});
  for (const std::int64_t nodes : {1000, 10'000, 160'000}) {
    for (const std::int64_t jobs : {100, 2000, 10'000}) add_rows(sweep, {1}, jobs, nodes);
  }
}

void probe_axes(benchmark::internal::Benchmark* sweep) {
  sweep->ArgNames({"backend", "threads", "jobs", "nodes"});
  for (const std::int64_t nodes : {10'000, 160'000}) {
    for (const std::int64_t jobs : {1000, 100'000}) add_rows(sweep, {1, 2, 16}, jobs, nodes);
  }
}

void job_by_job_axes(benchmark::internal::Benchmark* sweep) {
  sweep->ArgNames({"backend", "threads", "jobs", "nodes", "fragments"});
  for (const std::int64_t nodes : {8000, 160'000}) {
    for (const std::int64_t fragments : {100, 1000, 4000}) {
      for (const std::int64_t jobs : {1, 500}) add_rows(sweep, {1}, jobs, nodes, {fragments});
    }
  }
}

BENCHMARK(plan)->Apply(plan_axes)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(probe)->Apply(probe_axes)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(job_by_job)->Apply(job_by_job_axes)->UseRealTime()->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace fairwarp
