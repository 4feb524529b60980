#include "host/formats/maui/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/words.hpp"

namespace fairwarp::maui {
namespace {

/// They stand where a property would, but say how a GPU is used.
constexpr auto kGpuModes = std::to_array<std::string_view>(
    {"default", "shared", "exclusive", "exclusive_thread", "exclusive_process", "reseterr"});

bool is_all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::uint64_t read_proc_count(std::string_view text) {
  return static_cast<std::uint64_t>(read_integer(text, 0, kMaxProcs));
}

/// Adds one of the parts between plus signs, and returns its properties.
std::vector<std::string_view> add_chunk(std::string_view chunk, TorqueSize& size) {
  std::vector<std::string_view> properties;
  std::uint64_t count = 1;
  std::uint64_t procs = 1;
  std::uint64_t gpus = 0;
  bool is_first = true;
  for (const std::string_view item : read_list(chunk, ':')) {
    const std::string_view key = item.substr(0, item.find('='));
    const std::string_view value = item.substr(std::min(key.size() + 1, item.size()));
    if (key == "ppn" || key == "ncpus") procs = read_proc_count(value);
    if (key == "gpus" || key == "gpu" || key == "ngpus") {
      gpus = value.empty() ? gpus : read_proc_count(value);
    }
    // A first word that is no count names a node.
    if (is_first && is_all_digits(item)) count = read_proc_count(item);
    if (!is_first && key == item && std::ranges::count(kGpuModes, item) == 0) {
      properties.push_back(item);
    }
    is_first = false;
  }
  size.nodes += count;
  size.procs += count * procs;
  size.gpus += count * gpus;
  if (std::max({size.nodes, size.procs, size.gpus}) > kMaxProcs) {
    throw InputError(fmt::format("expected at most {} processors", kMaxProcs));
  }
  return properties;
}

std::uint64_t count_slots(std::string_view slots) {
  if (const std::size_t star = slots.find('*'); star != std::string_view::npos) {
    return read_proc_count(slots.substr(star + 1));
  }
  std::uint64_t count = 0;
  for (const std::string_view range : read_list(slots)) {
    const std::size_t dash = range.find('-');
    const std::int64_t first = read_integer(range.substr(0, dash), 0, kMaxProcs);
    const std::int64_t last =
        dash == range.npos ? first : read_integer(range.substr(dash + 1), first, kMaxProcs);
    count += static_cast<std::uint64_t>(last - first + 1);
  }
  return count;
}

}  // namespace

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  const auto is_gap = [&](std::size_t at) { return text[at] == ' ' || text[at] == '\t'; };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t begin = at;
    for (; at < text.size() && !is_gap(at); ++at) {
      if (text[at] != '"' || at == 0 || text[at - 1] != '=') continue;
      if (const std::size_t close = text.find('"', at + 1); close != text.npos) at = close;
    }
    if (at > begin) words.push_back(text.substr(begin, at - begin));
  }
  return words;
}

std::string_view unquoted(std::string_view text) {
  const bool is_quoted = text.size() >= 2 && text.starts_with('"') && text.ends_with('"');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

Duration read_clock_duration(std::string_view text) {
  constexpr std::size_t kMostDigits = 10;
  std::int64_t seconds = 0;
  for (const std::int64_t unit : {1, 60, 3'600, 86'400}) {
    const std::size_t colon = text.rfind(':');
    const std::string_view part = text.substr(colon + 1);
    if (!is_all_digits(part) || part.size() > kMostDigits) break;
    seconds += unit * std::stoll(std::string(part));
    if (seconds >= kMaxSeconds) break;
    if (colon == std::string_view::npos) return Duration{seconds};
    text = text.substr(0, colon);
  }
  throw InputError("expected [[[DD:]HH:]MM:]SS, under 136 years");
}

std::uint64_t read_torque_size(std::string_view text) {
  const std::size_t length = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string unit = lower_case(text.substr(length));
  const double word_bytes = unit.ends_with('w') ? 8 : 1;
  if (unit.ends_with('b') || unit.ends_with('w')) unit.pop_back();
  const std::size_t power = std::string_view(" kmgtp").find(unit);
  if (length == 0 || unit.size() > 1 || power == std::string_view::npos) {
    throw InputError("expected a size such as 1500mb");
  }
  const double mib =
      std::ldexp(read_real(text.substr(0, length)) * word_bytes, 10 * static_cast<int>(power) - 20);
  if (mib > 0x1p40) throw InputError("expected at most 1024pb");
  return static_cast<std::uint64_t>(std::ceil(mib));
}

TorqueSize read_node_spec(std::string_view text) {
  TorqueSize size{.is_exclusive = text.ends_with("#excl")};
  std::optional<std::vector<std::string_view>> common;
  for (const std::string_view chunk : read_list(text.substr(0, text.find('#')), '+')) {
    const std::vector<std::string_view> own = add_chunk(chunk, size);
    if (!common) common = own;
    std::erase_if(*common, [&](auto property) { return std::ranges::count(own, property) == 0; });
  }
  if (common) size.features = fmt::to_string(fmt::join(*common, "&"));
  return size;
}

TorqueSize read_exec_host(std::string_view text) {
  TorqueSize size;
  std::vector<std::string_view> hosts;
  for (const std::string_view item : read_list(text, '+')) {
    const std::size_t slash = item.find('/');
    hosts.push_back(item.substr(0, slash));
    size.procs += slash == item.npos ? 1 : count_slots(item.substr(slash + 1));
  }
  std::ranges::sort(hosts);
  size.nodes = hosts.size() - std::ranges::unique(hosts).size();
  return size;
}

}  // namespace fairwarp::maui
