#pragma once

// Splits lines and reads numbers eight bytes at a time. A loop over bytes mispredicts a branch at
// the edge of nearly every field, and then takes longer than the simulation. These read past the
// end of their text, so it must be a piece of a LineReader's line.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "host/text/lines/line_reader.hpp"

namespace fairwarp {
namespace swar {

static_assert(std::endian::native == std::endian::little);
static_assert(LineReader::kPaddingBytes >= 64);

constexpr std::uint64_t each_byte(std::uint8_t value) {
  return 0x0101'0101'0101'0101U * value;
}

inline std::uint64_t load(std::string_view text, std::size_t at) {
  std::uint64_t word = 0;
  std::memcpy(&word, text.data() + at, sizeof word);
  return word;
}

/// The top bit of each byte that is above `most`, which is below 0x80.
constexpr std::uint64_t above(std::uint64_t word, std::uint8_t most) {
  return (((word & each_byte(0x7F)) + each_byte(0x7F - most)) | word) & each_byte(0x80);
}

/// A bit for each of the first 64 bytes of `text` that is neither a blank nor a control character.
inline std::uint64_t visible_bytes(std::string_view text) {
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < 64; at += 8) {
    // The product gathers the eight top bits in its highest byte.
    bits |= (above(load(text, at), ' ') * 0x0002'0408'1020'4081U) >> 56 << at;
  }
  return text.size() < 64 ? bits & ((std::uint64_t{1} << text.size()) - 1) : bits;
}

}  // namespace swar

/// Fills `fields` as far as it goes, and returns how many the line has.
inline std::size_t split_at_blanks(std::string_view line, std::span<std::string_view> fields) {
  std::size_t count = 0;
  // A block starts between fields, and leaves a field that it cuts to the next block.
  for (std::size_t at = 0; at < line.size();) {
    const std::uint64_t visible = swar::visible_bytes(line.substr(at));
    std::uint64_t begins = visible & ~(visible << 1);
    for (std::uint64_t ends = ~visible & (visible << 1); ends != 0; ends &= ends - 1, ++count) {
      const char* const block = line.data() + at;
      if (count < fields.size()) {
        fields[count] = {block + std::countr_zero(begins), block + std::countr_zero(ends)};
      }
      begins &= begins - 1;
    }
    if (begins == 1) {  // One field fills the block.
      const std::string_view field = line.substr(at, line.find_first_of(" \t", at) - at);
      if (count < fields.size()) fields[count] = field;
      ++count;
      at += field.size();
    } else {
      at += std::countr_zero(begins);
    }
  }
  return count;
}

/// The value of one to eight digits, with or without a minus sign.
inline std::optional<std::int32_t> short_integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (text.empty() || text.size() > 8) return std::nullopt;
  // The shift drops the bytes that follow, and brings in leading zeros.
  std::uint64_t digits = (swar::load(text, 0) ^ swar::each_byte('0')) << (64 - 8 * text.size());
  if (swar::above(digits, 9) != 0) return std::nullopt;
  // Neighbours join into numbers of two digits, of four and of eight.
  digits = (digits * 10 + (digits >> 8)) & 0x00FF'00FF'00FF'00FFU;
  digits = (digits * 100 + (digits >> 16)) & 0x0000'FFFF'0000'FFFFU;
  const auto value = static_cast<std::int32_t>(digits * 10'000 + (digits >> 32));
  return negative ? -value : value;
}

}  // namespace fairwarp
