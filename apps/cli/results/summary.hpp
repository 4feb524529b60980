#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "apps/cli/results/run_result.hpp"
#include "scheduler/simulation/simulation.hpp"

namespace fairwarp {

/// A finished simulation: what went in, and how it came out.
struct Summary {
  std::span<const std::filesystem::path> inputs;
  std::span<const std::string> input_flags;
  const Simulation& simulation;
  const RunResult& result;
  std::span<const std::string> notices{};
};

/// The contents of summary.json.
std::string summary_json(const Summary& summary);

/// A few lines for a person.
std::string summary_text(const Summary& summary);

// Parts of that text, which the report shares.

/// `slurm 26.05`
std::string policy_text(const Summary& summary);
/// Without those that are FUTURE.
std::uint32_t present_nodes(const Nodes& nodes);
/// `100 nodes of 16 cores`
std::string machine_text(const Nodes& nodes);
/// `error`, or under a scenario `effect`.
std::string_view difference_name(const RecordedFigures& figures);
/// How far the simulated waits are from the recorded ones.
std::string difference_text(const RecordedFigures& figures);
// These are empty where there is no such figure.
std::string spread_text(const RecordedFigures& figures);
std::string idle_waits_text(const RecordedFigures& figures);
/// A line for each of the first few kinds.
std::vector<std::string> never_ran_lines(const Summary& summary);
std::vector<std::string> starvation_lines(const Summary& summary);
/// Empty unless enough of the work is a guess to change the waits.
std::vector<std::string> guessed_work_lines(const Figures& figures);

}  // namespace fairwarp
