#pragma once

// Small helpers for words. Names are compared as Slurm compares them: in any letter case.

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kernels/core/column.hpp"

namespace fairwarp {

std::string_view trimmed(std::string_view text);
bool has_only_ascii(std::string_view text);
bool same_word(std::string_view a, std::string_view b);
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

/// The candidate that takes the fewest edits to become `word`. There is at least one.
std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates);

/// The row of a short table whose `name` is that word.
template <class Id, class Row>
std::optional<Id> find_named(const Column<Id, Row>& rows, std::string_view name) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (same_word(rows[id_at<Id>(i)].name, name)) return id_at<Id>(i);
  }
  return std::nullopt;
}

}  // namespace fairwarp
