#include <memory>

#include "apps/cli/commands/generate.hpp"
#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/subcommands.hpp"
#include "host/generator/presets.hpp"

namespace fairwarp {

void add_generate(CLI::App& app, const Notify& /*notify*/) {
  const auto options = std::make_shared<GenerateOptions>();
  CLI::App& command =
      *app.add_subcommand("generate", "Make a seeded, synthetic site with a history");
  std::string footer = "Presets:\n";
  for (const GeneratorPreset& preset : generator_presets()) {
    footer.append("  ").append(preset.name).append(": ").append(preset.description).append("\n");
  }
  command.footer(
      footer +
      "\nExample:\n  fairwarp generate --preset campus --offered-load 0.95 --out campus\n"
      "  fairwarp simulate --site campus");

  options->preset = generator_presets().front().name;
  command.add_option("--preset", options->preset, "Gives whatever the other flags do not")
      ->type_name("NAME")
      ->capture_default_str()
      ->transform(one_of(generator_presets()));
  const auto add_count = [&](const char* flag, std::optional<std::uint32_t>& value,
                             const char* help) {
    command.add_option(flag, value, help)->type_name("N")->transform(a_count());
  };
  add_count("--nodes", options->nodes, "Nodes in the machine");
  add_count("--users", options->users, "Users who may submit");
  add_count("--jobs", options->jobs, "Jobs in all");
  add_count("--days", options->days, "Days over which they arrive");
  command
      .add_option("--offered-load", options->load,
                  "Work offered, as a part of the machine's capacity")
      ->type_name("X")
      ->check(not_empty);
  command.add_option("--seed", options->seed, "The same seed gives the same workload")
      ->type_name("N")
      ->transform(whole_number(0, std::numeric_limits<std::uint64_t>::max()));
  command.add_flag("--swf", options->writes_swf, "Write only workload.swf, of jobs on whole nodes");
  command.add_option("--out", options->out, "The folder to write in")
      ->type_name("DIR")
      ->check(not_empty)
      ->required();
  command.callback([options] { run_generate(*options); });
}

}  // namespace fairwarp
