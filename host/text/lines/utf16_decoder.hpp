#pragma once

#include <iconv.h>

#include <cstddef>
#include <optional>
#include <string>

namespace fairwarp {

/// Turns UTF-16 that starts with its byte-order mark into UTF-8, a piece at a time.
class Utf16Decoder {
 public:
  /// A piece grows by less than this factor.
  static constexpr std::size_t kGrowth = 2;

  Utf16Decoder();
  ~Utf16Decoder();
  Utf16Decoder(const Utf16Decoder&) = delete;
  Utf16Decoder& operator=(const Utf16Decoder&) = delete;

  /// Replaces `count` bytes, which have `room` to grow, and returns their new count. An empty piece
  /// ends the text. Returns nothing if the text is damaged or stops inside a character.
  std::optional<std::size_t> decode(char* bytes, std::size_t count, std::size_t room);

 private:
  iconv_t converter_;
  /// Between calls, the start of a character that the last piece cut.
  std::string undecoded_;
};

}  // namespace fairwarp
