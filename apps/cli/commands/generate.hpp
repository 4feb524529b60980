#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace fairwarp {

/// What is not given comes from the preset.
struct GenerateOptions {
  std::string preset;
  std::optional<std::uint32_t> nodes;
  std::optional<std::uint32_t> users;
  std::optional<std::uint32_t> jobs;
  std::optional<std::uint32_t> days;
  std::optional<double> load;
  std::optional<std::uint64_t> seed;
  bool writes_swf = false;
  std::filesystem::path out;
};

void run_generate(const GenerateOptions& options);

}  // namespace fairwarp
