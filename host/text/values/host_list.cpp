#include "host/text/values/host_list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"

namespace fairwarp {
namespace {

constexpr std::string_view kDigits = "0123456789";
/// A number of so many digits fits 64 bits.
constexpr std::size_t kMostDigits = 18;

/// Names that differ only in a final number, such as `n007` to `n012`.
struct HostRange {
  std::string prefix;
  /// The digits of the first number, or 0 if the name has no number.
  std::size_t width = 0;
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  std::string number(std::uint64_t value) const { return fmt::format("{:0{}}", value, width); }
};

std::vector<HostRange> ranges_of(const Nodes& names, std::span<const NodeRun> nodes) {
  std::vector<HostRange> ranges;
  for_each_node(nodes, [&](NodeId node) {
    const std::string name = names.name(node);
    if (!ranges.empty() && ranges.back().width > 0 &&
        name == ranges.back().prefix + ranges.back().number(ranges.back().last + 1)) {
      ++ranges.back().last;
      return;
    }
    const std::size_t stem = name.find_last_not_of(kDigits) + 1;
    const std::size_t width = name.size() - stem;
    if (width == 0 || width > kMostDigits) return ranges.push_back({name});
    const std::uint64_t number = std::stoull(name.substr(stem));
    ranges.push_back({name.substr(0, stem), width, number, number});
  });
  return ranges;
}

[[noreturn]] void reject_host_list(std::string_view text) {
  throw InputError(fmt::format("{} is not a host list such as n[01-16,20]", excerpt(text)));
}

void check_host_name(std::string_view name) {
  if (name.size() <= kMaxNodeNameBytes) return;
  throw InputError(fmt::format("the name {} is longer than the limit of {} bytes", excerpt(name),
                               kMaxNodeNameBytes));
}

/// The ranges between a pair of brackets.
std::vector<HostRange> read_host_ranges(std::string_view inside, std::string_view whole) {
  std::vector<HostRange> ranges;
  for (const std::string_view item : read_list(inside)) {
    const std::size_t dash = item.find('-');
    const std::string low(item.substr(0, dash));
    const std::string high(dash == std::string_view::npos ? item : item.substr(dash + 1));
    for (const std::string& number : {low, high}) {
      if (number.empty() || number.size() > kMostDigits ||
          number.find_first_not_of(kDigits) != std::string::npos) {
        reject_host_list(whole);
      }
    }
    ranges.push_back({"", low.size(), std::stoull(low), std::stoull(high)});
    if (ranges.back().last < ranges.back().first) reject_host_list(whole);
    check_host_count(ranges.back().last - ranges.back().first);
  }
  if (ranges.empty()) reject_host_list(whole);
  return ranges;
}

/// Each stem with each number after it.
std::vector<std::string> numbered(const std::vector<std::string>& stems,
                                  const std::vector<HostRange>& ranges) {
  std::uint64_t numbers = 0;
  for (const HostRange& range : ranges) numbers += range.last - range.first + 1;
  check_host_count(numbers);
  check_host_count(numbers * stems.size());
  std::vector<std::string> names;
  for (const std::string& stem : stems) {
    for (const HostRange& range : ranges) {
      for (std::uint64_t number = range.first; number <= range.last; ++number) {
        check_host_name(names.emplace_back(stem + range.number(number)));
      }
    }
  }
  return names;
}

/// The nodes may repeat, and come in any order.
NodeList list_of_nodes(std::vector<NodeId> nodes) {
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  NodeList list;
  for (const NodeId node : nodes) append(list, node);
  return list;
}

}  // namespace

std::string format_host_list(std::string_view prefix, std::span<const NodeRun> nodes) {
  if (nodes.empty()) return {};
  std::string text(prefix);
  if (node_count(nodes) == 1) return text + std::to_string(nodes.front().end_index());
  text += '[';
  for (const NodeRun run : nodes) {
    text += std::to_string(run.begin_index() + 1);
    if (run.count > 1) text.append("-").append(std::to_string(run.end_index()));
    text += ',';
  }
  text.back() = ']';
  return text;
}

std::string format_host_list(const Nodes& names, std::span<const NodeRun> nodes) {
  const std::vector<HostRange> ranges = ranges_of(names, nodes);
  std::string text;
  for (auto first = ranges.begin(); first != ranges.end();) {
    const auto last = std::find_if(first + 1, ranges.end(), [&](const HostRange& range) {
      return first->width == 0 || range.width == 0 || range.prefix != first->prefix;
    });
    const bool has_brackets = last - first > 1 || first->last > first->first;
    text += (text.empty() ? "" : ",") + first->prefix + (has_brackets ? "[" : "");
    for (; first != last; ++first) {
      if (first->width > 0) text += first->number(first->first);
      if (first->last > first->first) text += '-' + first->number(first->last);
      if (has_brackets) text += first + 1 == last ? ']' : ',';
    }
  }
  return text;
}

void check_host_count(std::uint64_t count) {
  if (count <= kMaxNamedNodes) return;
  throw InputError(fmt::format("more than the limit of {} nodes are named", kMaxNamedNodes));
}

std::vector<std::string> expand_host_list(std::string_view text) {
  std::vector<std::string> names;
  std::vector<std::string> stems{""};
  for (std::string_view rest = text;;) {
    const std::size_t stop = rest.find_first_of("[], \t");
    for (std::string& stem : stems) check_host_name(stem += rest.substr(0, stop));
    const char mark = stop == std::string_view::npos ? ',' : rest[stop];
    if (mark == '[' || mark == ']') {
      const std::size_t close = rest.find(']', stop);
      if (mark == ']' || close == std::string_view::npos) reject_host_list(text);
      stems = numbered(stems, read_host_ranges(rest.substr(stop + 1, close - stop - 1), text));
      rest.remove_prefix(close + 1);
      continue;
    }
    if (!stems.front().empty()) std::ranges::move(stems, std::back_inserter(names));
    check_host_count(names.size());
    if (stop == std::string_view::npos) return names;
    stems = {""};
    rest.remove_prefix(stop + 1);
  }
}

NodeList read_host_list(std::string_view text, const Nodes& nodes) {
  std::vector<NodeId> found;
  for (const std::string& name : expand_host_list(text)) {
    const std::optional<NodeId> node = nodes.find(name);
    if (!node) throw InputError(fmt::format("there is no node {}", excerpt(name)));
    found.push_back(*node);
  }
  return list_of_nodes(std::move(found));
}

NodeList known_nodes_in(std::string_view text, const Nodes& nodes) {
  std::vector<NodeId> known;
  for (const std::string& name : expand_host_list(text)) {
    // A list mostly names nodes that follow one another, which spares the search.
    const std::uint32_t next = known.empty() ? nodes.size() : index(known.back()) + 1;
    const bool follows = next < nodes.names.size() && nodes.names[NodeId{next}] == name;
    if (const auto node = follows ? std::optional(NodeId{next}) : nodes.find(name))
      known.push_back(*node);
  }
  return list_of_nodes(std::move(known));
}

}  // namespace fairwarp
