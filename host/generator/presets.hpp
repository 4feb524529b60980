#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "host/text/input_limits.hpp"

namespace fairwarp {

struct GeneratorShape {
  std::uint32_t nodes, users, jobs, days;
  /// The time that the jobs use, over what the machine has in `days`.
  double load;
  std::uint64_t seed;
};

/// Throws InputError, which names the flag, if a figure is out of range.
void check_shape(const GeneratorShape& shape);
/// `nodes 256, users 60, ...`
std::string describe_shape(const GeneratorShape& shape);

/// Equal nodes, which make a partition of that name.
struct PresetKind {
  std::string_view name;
  /// Its parts of the machine's nodes and jobs, as weights among the kinds.
  std::uint32_t node_weight, job_weight;
  std::uint32_t sockets, cores, memory_gib, gpus;
};

struct JobHabits {
  /// The median run time, unless the load cannot be made with it.
  Duration usual_run = std::chrono::minutes{20};
  std::uint32_t most_nodes = kMaxNodes;
};

struct GeneratorMachine {
  /// The first is the default partition.
  std::span<const PresetKind> kinds;
  /// If not, every job takes whole nodes.
  bool shares_nodes;
  JobHabits habits = {};
};

struct GeneratorPreset {
  std::string_view name, description;
  GeneratorShape shape;
  GeneratorMachine machine;
};

/// The first is `demo`.
std::span<const GeneratorPreset> generator_presets();

}  // namespace fairwarp
