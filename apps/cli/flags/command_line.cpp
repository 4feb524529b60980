#include "apps/cli/flags/command_line.hpp"

#include <fmt/format.h>

#include "apps/cli/flags/subcommands.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

using AddSubcommand = void(CLI::App&, const Notify&);

/// For a first word that is no subcommand.
[[noreturn]] void reject_subcommand(const CLI::App& app, std::string_view word) {
  std::vector<std::string_view> names{"--help"};
  for (const CLI::App* const each : app.get_subcommands({})) names.push_back(each->get_name());
  throw InputError(
      fmt::format("there is no subcommand '{}'; try {}", word, nearest_word(word, names)));
}

}  // namespace

void define_command_line(CLI::App& app, const Notify& notify) {
  app.name("fairwarp")
      ->description(
          "Show a batch queue as its scheduler sees it, and replay workloads under other rules");
  app.set_version_flag("--version", "fairwarp " FAIRWARP_VERSION);
  app.footer(
      "Each subcommand has its own --help. Defaults are in brackets.\n\n"
      "Example:\n"
      "  fairwarp generate --out demo && fairwarp simulate --site demo");
  app.require_subcommand(0, 1);
  const auto add_group = [&](const char* heading, std::initializer_list<AddSubcommand*> members) {
    for (AddSubcommand* const add : members) {
      add(app, notify);
      app.get_subcommands({}).back()->group(heading);
    }
  };
  add_group("Simulation", {add_simulate, add_sweep, add_tune, add_compare, add_generate});
  add_group("A live Slurm cluster", {add_capture, add_offload});
  add_group("The queue of a site",
            {add_squeue, add_explain, add_forecast, add_sprio, add_sshare, add_sinfo, add_sbatch,
             add_availability, add_projects, add_keys});
  add_group("LSF and Maui", {add_bqueues, add_showq, add_diagnose});
  add_group("Speed", {add_bench});
}

void run_command_line(int argc, const char* const* argv, const Notify& notify) {
  CLI::App app;
  define_command_line(app, notify);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return;
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty() && argc > 1 && argv[1][0] != '-')
      reject_subcommand(app, argv[1]);
    throw InputError(std::string(error.what()) + "; try --help");
  }
  if (app.get_subcommands().empty()) throw InputError("name a subcommand; try --help");
}

}  // namespace fairwarp
