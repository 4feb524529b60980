#include "apps/cli/slurm/field_format.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <iterator>

#include "apps/cli/output/table.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"

namespace fairwarp {

FieldFormat::FieldFormat(std::string_view format, std::string_view letters)
    : prefix_(format.substr(0, format.find('%'))) {
  constexpr std::size_t kWidest = 1'000;
  const std::vector<std::string> parts =
      absl::StrSplit(std::string(format.substr(prefix_.size())), '%', absl::SkipEmpty());
  for (const std::string& part : parts) {
    const bool is_right_aligned = part.starts_with('.');
    const char* const end = part.data() + part.size();
    std::size_t width = 0;
    const char* const letter =
        std::from_chars(part.data() + (is_right_aligned ? 1 : 0), end, width).ptr;
    if (letter == end || letters.find(*letter) == std::string_view::npos || width > kWidest) {
      throw InputError(
          fmt::format("--format {}: expected %[.][width]letter, with one of the letters {}",
                      excerpt('%' + part), letters));
    }
    fields_.push_back({*letter, width, is_right_aligned, {letter + 1, end}});
  }
}

void FieldFormat::add_line(std::string& text, const std::function<std::string(char)>& cell_of,
                           std::string_view never_cut) const {
  text += prefix_;
  for (const auto& [letter, width, is_right_aligned, suffix] : fields_) {
    const std::string cell = printable(cell_of(letter));
    const bool is_cut = width > 0 && never_cut.find(letter) == std::string_view::npos;
    const std::size_t most = is_cut ? width : cell.size();
    if (is_right_aligned) {
      fmt::format_to(std::back_inserter(text), "{:>{}.{}}", cell, width, most);
    } else {
      fmt::format_to(std::back_inserter(text), "{:<{}.{}}", cell, width, most);
    }
    text += suffix;
  }
  text += '\n';
}

}  // namespace fairwarp
