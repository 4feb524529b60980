#include "apps/cli/output/partial_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <span>
#include <system_error>
#include <utility>

#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kFileBufferBytes = std::size_t{1} << 16;

void add_to(Checksum& checksum, const char* bytes, std::size_t count) {
  checksum.bytes += count;
  checksum.crc32 = static_cast<std::uint32_t>(
      crc32_z(checksum.crc32, reinterpret_cast<const Bytef*>(bytes), count));
}

}  // namespace

Checksum checksum_of(const std::filesystem::path& file) {
  Checksum checksum;
  std::vector<char> piece(kFileBufferBytes);
  for (std::ifstream bytes(file, std::ios::binary); bytes;) {
    bytes.read(piece.data(), std::ssize(piece));
    add_to(checksum, piece.data(), bytes.gcount());
  }
  return checksum;
}

PartialFile::PartialFile(std::filesystem::path path, std::filesystem::path destination)
    : path_(std::move(path)),
      destination_(std::move(destination)),
      buffer_(kFileBufferBytes),
      descriptor_(
          open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666)) {
  require(descriptor_ >= 0 || (errno != ENOSPC && errno != EDQUOT));
  if (descriptor_ < 0) {
    throw InputError(fmt::format("cannot write {}: {}; name another folder", destination_.string(),
                                 std::strerror(errno)));
  }
  setp(buffer_.data(), buffer_.data() + buffer_.size());
  stream_.exceptions(std::ios::badbit);
}

PartialFile::~PartialFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Checksum PartialFile::close(bool waits_for_disk) {
  drain();
  if (waits_for_disk) require(fsync(descriptor_) == 0);
  // A network file system may report a full disk only now.
  require(::close(std::exchange(descriptor_, -1)) == 0);
  return checksum_;
}

PartialFile::int_type PartialFile::overflow(int_type letter) {
  drain();
  if (letter == traits_type::eof()) return traits_type::not_eof(letter);
  return sputc(traits_type::to_char_type(letter));
}

void PartialFile::drain() {
  std::span<const char> rest(pbase(), pptr());
  add_to(checksum_, rest.data(), rest.size());
  while (!rest.empty()) {
    const ssize_t written = write(descriptor_, rest.data(), rest.size());
    require(written >= 0 || errno == EINTR);
    if (written > 0) rest = rest.subspan(written);
  }
  setp(pbase(), epptr());
}

void PartialFile::require(bool has_succeeded) const {
  if (has_succeeded) return;
  const std::error_code cause(errno, std::generic_category());
  throw std::system_error(cause, "cannot write " + destination_.string());
}

}  // namespace fairwarp
