#include "apps/cli/inputs/input_flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace fairwarp {

std::vector<std::string> input_flags(const WorkloadOptions& options) {
  std::vector<std::string> flags;
  const auto add = [&](std::string_view name, const auto& value) {
    flags.push_back(fmt::format("--{}={}", name, value));
  };
  const auto& [procs, nodes, cores_per_node] = options.machine;
  if (options.site) add("site", options.site->string());
  if (procs) add("procs", *procs);
  if (nodes) add("nodes", *nodes);
  if (cores_per_node) add("cores-per-node", *cores_per_node);
  if (!options.format.empty()) add("format", options.format);
  if (!options.fields.empty()) add("fields", fmt::to_string(fmt::join(options.fields, ",")));
  for (const std::string& column : options.columns) add("column", column);
  if (!options.timezone.empty()) add("timezone", options.timezone);
  if (options.queue) flags.emplace_back("--queue");
  return flags;
}

}  // namespace fairwarp
