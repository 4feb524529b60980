#include "host/generator/presets.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

constexpr std::uint32_t kMaxDays = 36'500;
constexpr std::uint32_t kMaxUsers = 2'000'000;
static_assert(kMaxUsers + kMaxUsers / 100 < kMaxAssociations, "the accounts must fit too");

// clang-format off
//                                     name        nodes  jobs  sockets cores  GiB  GPUs
constexpr std::array kMixedNodes{
                            PresetKind{"cpu",         13,   13,       2,   64,  256,   0},
                            PresetKind{"bigmem",       1,    1,       2,   64, 1024,   0},
                            PresetKind{"gpu",          2,    2,       2,   64,  512,   4}};
constexpr std::array kSharedNodes{
                            PresetKind{"cpu",          9,   19,       2,   64,  256,   0},
                            PresetKind{"gpu",          1,    1,       2,   64,  512,   4}};
constexpr std::array kPlainNodes{
                            PresetKind{"standard",     1,    1,       2,  128,  256,   0}};

// Only the hardware of these is as published. Frontier's four MI250X count as eight GPUs.
constexpr std::array kArcher2Nodes{
                            PresetKind{"standard", 5'276,    9,       2,  128,  256,   0},
                            PresetKind{"highmem",    584,    1,       2,  128,  512,   0}};
constexpr std::array kFrontierNodes{
                            PresetKind{"batch",        1,    1,       1,   64,  512,   8}};
constexpr std::array kAuroraNodes{
                            PresetKind{"batch",        1,    1,       2,  104, 1024,   6}};
constexpr std::array kFugakuNodes{
                            PresetKind{"batch",        1,    1,       1,   48,   32,   0}};

constexpr auto kPresets = std::to_array<GeneratorPreset>({
    {"demo", "a small cluster of shared nodes, for two weeks",
     {256, 60, 20'000, 14, 0.9, 1}, {kMixedNodes, true}},
    {"campus", "a university cluster of shared nodes, for a quarter",
     {1'200, 800, 200'000, 91, 0.85, 1}, {kMixedNodes, true}},
    {"throughput", "10,000 shared nodes and a million small CPU and GPU jobs",
     {10'000, 5'000, 1'000'000, 3, 0.9, 1}, {kSharedNodes, true, {std::chrono::minutes{90}, 1}}},
    {"national", "a national machine of whole nodes, for four months",
     {5'860, 4'000, 600'000, 120, 0.9, 1}, {kPlainNodes, false}},
    {"archer2", "synthetic jobs on a machine shaped like ARCHER2",
     {5'860, 4'000, 600'000, 120, 0.9, 1}, {kArcher2Nodes, false}},
    {"frontier", "synthetic jobs on a machine shaped like Frontier",
     {9'856, 2'000, 200'000, 91, 0.9, 1}, {kFrontierNodes, false}},
    {"aurora", "synthetic jobs on a machine shaped like Aurora",
     {10'624, 2'000, 200'000, 91, 0.9, 1}, {kAuroraNodes, false}},
    {"fugaku", "synthetic jobs on a machine shaped like Fugaku",
     {158'976, 100'000, 1'000'000, 30, 0.9, 1}, {kFugakuNodes, false}},
});
// clang-format on

void check_range(std::string_view flag, std::uint32_t value, std::uint32_t most) {
  if (value < 1 || value > most) {
    throw InputError(option(std::string(flag)) + fmt::format(" is {}; give 1 to {}", value, most));
  }
}

}  // namespace

void check_shape(const GeneratorShape& shape) {
  check_range("nodes", shape.nodes, kMaxNodes);
  check_range("users", shape.users, kMaxUsers);
  check_range("jobs", shape.jobs, kMaxRecords);
  check_range("days", shape.days, kMaxDays);
  if (!std::isfinite(shape.load) || shape.load <= 0) {
    throw InputError(fmt::format("the load is {}; give a number above 0, such as 0.9", shape.load));
  }
}

std::string describe_shape(const GeneratorShape& shape) {
  return fmt::format("nodes {}, users {}, jobs {}, days {}, load {}, seed {}", shape.nodes,
                     shape.users, shape.jobs, shape.days, shape.load, shape.seed);
}

std::span<const GeneratorPreset> generator_presets() {
  return kPresets;
}

}  // namespace fairwarp
