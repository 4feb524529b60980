#include "host/text/lines/utf16_decoder.hpp"

#include <cerrno>
#include <cstdint>
#include <system_error>

namespace fairwarp {

Utf16Decoder::Utf16Decoder() : converter_(iconv_open("UTF-8", "UTF-16")) {
  if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
    throw std::system_error(errno, std::generic_category(), "iconv cannot convert UTF-16 here");
  }
}

Utf16Decoder::~Utf16Decoder() {
  iconv_close(converter_);
}

std::optional<std::size_t> Utf16Decoder::decode(char* bytes, std::size_t count, std::size_t room) {
  undecoded_.append(bytes, count);
  char* from = undecoded_.data();
  std::size_t left = undecoded_.size();
  char* to = bytes;
  const bool stopped = iconv(converter_, &from, &left, &to, &room) == SIZE_MAX;
  if (stopped && (errno != EINVAL || count == 0)) return std::nullopt;
  undecoded_.erase(0, undecoded_.size() - left);
  return to - bytes;
}

}  // namespace fairwarp
