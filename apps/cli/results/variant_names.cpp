#include "apps/cli/results/variant_names.hpp"

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "apps/cli/output/units.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kLongestName = 26;
constexpr std::size_t kMostMachines = 12;

bool are_short_names(const std::vector<std::string>& names) {
  return std::ranges::all_of(
      names, [](const std::string& name) { return !name.empty() && name.size() <= kLongestName; });
}

std::string joined(std::span<const Setting> coordinates, std::string Setting::* part) {
  return absl::StrJoin(coordinates, ", ",
                       [&](std::string* text, const Setting& each) { *text += each.*part; });
}

/// Its sizes that are not 0, or with a `baseline` how they differ from that.
std::string machine_words(const MachineSize& machine, const MachineSize* baseline) {
  std::vector<std::string> parts;
  const auto add = [&](std::uint64_t MachineSize::* size, const char* noun, double unit = 1) {
    const double from = baseline == nullptr ? 0 : static_cast<double>(baseline->*size);
    const double amount = (static_cast<double>(machine.*size) - from) / unit;
    if (std::abs(amount) < 0.5) return;
    parts.push_back(
        fmt::format("{}{:.0f} {}", baseline != nullptr && amount > 0 ? "+" : "", amount, noun));
  };
  add(&MachineSize::nodes, "nodes");
  add(&MachineSize::cpus, "CPUs");
  add(&MachineSize::gpus, "GPUs");
  add(&MachineSize::memory_mib, "GiB of memory", 1'024);
  add(&MachineSize::nodes_down, "nodes down or off");
  if (baseline == nullptr || machine.outages != baseline->outages) {
    parts.insert(parts.end(), machine.outages.begin(), machine.outages.end());
  }
  return parts.empty() ? "no outage" : absl::StrJoin(parts, ", ");
}

}  // namespace

VariantNames::VariantNames(std::span<const Variant> variants) {
  for (const Variant& variant : variants) names.push_back(printable(variant.label));
  if (are_short_names(names)) return;

  for (std::size_t i = 0; i < variants.size(); ++i) {
    const Variant& variant = variants[i];
    // The label of a run in `compare` is its folder.
    names[i] =
        printable(variant.coordinates.empty() ? variant.label.substr(variant.label.rfind('/') + 1)
                                              : joined(variant.coordinates, &Setting::value));
  }
  if (are_short_names(names) && std::set(names.begin(), names.end()).size() == names.size()) {
    keys = printable(joined(variants.back().coordinates, &Setting::key));
    return;
  }
  for (std::size_t i = 0; i < variants.size(); ++i) {
    const bool is_own = i == 0 && variants[i].label.size() <= kLongestName;
    names[i] = is_own ? printable(variants[i].label) : fmt::format("#{}", i);
    if (!is_own) legend.push_back({names[i], printable(variants[i].label)});
  }
}

std::vector<Setting> machine_differences(std::span<const Variant> variants,
                                         const VariantNames& names) {
  const std::optional<MachineSize>& baseline = variants.front().repeats.front().machine;
  if (!baseline) return {};
  std::vector seen{*baseline};
  std::vector<Setting> lines{{names.names.front(), machine_words(*baseline, nullptr)}};
  for (std::size_t i = 1; i < variants.size(); ++i) {
    const std::optional<MachineSize>& machine = variants[i].repeats.front().machine;
    if (!machine || std::ranges::count(seen, *machine) > 0) continue;
    if (lines.size() == kMostMachines) {
      lines.push_back({"and more", "see machine in each run's summary.json"});
      break;
    }
    lines.push_back({names.names[i], machine_words(seen.emplace_back(*machine), &*baseline)});
  }
  if (lines.size() == 1) lines.clear();
  return lines;
}

std::string fewer_jobs_note(std::span<const Variant> variants, const VariantNames& names) {
  const auto jobs_of = [](const Variant& variant) { return variant.repeats.front().jobs; };
  const auto least = std::ranges::min_element(variants, {}, jobs_of);
  const std::uint64_t missing = jobs_of(variants.front()) - jobs_of(*least);
  if (missing == 0) return {};
  return fmt::format(
      "Some runs lack jobs that the baseline has, such as those too large for their machine. {} "
      "lacks most: {}.",
      names.names[least - variants.begin()], counted(missing, "job"));
}

}  // namespace fairwarp
