#include "host/generator/generate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "apps/cli/commands/generate.hpp"
#include "apps/cli/output/result_folder.hpp"

namespace fairwarp {

void run_generate(const GenerateOptions& options) {
  constexpr const char* kTrace = "workload.swf";
  const GeneratorPreset& preset =
      *std::ranges::find(generator_presets(), options.preset, &GeneratorPreset::name);
  const GeneratorShape shape{.nodes = options.nodes.value_or(preset.shape.nodes),
                             .users = options.users.value_or(preset.shape.users),
                             .jobs = options.jobs.value_or(preset.shape.jobs),
                             .days = options.days.value_or(preset.shape.days),
                             .load = options.load.value_or(preset.shape.load),
                             .seed = options.seed.value_or(preset.shape.seed)};
  ResultFolder folder(options.out, options.writes_swf ? "generated trace" : "generated site");
  if (options.writes_swf) {
    generate_swf(shape, folder.create(kTrace));
  } else {
    generate_site(shape, preset.machine,
                  [&](const std::string& name) -> std::ostream& { return folder.create(name); });
  }
  folder.commit();
  std::cout << fmt::format(
      "Wrote {}: {} synthetic jobs over {} day{}, for {} nodes at a load of {}\n",
      (options.writes_swf ? options.out / kTrace : options.out).string(), shape.jobs, shape.days,
      shape.days == 1 ? "" : "s", shape.nodes, shape.load);
}

}  // namespace fairwarp
