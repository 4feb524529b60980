#include "host/site/nodes.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>

namespace fairwarp {
namespace {

bool is_digit(char letter) {
  return absl::ascii_isdigit(static_cast<unsigned char>(letter));
}

/// Takes the digits off the front of `text`.
std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

std::vector<DeviceGroup> NodeKind::device_groups() const {
  if (!devices.empty()) return devices;
  std::vector<DeviceGroup> groups;
  for (const auto& [tres, count] : gres) groups.push_back({tres, count});
  return groups;
}

bool node_name_precedes(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    if (is_digit(a.front()) && is_digit(b.front())) {
      const std::string_view left = take_digits(a);
      const std::string_view right = take_digits(b);
      if (left == right) continue;
      // Slurm compares numbers with a leading zero digit by digit, as if they were fractions.
      const bool is_padded = left.front() == '0' || right.front() == '0';
      return is_padded || left.size() == right.size() ? left < right : left.size() < right.size();
    }
    if (a.front() != b.front()) return a.front() < b.front();
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  return a.empty() && !b.empty();
}

std::string Nodes::name(NodeId node) const {
  return names.empty() ? "n" + std::to_string(index(node) + 1) : names[node];
}

std::optional<NodeId> Nodes::find(std::string_view node_name) const {
  if (names.empty()) {
    if (node_name.empty()) return std::nullopt;
    std::uint32_t number = 0;
    std::from_chars(node_name.data() + 1, node_name.data() + node_name.size(), number);
    const NodeId node{number - 1};
    return index(node) < size() && name(node) == node_name ? std::optional(node) : std::nullopt;
  }
  const auto found = std::ranges::lower_bound(names, node_name, node_name_precedes);
  if (found == names.end() || *found != node_name) return std::nullopt;
  return id_at<NodeId>(found - names.begin());
}

}  // namespace fairwarp
