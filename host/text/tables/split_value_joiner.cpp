#include "host/text/tables/split_value_joiner.hpp"

#include <memory>

namespace fairwarp {
namespace {

/// The search takes time in the square of this.
constexpr std::size_t kMostSurplusCells = 512;

std::string_view spanning(std::string_view first, std::string_view last) {
  return {std::to_address(first.begin()), std::to_address(last.end())};
}

}  // namespace

void SplitValueJoiner::Reading::offer(const Reading& other) {
  if (other.unlikely_values > unlikely_values) return;
  const bool is_tied = other.unlikely_values == unlikely_values;
  const bool has_rival = is_tied && (is_ambiguous || other.places != places);
  if (!is_tied || other.separators_in_text < separators_in_text) *this = other;
  is_ambiguous = has_rival || other.is_ambiguous;
}

/// Tries each value that the column can have if those before it took `used` of the surplus.
void SplitValueJoiner::extend(const std::vector<std::string_view>& cells, std::size_t column,
                              std::size_t used) {
  using enum CellRule::Kind;
  const auto [kind, takes] = rules_[column];
  const std::string_view first = cells[column + used];
  const std::size_t most = kind == kText || kind == kList ? surplus_ : used;
  for (std::size_t after = used; after <= most; ++after) {
    const std::string_view last = cells[column + after];
    const std::string_view value = spanning(first, last);
    if (kind != kText && value.find('\n') != std::string_view::npos) return;
    if (takes != nullptr && !takes(value)) continue;

    Reading next = reading(column, used);
    next.surplus_before = static_cast<std::uint32_t>(used);
    if (after > used && (first.empty() || last.empty())) ++next.unlikely_values;
    if (kind == kText) next.separators_in_text += static_cast<std::uint32_t>(after - used);
    if (kind == kValue) next.places = next.places * 1'000'003 + (value.empty() ? 0 : used + 1);
    reading(column + 1, after).offer(next);
  }
}

bool SplitValueJoiner::fits(const std::vector<std::string_view>& cells, std::size_t values) const {
  for (std::size_t column = rules_.size(); column-- > 0 && values > 0;) {
    const CellRule& rule = rules_[column];
    if (rule.kind != CellRule::Kind::kValue || rule.fits == nullptr) continue;
    if (!rule.fits(cells[column])) return false;
    --values;
  }
  return true;
}

bool SplitValueJoiner::join(std::vector<std::string_view>& cells) {
  const std::size_t columns = rules_.size();
  if (cells.size() < columns || cells.size() > columns + kMostSurplusCells) return false;
  surplus_ = cells.size() - columns;
  readings_.assign((columns + 1) * (surplus_ + 1), {});
  reading(0, 0).unlikely_values = 0;
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t used = 0; used <= surplus_; ++used) {
      if (reading(column, used).unlikely_values != kUnreached) extend(cells, column, used);
    }
  }
  const Reading& whole = reading(columns, surplus_);
  if (whole.unlikely_values == kUnreached || whole.is_ambiguous) return false;

  // Filled from the back, where no cell that is still needed is overwritten.
  for (std::size_t column = columns, after = surplus_; column-- > 0;) {
    const std::size_t used = reading(column + 1, after).surplus_before;
    cells[column + surplus_] = spanning(cells[column + used], cells[column + after]);
    after = used;
  }
  cells.erase(cells.begin(), cells.begin() + static_cast<std::ptrdiff_t>(surplus_));
  return true;
}

}  // namespace fairwarp
