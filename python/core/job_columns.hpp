#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "apps/cli/output/jobs_csv.hpp"

namespace fairwarp::python {

/// Takes the rows of JobRows, and keeps them by column.
class JobColumns {
 public:
  static constexpr std::int64_t kUnknown = std::numeric_limits<std::int64_t>::min();

  struct Values {
    /// In a column of text, each is a place in `texts`.
    std::vector<std::int64_t> numbers;
    std::vector<std::string> texts;
    absl::flat_hash_map<std::string, std::int64_t> places;
  };

  void number(std::int64_t value) { next().numbers.push_back(value); }
  void unknown() { number(kUnknown); }
  void text(std::string_view value) {
    Values& column = next();
    // Most rows repeat the one before.
    if (!column.numbers.empty() && column.texts[column.numbers.back()] == value) {
      column.numbers.push_back(column.numbers.back());
      return;
    }
    const auto [known, is_new] =
        column.places.try_emplace(std::string(value), std::ssize(column.texts));
    if (is_new) column.texts.emplace_back(value);
    column.numbers.push_back(known->second);
  }

  /// In the order of JobRows::kColumns.
  auto& columns() { return columns_; }

 private:
  Values& next() { return columns_[cells_++ % columns_.size()]; }

  std::array<Values, JobRows::kColumns.size()> columns_;
  std::size_t cells_ = 0;
};

}  // namespace fairwarp::python
