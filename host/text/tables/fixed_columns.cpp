#include "host/text/tables/fixed_columns.hpp"

#include <algorithm>
#include <bit>

#include "host/text/words.hpp"

namespace fairwarp {

FixedColumns::FixedColumns(std::string_view line, bool is_ruler) : has_ruler_(is_ruler) {
  for (std::size_t at = 1; at <= line.size(); ++at) {
    if (line[at - 1] != ' ' && (at == line.size() || line[at] == ' ')) ends_.push_back(at);
  }
}

/// The byte of the row at which each column ends.
std::vector<std::size_t> FixedColumns::ends_in(std::string_view row, Alignment alignment) const {
  if (alignment == Alignment::kBytes) return ends_;
  std::vector<std::size_t> bytes;
  std::size_t at = 0;
  std::size_t place = 0;
  for (const std::size_t end : ends_) {
    for (; at < row.size(); ++at) {
      const auto byte = static_cast<unsigned char>(row[at]);
      if (std::countl_one(byte) == 1) continue;  // The byte goes on with a letter of UTF-8.
      if (place >= end) break;
      place += byte >= 0xE3 && alignment == Alignment::kScreen ? 2 : 1;
    }
    bytes.push_back(at + end - std::min(place, end));
  }
  return bytes;
}

/// The values that end or begin at the edge of a column, less those that cross one.
std::ptrdiff_t FixedColumns::fit(std::string_view rows, Alignment alignment) const {
  std::ptrdiff_t score = 0;
  while (!rows.empty()) {
    const std::string_view row = rows.substr(0, rows.find('\n'));
    rows.remove_prefix(std::min(row.size() + 1, rows.size()));
    const auto is_filled = [&](std::size_t at) { return at < row.size() && row[at] != ' '; };
    for (const std::size_t edge : ends_in(row, alignment)) {
      score += is_filled(edge) ? -1 : int{is_filled(edge - 1)} + int{is_filled(edge + 1)};
    }
  }
  return score;
}

void FixedColumns::settle_alignment(std::string_view row, std::string_view following) {
  const auto score = [&](Alignment each) { return fit(row, each) + fit(following, each); };
  alignments_ = {Alignment::kBytes, Alignment::kLetters, Alignment::kScreen};
  const std::ptrdiff_t best = score(std::ranges::max(alignments_, {}, score));
  std::erase_if(alignments_, [&](Alignment each) { return score(each) < best; });
}

void FixedColumns::split(std::string_view row, std::string_view following,
                         std::vector<std::string_view>& cells) {
  std::vector<std::size_t> own_ends;
  if (!has_only_ascii(row)) {
    if (alignments_.empty()) settle_alignment(row, following);
    const auto score = [&](Alignment each) { return fit(row, each); };
    own_ends = ends_in(row, std::ranges::max(alignments_, {}, score));
  }
  cells.clear();
  std::size_t begin = 0;
  // Slurm does not cut a number that is too wide: it pushes the rest of the row to the right.
  std::size_t pushed = 0;
  for (const std::size_t edge : own_ends.empty() ? ends_ : own_ends) {
    const std::size_t due = std::clamp(edge + pushed, begin, row.size());
    std::size_t end = due;
    while (end < row.size() && row[end] != ' ') ++end;
    // The first column may be aligned left, and then its heading does not show its width.
    if (has_ruler_ || !cells.empty()) pushed += end - due;
    cells.push_back(row.substr(begin, end - begin));
    begin = std::min(end + 1, row.size());
  }
}

bool FixedColumns::stops_inside_column(std::string_view row) const {
  return row.size() < ends_.back() &&
         !std::ranges::binary_search(ends_, row.find_last_not_of(' ') + 1);
}

}  // namespace fairwarp
