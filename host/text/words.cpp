#include "host/text/words.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace fairwarp {
namespace {

char lower_letter(char letter) {
  return absl::ascii_tolower(static_cast<unsigned char>(letter));
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced =
          diagonal + (lower_letter(letter) == lower_letter(to[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const absl::string_view inner = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {inner.data(), inner.size()};
}

bool has_only_ascii(std::string_view text) {
  // With no early exit, the loop is vectorised.
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

bool same_word(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower_letter, lower_letter);
}

std::string lower_case(std::string_view text) {
  return absl::AsciiStrToLower({text.data(), text.size()});
}

std::string upper_case(std::string_view text) {
  return absl::AsciiStrToUpper({text.data(), text.size()});
}

std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates) {
  return std::ranges::min(
      candidates, {}, [&](std::string_view candidate) { return edit_distance(word, candidate); });
}

}  // namespace fairwarp
