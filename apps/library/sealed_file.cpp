#include "apps/library/sealed_file.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>
#include <system_error>
#include <utility>

#include "host/files/whole_file.hpp"

namespace fairwarp::library {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kStateMagic = "fairwarp";
constexpr std::size_t kWordBytes = sizeof(std::uint32_t);
constexpr std::size_t kHeadBytes = kStateMagic.size() + kWordBytes;

std::string bytes_of_word(std::uint32_t word) {
  return {reinterpret_cast<const char*>(&word), kWordBytes};
}

std::uint32_t word_at(std::string_view bytes, std::size_t offset) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes.data() + offset, kWordBytes);
  return word;
}

/// A file that does not begin with the magic may be large, so it is not read to its end.
std::string read_while_like_state(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  std::string bytes;
  std::array<char, 16'384> piece;
  for (bool goes_on = file != nullptr; goes_on;) {
    const std::size_t count = std::fread(piece.data(), 1, piece.size(), file.get());
    bytes.append(piece.data(), count);
    goes_on = count == piece.size() && bytes.starts_with(kStateMagic);
  }
  if (file && std::ferror(file.get()) == 0) return bytes;
  throw FileError(fmt::format("cannot read {}: {}", path, std::generic_category().message(errno)));
}

}  // namespace

void write_sealed(const std::string& path, std::uint32_t version, std::string_view contents) {
  const std::string head = std::string(kStateMagic) + bytes_of_word(version);
  Checksum checksum;
  checksum.add(head);
  checksum.add(contents);
  try {
    WholeFile file(path, fmt::format("{}.partial-{:08x}", path, std::random_device()()),
                   WholeFile::Mode::kPrivate);
    file.stream() << head << contents << bytes_of_word(checksum.crc32);
    file.commit(WholeFile::Flush::kToDisk);
  } catch (const std::system_error& error) {
    throw FileError(error.what());
  }
}

Unsealed read_sealed(const std::string& path) {
  std::string bytes = read_while_like_state(path);
  if (bytes.size() < kHeadBytes + kWordBytes || !bytes.starts_with(kStateMagic)) {
    throw BadFile(path + " is not a saved state");
  }
  const std::uint32_t crc32 = word_at(bytes, bytes.size() - kWordBytes);
  bytes.resize(bytes.size() - kWordBytes);
  Checksum checksum;
  checksum.add(bytes);
  if (checksum.crc32 != crc32) throw BadFile(path + " is cut or altered: its checksum is wrong");
  const std::uint32_t version = word_at(bytes, kStateMagic.size());
  if (version < 1 || version > kStateVersion) {
    throw BadFile(fmt::format("{} has format {}, and this library reads only up to {}", path,
                              version, kStateVersion));
  }
  bytes.erase(0, kHeadBytes);
  return {version, std::move(bytes)};
}

}  // namespace fairwarp::library
