#include <fmt/format.h>

#include <iostream>

#include "apps/cli/bench_cases/ensemble_case.hpp"
#include "apps/cli/bench_cases/library_case.hpp"
#include "apps/cli/bench_cases/priority_case.hpp"
#include "apps/cli/bench_cases/site_cases.hpp"
#include "apps/cli/bench_cases/slot_cases.hpp"
#include "apps/cli/bench_cases/timing.hpp"
#include "apps/cli/commands/bench.hpp"
#include "apps/cli/slurm/views.hpp"
#include "kernels/core/workers.hpp"
#include "kernels/gpu.hpp"

namespace fairwarp {
namespace {

using Pass = BenchOptions::Pass;

/// `sizes` stand between the columns of the back end and those of the times.
Table::Row measure(BenchCase& bench_case, const Execution& execution, unsigned runs,
                   const Table::Row& sizes) {
  const std::vector<double> seconds = time_runs(bench_case, runs);
  const bool uses_threads = bench_case.backend() == Backend::kCpu;
  Table::Row row{std::string(backend_name(bench_case.backend())),
                 bench_case.backend() == Backend::kCuda ? cuda::device_name() : "host",
                 std::int64_t{uses_threads ? thread_count(execution.threads) : 1}};
  row.insert(row.end(), sizes.begin(), sizes.end());
  row.insert(row.end(), {median_of(seconds), seconds.front(), seconds.back(),
                         fmt::format("{:016x}", bench_case.digest())});
  return row;
}

Table::Row measure(BenchCase& bench_case, const BenchOptions& options) {
  const std::int64_t size = options.has_tree() ? options.associations : options.nodes;
  return measure(bench_case, options.execution, options.runs, {std::int64_t{options.jobs}, size});
}

Table::Row measure(const Execution& execution, const BenchOptions& options) {
  if (options.pass == Pass::kPriority) {
    return measure(*make_priority_case(execution, options.jobs, options.associations), options);
  }
  if (options.pass == Pass::kLibrary) {
    return measure(*make_library_case(execution, options.jobs, options.associations), options);
  }
  if (options.pass == Pass::kPlan) {
    return measure(*make_plan_case(execution, options.jobs, options.nodes), options);
  }
  if (options.pass == Pass::kProbe) {
    return measure(*make_probe_case(execution, options.jobs, options.nodes), options);
  }
  const auto backfill = make_backfill_case(execution, options.jobs, options.nodes);
  Table::Row row = measure(*backfill, options);
  row.emplace_back(static_cast<std::int64_t>(backfill->reserved()));
  return row;
}

/// Prints a row for each back end.
template <class Measure>
void print_times(const BenchOptions& options, const char* size, const Measure& measure_on) {
  Table table{{"backend", "device", "threads", "jobs", size, "seconds", "seconds_min",
               "seconds_max", "digest"}};
  if (options.pass == Pass::kBackfill) table.columns.emplace_back("reserved");
  Execution execution = options.execution;
  for (const Backend backend : options.backends) {
    execution.backend = backend;
    table.rows.push_back(measure_on(execution));
  }
  std::cout << render(table, options.format);
}

void run_ensemble_bench(const BenchOptions& options) {
  const Notify& notify = options.execution.notify;
  const Ensemble ensemble =
      linear_orders(open_workload(options.workload, notify), options.simulations, notify);
  const Table::Row sizes{std::ssize(ensemble.jobs), std::ssize(ensemble.members)};
  print_times(options, "simulations", [&](const Execution& execution) {
    return measure(*make_ensemble_case(execution, ensemble), execution, options.runs, sizes);
  });
}

}  // namespace

void run_bench(const BenchOptions& options) {
  if (options.pass == Pass::kEnsemble) return run_ensemble_bench(options);
  print_times(options, options.has_tree() ? "associations" : "nodes",
              [&](const Execution& execution) { return measure(execution, options); });
}

void run_site_bench(const SiteOptions& options, unsigned runs) {
  const OpenSite open = open_site(options, kWholeSite);
  Table table{{"pass", "backend", "device", "threads", "jobs", "associations", "nodes", "seconds",
               "seconds_min", "seconds_max", "digest"}};
  const auto add_row = [&](const char* pass, auto make_case) {
    slurm::Snapshot snapshot = open.snapshot(options.execution, open.now);
    const Table::Row sizes{std::int64_t{std::ssize(snapshot.order())},
                           static_cast<std::int64_t>(open.site.associations.size()),
                           static_cast<std::int64_t>(open.site.nodes.size())};
    Table::Row row = measure(*make_case(snapshot), options.execution, runs, sizes);
    row.emplace(row.begin(), pass);
    table.rows.push_back(std::move(row));
  };
  add_row("priority", make_site_priority_case);
  add_row("backfill", make_site_backfill_case);
  std::cout << render(table, options.format);
}

}  // namespace fairwarp
