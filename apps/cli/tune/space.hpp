#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "apps/cli/sweep/grid.hpp"

namespace fairwarp {

/// One setting, or one coefficient of an order, and the values that it may take.
struct SearchAxis {
  enum class Kind : std::uint8_t { kWhole, kReal, kTime, kChoice };

  /// The value at `place`, from 0 to 1. It has three significant digits, so that the result can be
  /// typed, and near trials are one.
  std::string value_at(double place) const;
  /// For a chart. It is NaN for a choice.
  double number_of(const std::string& value) const;
  /// Whether equal steps in `place` multiply the value, as suits a weight from 0 to 10,000.
  bool is_logarithmic() const;

  std::string key;
  Kind kind = Kind::kReal;
  double low = 0;
  double high = 0;
  std::vector<std::string> choices;
  bool is_coefficient = false;
};

/// The settings that `tune` may choose among, as a cube of side 1.
class SearchSpace {
 public:
  /// Each of `varied` is `KEY=LOW..HIGH` or `KEY=A,B,C`. A key that is a word in the order of
  /// `lines` is a coefficient. Throws InputError.
  SearchSpace(std::span<const std::string> varied, std::vector<ScenarioLine> lines);

  std::span<const SearchAxis> axes() const { return axes_; }
  /// The lines alone, without an order that has coefficients.
  GridPoint today() const { return {"today", lines_}; }
  /// Its lines are today's, and then its changes.
  GridPoint point_at(std::span<const double> places) const;
  std::span<const ScenarioLine> changes_of(const GridPoint& point) const {
    return std::span(point.lines).subspan(lines_.size());
  }

 private:
  std::vector<SearchAxis> axes_;
  std::vector<ScenarioLine> lines_;
  /// If it has coefficients.
  std::string order_;
};

}  // namespace fairwarp
