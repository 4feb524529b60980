#include <memory>

#include "apps/cli/commands/bench.hpp"
#include "apps/cli/commands/calibrate.hpp"
#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/subcommands.hpp"
#include "apps/cli/flags/workload.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

constexpr std::uint32_t kMostBenchItems = 100'000'000;
constexpr std::uint32_t kMostBenchNodes = 10'000'000;
constexpr std::uint32_t kMostBenchSimulations = 1'000'000;

void add_runs_flag(CLI::App& command, unsigned& runs) {
  command.add_option("--runs", runs, "Timed runs, after one to warm up")
      ->type_name("N")
      ->capture_default_str()
      ->transform(count_up_to(10'000));
}

void add_bench_pass(CLI::App& bench, BenchOptions::Pass pass, const std::string& name,
                    const std::string& description, const Notify& notify) {
  const auto options = std::make_shared<BenchOptions>();
  options->pass = pass;
  CLI::App& command = *bench.add_subcommand(name, description);
  const auto add_size = [&](const char* flag, std::uint32_t& value, const char* help) {
    return command.add_option(flag, value, help)->type_name("N")->capture_default_str();
  };
  const bool is_ensemble = pass == BenchOptions::Pass::kEnsemble;
  if (!is_ensemble) {
    add_size("--jobs", options->jobs, "Jobs in the queue")->transform(count_up_to(kMostBenchItems));
  }
  if (is_ensemble) {
    add_workload_flags(command, options->workload);
    add_size("--simulations", options->simulations, "Each has its own linear order")
        ->transform(count_up_to(kMostBenchSimulations));
  } else if (options->has_tree()) {
    add_size("--associations", options->associations, "Accounts and users in the tree")
        ->transform(whole_number(2, kMostBenchItems));
  } else {
    add_size("--nodes", options->nodes, "Nodes in the machine")
        ->transform(count_up_to(kMostBenchNodes));
  }
  add_runs_flag(command, options->runs);
  command
      .add_option_function<std::vector<std::string>>(
          "--backend",
          [options = options.get()](const std::vector<std::string>& names) {
            options->backends.clear();
            for (const std::string& each : names) {
              options->backends.push_back(backend_named(each).value_or(Backend::kAuto));
            }
          },
          "Back ends to time, with commas between [auto]")
      ->type_name("NAME")
      ->delimiter(',')
      ->transform(a_backend());
  add_execution_flags(command, options->execution, notify);
  add_format_flags(command, options->format);
  command.footer("Example:\n  fairwarp bench " + name +
                 (is_ensemble ? " trace.swf.gz --simulations 1000" : " --jobs 100000 --threads 1"));
  command.callback([options] { run_bench(*options); });
}

void add_bench_site(CLI::App& bench, const Notify& notify) {
  const auto options = std::make_shared<SiteOptions>();
  const auto runs = std::make_shared<unsigned>(BenchOptions{}.runs);
  CLI::App& command =
      *bench.add_subcommand("site", "The priority pass and a backfill cycle on a site's own queue");
  add_site_flags(command, *options, notify);
  add_runs_flag(command, *runs);
  command.footer("Example:\n  fairwarp bench site --site site");
  command.callback([options, runs] { run_site_bench(*options, *runs); });
}

void add_calibration(CLI::App& bench, const Notify& notify) {
  const auto options = std::make_shared<CalibrateOptions>();
  CLI::Option* const calibrates =
      bench.add_flag("--calibrate")
          ->description(
              "Find the sizes from which this machine's GPU beats its CPU, for --backend auto");
  bench.add_option("--up-to", options->largest, "The most jobs plus associations to try")
      ->type_name("N")
      ->capture_default_str()
      ->transform(whole_number(1024, kMostBenchItems))
      ->needs(calibrates);
  options->execution.notify = notify;
  bench.callback([&bench, options, calibrates] {
    if (bench.get_subcommands().empty() == calibrates->empty()) {
      throw InputError(
          "name priority, library, plan, backfill, probe, ensemble or site, or else give "
          "--calibrate");
    }
    if (!calibrates->empty()) run_calibrate(*options);
  });
}

}  // namespace

void add_bench(CLI::App& app, const Notify& notify) {
  using enum BenchOptions::Pass;
  CLI::App& bench = *app.add_subcommand("bench", "Time a pass on seeded input, or on a site");
  bench.footer("Example:\n  fairwarp bench priority --jobs 1000000 --associations 1000000");
  bench.require_subcommand(0, 1);
  add_calibration(bench, notify);
  add_bench_pass(bench, kPriority, "priority", "Decay, charges, Fair Tree, scoring and order",
                 notify);
  add_bench_pass(bench, kLibrary, "library",
                 "Through the C interface: charges, 1% of jobs changed, and the first 10,000",
                 notify);
  add_bench_pass(bench, kPlan, "plan", "Through the C interface: Slurm's plan for every job",
                 notify);
  add_bench_pass(bench, kBackfill, "backfill", "The slot search alone, over the same jobs", notify);
  add_bench_pass(bench, kProbe, "probe", "The earliest start of each job on its own", notify);
  add_bench_pass(bench, kEnsemble, "ensemble", "Many simulations of a workload under easy", notify);
  add_bench_site(bench, notify);
}

}  // namespace fairwarp
