#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace fairwarp {

/// The columns of a table of fixed width.
class FixedColumns {
 public:
  /// Each column ends where a word of the line does. The line is the header, or its dashed ruler.
  explicit FixedColumns(std::string_view line = {}, bool is_ruler = false);

  /// `following` is some of the text below the row, which may tell how the table is aligned.
  void split(std::string_view row, std::string_view following,
             std::vector<std::string_view>& cells);
  bool stops_inside_column(std::string_view row) const;

 private:
  /// Slurm counts a column's width in bytes, other programs in letters, and people in places on the
  /// screen, where an East Asian letter takes two. In ASCII they all agree.
  enum class Alignment : std::uint8_t { kBytes, kLetters, kScreen };

  std::vector<std::size_t> ends_in(std::string_view row, Alignment alignment) const;
  std::ptrdiff_t fit(std::string_view rows, Alignment alignment) const;
  void settle_alignment(std::string_view row, std::string_view following);

  std::vector<std::size_t> ends_;
  bool has_ruler_;
  /// Empty until a row is not ASCII. It then holds the alignment that fits best, or those that tie.
  std::vector<Alignment> alignments_;
};

}  // namespace fairwarp
