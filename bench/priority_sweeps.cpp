// Sweeps of the priority passes. The `backend` axis counts as Backend does: 1 is the reference, 2
// is cpu and 3 is cuda. `shape` counts as TreeShape does, and a `top` of 0 is the whole queue.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "apps/cli/bench_cases/priority_case.hpp"
#include "kernels/core/workers.hpp"
#include "kernels/gpu.hpp"

namespace fairwarp {
namespace {

constexpr std::int64_t kMillion = 1'000'000;

struct Input {
  std::int64_t jobs;
  std::int64_t associations;
  TreeShape shape = TreeShape::kFourLevels;
  std::int64_t top = 0;

  auto operator<=>(const Input&) const = default;

  std::size_t limit() const { return top == 0 ? kWholeQueue : top; }
  /// Whether the reference takes no more than a few seconds.
  bool suits_reference() const { return jobs <= kMillion && associations <= kMillion; }
};

/// The least that any back end must move in one pass.
struct Traffic {
  std::int64_t bytes_per_job = 0;
  std::int64_t bytes_per_association = 0;
};

/// Takes every step once, and hashes the results.
std::uint64_t first_digest(PriorityCase& subject, const Input& input) {
  subject.prepare();
  subject.run();
  subject.score();
  subject.order(input.limit());
  subject.replace_first_job();
  subject.order(input.limit());
  return subject.digest();
}

/// By the reference or, where that would take minutes, by cpu on one thread.
std::uint64_t expected_digest(const Input& input) {
  static std::map<Input, std::uint64_t> known;
  if (!known.contains(input)) {
    const Backend judge = input.suits_reference() ? Backend::kReference : Backend::kCpu;
    PriorityCase subject({judge, 1}, input.jobs, input.associations, input.shape);
    known[input] = first_digest(subject, input);
  }
  return known[input];
}

Execution execution_of(const benchmark::State& state) {
  return {static_cast<Backend>(state.range(0)), static_cast<unsigned>(state.range(1))};
}

Input input_of(const benchmark::State& state) {
  return {state.range(2), state.range(3), static_cast<TreeShape>(state.range(4)), state.range(5)};
}

template <class Work>
void time_iteration(benchmark::State& state, const Work& work) {
  const auto begin = std::chrono::steady_clock::now();
  work();
  state.SetIterationTime(
      std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count());
}

/// Times timed(subject, limit). `before` is not timed. It rewrites what the pass reads, so that no
/// back end can reuse its last result.
template <class Before, class Timed>
void time_pass(benchmark::State& state, Traffic traffic, Before before, Timed timed) {
  const Execution execution = execution_of(state);
  const Input input = input_of(state);
  const std::uint64_t expected = expected_digest(input);
  PriorityCase subject(execution, input.jobs, input.associations, input.shape);
  if (first_digest(subject, input) != expected) return state.SkipWithError("the answer is wrong");

  while (state.KeepRunning()) {
    before(subject);
    subject.wait();
    time_iteration(state, [&] { timed(subject, input.limit()); });
  }
  const std::int64_t bytes =
      traffic.bytes_per_job * input.jobs + traffic.bytes_per_association * input.associations;
  const std::int64_t items = (traffic.bytes_per_job > 0 ? input.jobs : 0) +
                             (traffic.bytes_per_association > 0 ? input.associations : 0);
  state.SetItemsProcessed(state.iterations() * std::max<std::int64_t>(items, 1));
  if (bytes > 0) state.SetBytesProcessed(state.iterations() * bytes);
  state.SetLabel(std::string(backend_name(subject.backend())));
}

void nothing(PriorityCase&) {}

void usage(benchmark::State& state) {
  // Usage, in and out.
  time_pass(state, {.bytes_per_association = 16}, std::mem_fn(&PriorityCase::prepare),
            [](PriorityCase& subject, std::size_t) {
              subject.decay_and_charge();
              subject.wait();
            });
}

void fair_tree(benchmark::State& state) {
  const auto next_usage = [](PriorityCase& subject) {
    subject.prepare();
    subject.decay_and_charge();
  };
  // Usage and shares in, and a rank out.
  time_pass(state, {.bytes_per_association = 16}, next_usage,
            [](PriorityCase& subject, std::size_t) {
              subject.rank();
              subject.wait();
            });
}

void score(benchmark::State& state) {
  // An age, an association, its rank and the other terms' sum in, and a priority out.
  time_pass(state, {.bytes_per_job = 28}, nothing, [](PriorityCase& subject, std::size_t) {
    subject.score();
    subject.wait();
  });
}

void order(benchmark::State& state) {
  // A key in.
  time_pass(state, {.bytes_per_job = 8}, std::mem_fn(&PriorityCase::score),
            std::mem_fn(&PriorityCase::order));
}

void queue_event(benchmark::State& state) {
  time_pass(state, {}, nothing, [](PriorityCase& subject, std::size_t limit) {
    subject.replace_first_job();
    subject.order(limit);
  });
}

void whole_pass(benchmark::State& state) {
  // All four, and an id out.
  time_pass(state, {.bytes_per_job = 40, .bytes_per_association = 32},
            std::mem_fn(&PriorityCase::prepare),
            [](PriorityCase& subject, std::size_t) { subject.run(); });
}

enum class Change { kNone, kNewUser, kChangedShare, kRemovedUser, kNewNode };

/// A site that takes one change before each period, as a program that embeds the passes does.
class ChangingSite {
 public:
  ChangingSite(const Execution& execution, const Input& input)
      : made_(input.associations, input.shape, random_),
        passes_(make_priority_passes(execution, input.jobs, input.associations)),
        limit_(input.limit()) {
    std::vector<QueueEntry> entries(input.jobs);
    for (QueueEntry& entry : entries) {
      entry.submit = entry.accrue = now_ - Duration{random_.below(600'000)};
      entry.assoc = any_user();
      entry.nodes = 1 + skewed_below(random_, 256);
      entry.cpus = entry.nodes * kCpusPerNode;
    }
    passes_->load_tree(made_.tree, made_.usage);
    passes_->reset_queue(rules_);
    passes_->append({entries, {}});
    add_user();
  }

  /// Draws the period's charges, and sees that there is a user to remove.
  void prepare() {
    now_ += std::chrono::minutes{5};
    charges_.resize(1 + made_.users.size() / 100);
    for (Charge& charge : charges_) charge = {any_user(), 300.0 * random_.between(1, 100'000)};
    if (made_.tree.is_removed(newest_)) add_user();
  }

  std::span<const EntryId> run(Change change) {
    if (change == Change::kNewUser) {
      add_user();
    } else if (change == Change::kChangedShare) {
      made_.tree.shares[newest_] = random_.between(1, 10);
      passes_->update_tree(made_.tree, {&newest_, 1});
    } else if (change == Change::kRemovedUser) {
      made_.tree.remove(newest_);
      passes_->update_tree(made_.tree, {&newest_, 1});
    } else if (change == Change::kNewNode) {
      rules_.multifactor.cluster_nodes += 1;
      rules_.multifactor.cluster_cpus += kCpusPerNode;
      passes_->set_rules(rules_);
    }
    passes_->decay(0.9997);
    passes_->charge(charges_);
    passes_->rank_fair_tree();
    passes_->score(now_, EntryId{0});
    return passes_->order(limit_);
  }

 private:
  static constexpr std::uint32_t kCpusPerNode = 64;

  AssocId any_user() {
    return made_.users[random_.below(static_cast<std::uint32_t>(made_.users.size()))];
  }

  /// Under the first top account, or under the root if there is none.
  void add_user() {
    const AssocId first{1};
    newest_ = made_.tree.add_user(made_.tree.is_user[first] ? kRootAssoc : first, 1);
    passes_->update_tree(made_.tree, {&newest_, 1});
  }

  Random random_{1};
  BenchTree made_;
  ScoreRules rules_{.multifactor = {.weight_age = 10'000,
                                    .weight_fairshare = 100'000,
                                    .weight_size = 5000,
                                    .cluster_nodes = 10'000,
                                    .cluster_cpus = 10'000 * kCpusPerNode}};
  std::unique_ptr<PriorityPasses> passes_;
  std::size_t limit_;
  Instant now_ = at_second(1'700'000'000);
  std::vector<Charge> charges_;
  AssocId newest_{};
};

void period(benchmark::State& state, Change change) {
  const Execution execution = execution_of(state);
  const Input input = input_of(state);
  ChangingSite site(execution, input);
  {
    ChangingSite judge({Backend::kReference, 1}, input);
    site.prepare();
    judge.prepare();
    if (!std::ranges::equal(site.run(change), judge.run(change))) {
      return state.SkipWithError("the answer is wrong");
    }
  }
  while (state.KeepRunning()) {
    site.prepare();
    time_iteration(state, [&] { site.run(change); });
  }
  state.SetLabel(std::string(backend_name(execution.backend)));
}

using Sweep = benchmark::internal::Benchmark;

/// Adds the rows of every back end that can run here.
void add_rows(Sweep* sweep, const Input& input) {
  const auto add = [&](Backend backend, unsigned threads) {
    sweep->Args(
        {index(backend), threads, input.jobs, input.associations, index(input.shape), input.top});
  };
  const unsigned cores = thread_count(0);
  if (input.suits_reference()) add(Backend::kReference, 1);
  for (unsigned threads = 1; threads < cores; threads *= 4) add(Backend::kCpu, threads);
  add(Backend::kCpu, cores);
  if (!cuda::why_unavailable()) add(Backend::kCuda, 1);
}

void name_axes(Sweep* sweep) {
  sweep->ArgNames({"backend", "threads", "jobs", "associations", "shape", "top"});
  sweep->UseManualTime()->MinTime(0.1)->Unit(benchmark::kMicrosecond);
}

void tree_axes(Sweep* sweep) {
  name_axes(sweep);
  for (const std::int64_t size : {100, 10'000, 100'000}) add_rows(sweep, {1, size});
  for (const auto shape : {TreeShape::kFourLevels, TreeShape::kOneAccount, TreeShape::kDeepChain}) {
    for (const std::int64_t size : {kMillion, 10 * kMillion}) add_rows(sweep, {1, size, shape});
  }
}

constexpr std::array<Input, 5> kQueues{
    {{50, 100}, {5000, 1000}, {100'000, 100'000}, {kMillion, kMillion}, {10 * kMillion, kMillion}}};

void queue_axes(Sweep* sweep) {
  name_axes(sweep);
  for (const Input& queue : kQueues) add_rows(sweep, queue);
}

void head_axes(Sweep* sweep) {
  queue_axes(sweep);
  for (const Input& queue : kQueues) {
    for (const std::int64_t top : {500, 10'000}) {
      if (top < queue.jobs) add_rows(sweep, {queue.jobs, queue.associations, queue.shape, top});
    }
  }
}

void site_axes(Sweep* sweep) {
  queue_axes(sweep);
  add_rows(sweep, {10 * kMillion, 10 * kMillion});
}

void change_axes(Sweep* sweep) {
  name_axes(sweep);
  for (const auto shape : {TreeShape::kFourLevels, TreeShape::kOneAccount}) {
    add_rows(sweep, {kMillion, kMillion, shape, 10'000});
  }
}

BENCHMARK(usage)->Apply(tree_axes);
BENCHMARK(fair_tree)->Apply(tree_axes);
BENCHMARK(score)->Apply(queue_axes);
BENCHMARK(order)->Apply(head_axes);
BENCHMARK(queue_event)->Apply(head_axes);
BENCHMARK(whole_pass)->Apply(site_axes);
BENCHMARK_CAPTURE(period, steady, Change::kNone)->Apply(change_axes);
BENCHMARK_CAPTURE(period, new_user, Change::kNewUser)->Apply(change_axes);
BENCHMARK_CAPTURE(period, changed_share, Change::kChangedShare)->Apply(change_axes);
BENCHMARK_CAPTURE(period, removed_user, Change::kRemovedUser)->Apply(change_axes);
BENCHMARK_CAPTURE(period, new_node, Change::kNewNode)->Apply(change_axes);

}  // namespace
}  // namespace fairwarp
