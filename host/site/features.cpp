#include "host/site/features.hpp"

#include <algorithm>
#include <vector>

namespace fairwarp {
namespace {

/// The expression so far inside one pair of parentheses, and how the next operand joins it.
struct FeatureGroup {
  bool value = true;
  bool is_alternative = false;
  bool is_negated = false;

  void join(bool operand) {
    operand = operand != is_negated;
    value = is_alternative ? value || operand : value && operand;
    is_alternative = is_negated = false;
  }
};

}  // namespace

bool meets_constraint(std::string_view constraint, std::span<const std::string> features) {
  std::vector<FeatureGroup> open(1);
  while (!constraint.empty()) {
    const std::string_view name = constraint.substr(0, constraint.find_first_of("&,|!()[] "));
    const char mark = name.empty() ? constraint.front() : '\0';
    constraint.remove_prefix(std::max<std::size_t>(name.size(), 1));
    if (!name.empty()) {
      open.back().join(name.find('*') != std::string_view::npos ||
                       std::ranges::binary_search(features, name, std::less<>{}));
    } else if (mark == '(' || mark == '[') {
      open.emplace_back();
    } else if ((mark == ')' || mark == ']') && open.size() > 1) {
      const bool inner = open.back().value;
      open.pop_back();
      open.back().join(inner);
    }
    open.back().is_alternative |= mark == '|';
    open.back().is_negated |= mark == '!';
  }
  return open.back().value;
}

}  // namespace fairwarp
