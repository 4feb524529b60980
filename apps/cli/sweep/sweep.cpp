#include "apps/cli/sweep/sweep.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "apps/cli/output/notice_log.hpp"
#include "apps/cli/output/progress.hpp"
#include "apps/cli/results/record_run.hpp"
#include "apps/cli/sweep/fingerprint.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"
#include "kernels/core/workers.hpp"

namespace fairwarp {
namespace {

/// As much of a label as is safe in a file's name.
std::string folder_word(std::string_view label) {
  constexpr std::size_t kMostLetters = 60;
  std::string word;
  for (const char letter : label.substr(0, kMostLetters)) {
    if (absl::ascii_isalnum(static_cast<unsigned char>(letter))) {
      word += letter;
    } else if (!word.empty() && absl::ascii_isalnum(static_cast<unsigned char>(word.back()))) {
      word += letter == '.' || letter == '=' || letter == '-' ? letter : '_';
    }
  }
  return word.empty() ? "run" : word;
}

}  // namespace

Sweep::Sweep(Workload workload, SweepPlan plan)
    : workload_(std::move(workload)), plan_(std::move(plan)) {
  const LocalTime clock(workload_.site.time_zone);
  const std::string workload_hash = fingerprint(workload_);
  ScenarioFacts scenario_facts;
  for (std::size_t point = 0; point < plan_.points.size(); ++point) {
    const std::string& label = plan_.points[point].label;
    for (std::uint32_t repeat = 0; repeat < plan_.repeats; ++repeat) {
      PlannedRun& run = runs_.emplace_back(PlannedRun{.point = point, .repeat = repeat});
      run.lines = lines_of_run(plan_.points[point], repeat, plan_.repeats, clock);
      const Scenario scenario = make_scenario(run.lines, clock, workload_.site.scheduler);
      std::vector<std::string> facts = scenario_facts.of(scenario, clock);
      facts.insert(facts.end(), {workload_hash, FAIRWARP_VERSION, label});
      run.folder = fmt::format("runs/{}_{}_{}", folder_word(label), repeat + 1, fingerprint(facts));
    }
  }
}

std::string Sweep::identity() const {
  std::vector<std::string> folders;
  folders.reserve(runs_.size());
  for (const PlannedRun& run : runs_) folders.push_back(run.folder.string());
  return fingerprint(folders);
}

/// Calls `work` with each run's number, in order but on all threads.
template <class Work>
void Sweep::for_each_run(std::span<const std::size_t> runs, const Work& work) const {
  std::vector<std::exception_ptr> errors(runs.size());
  std::atomic<std::size_t> next{0};
  const auto take_runs = [&] {
    for (std::size_t i = next++; i < runs.size(); i = next++) {
      try {
        work(runs[i]);
      } catch (...) {
        errors[i] = std::current_exception();
        next = runs.size();
      }
    }
  };
  std::vector<std::jthread> team(
      std::min<std::size_t>(thread_count(plan_.execution.threads), runs.size()));
  for (std::jthread& member : team) member = std::jthread(take_runs);
  team.clear();

  for (std::size_t i = 0; i < runs.size(); ++i) {
    try {
      if (errors[i]) std::rethrow_exception(errors[i]);
    } catch (const InputError& error) {
      throw error_in(plan_.points[runs_[runs[i]].point], error);
    }
  }
}

std::vector<std::size_t> Sweep::unfinished(std::span<const std::size_t> runs) {
  for_each_run(runs, [this](std::size_t number) {
    PlannedRun& run = runs_[number];
    const std::filesystem::path folder = plan_.out / run.folder;
    if (std::error_code ignored; run.result || !exists(folder / "summary.json", ignored)) return;
    try {
      run.result = read_run_result(folder);
    } catch (const InputError& error) {
      plan_.execution.notify(fmt::format("a damaged run is done again: {}", error.what()));
    }
  });
  std::vector<std::size_t> left;
  std::ranges::copy_if(runs, std::back_inserter(left),
                       [this](std::size_t number) { return !runs_[number].result; });
  return left;
}

void Sweep::validate(std::span<const std::size_t> runs) {
  std::vector<std::size_t> firsts;
  std::ranges::unique_copy(runs, std::back_inserter(firsts), {},
                           [this](std::size_t number) { return runs_[number].point; });
  // Held back, so that they come in the grid's order.
  std::vector<std::vector<Message>> notices(runs_.size());
  for_each_run(firsts, [&](std::size_t number) {
    Execution execution = plan_.execution;
    execution.threads = 1;
    execution.notify = [&](const Message& notice) { notices[number].emplace_back(notice); };
    open_simulation(workload_, runs_[number].lines, execution);
  });
  std::map<std::string_view, std::set<std::size_t>> givers;
  for (const std::size_t number : firsts) {
    for (const Message& notice : notices[number]) givers[notice].insert(number);
  }
  for (const std::size_t number : firsts) {
    for (const Message& notice : notices[number]) {
      const std::set<std::size_t>& all = givers[notice];
      if (number != *all.begin()) continue;
      given_.insert(notice.text());
      const std::string whose =
          fmt::format("in the run '{}'{}: ", printable(plan_.points[runs_[number].point].label),
                      all.size() > 1 ? fmt::format(" and {} more", all.size() - 1) : "");
      plan_.execution.notify(all.size() == firsts.size() ? notice : whose + notice);
    }
  }
}

void Sweep::run(std::span<const std::size_t> runs) {
  Progress progress(runs.size(), "runs");
  for_each_run(runs, [&](std::size_t number) {
    PlannedRun& run = runs_[number];
    const std::filesystem::path folder = plan_.out / run.folder;
    std::vector<std::string> notices = plan_.notices;
    Execution execution = plan_.execution;
    execution.threads = 1;
    execution.notify = logged(
        [this](const Message& notice) {
          if (!given_.contains(notice.text())) plan_.execution.notify(notice);
        },
        notices);
    Simulation simulation = open_simulation(workload_, run.lines, execution);
    // The hash in the folder's name shows whose files they are, even if they are damaged.
    record_run(simulation, {.inputs = plan_.inputs,
                            .input_flags = plan_.input_flags,
                            .notices = &notices,
                            .out = folder,
                            .is_brief = plan_.is_brief || run.repeat > 0,
                            .replaces = ResultFolder::Replaces::kAnyFile});
    // As it was saved, so that a sweep that resumed gives the same table as one that did not.
    run.result = read_run_result(folder);
    progress.finish_one();
  });
}

std::vector<Variant> Sweep::take_variants() {
  std::vector<Variant> variants;
  for (PlannedRun& run : runs_) {
    if (run.repeat == 0)
      variants.push_back({plan_.points[run.point].label, {}, plan_.points[run.point].coordinates});
    if (run.result) variants.back().repeats.push_back(std::move(*run.result));
  }
  return variants;
}

Table Sweep::index() const {
  Table table{.columns = {"label", "repeat", "folder"}};
  for (const PlannedRun& run : runs_) {
    table.rows.push_back(
        {plan_.points[run.point].label, std::int64_t{run.repeat} + 1, run.folder.string()});
  }
  return table;
}

}  // namespace fairwarp
