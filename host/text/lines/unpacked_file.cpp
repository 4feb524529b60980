#include "host/text/lines/unpacked_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <system_error>

#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kInputBytes = std::size_t{1} << 15;
constexpr std::string_view kGzipMark = "\x1F\x8B";
/// The largest window, in a gzip wrapper and no other.
constexpr int kGzipWindowBits = MAX_WBITS + 16;

std::string last_system_error() {
  return std::generic_category().message(errno);
}

}  // namespace

UnpackedFile::UnpackedFile(const std::filesystem::path& path)
    : name_(path.string()),
      file_(std::fopen(path.c_str(), "rbe"), std::fclose),
      input_(kInputBytes) {
  if (!file_) reject("cannot be opened: " + last_system_error());
  if (!has_input()) return;
  is_packed_ = std::string_view(reinterpret_cast<const char*>(stream_.next_in), stream_.avail_in)
                   .starts_with(kGzipMark);
  if (is_packed_ && inflateInit2(&stream_, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
}

UnpackedFile::~UnpackedFile() {
  if (is_packed_) inflateEnd(&stream_);
}

std::size_t UnpackedFile::read(std::span<char> bytes) {
  const std::size_t count = is_packed_ ? unpack_into(bytes) : copy_into(bytes);
  bytes_unpacked_ += static_cast<std::int64_t>(count);
  return count;
}

std::size_t UnpackedFile::copy_into(std::span<char> bytes) {
  const uInt held = std::min(stream_.avail_in, static_cast<uInt>(bytes.size()));
  std::copy_n(stream_.next_in, held, bytes.data());
  stream_.next_in += held;
  stream_.avail_in -= held;
  return held + read_raw(bytes.data() + held, bytes.size() - held);
}

std::size_t UnpackedFile::unpack_into(std::span<char> bytes) {
  stream_.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream_.avail_out = static_cast<uInt>(bytes.size());
  while (stream_.avail_out > 0 && has_input()) unpack_some();
  if (stream_.avail_out > 0 && is_in_member_) {
    reject("is a truncated gzip file; copy or download it again");
  }
  return bytes.size() - stream_.avail_out;
}

std::size_t UnpackedFile::read_raw(void* bytes, std::size_t count) {
  const std::size_t read = std::fread(bytes, 1, count, file_.get());
  if (std::ferror(file_.get()) != 0) reject("cannot be read: " + last_system_error());
  bytes_read_ += static_cast<std::int64_t>(read);
  return read;
}

bool UnpackedFile::has_input() {
  if (stream_.avail_in == 0) {
    stream_.next_in = input_.data();
    stream_.avail_in = static_cast<uInt>(read_raw(input_.data(), input_.size()));
  }
  return stream_.avail_in > 0;
}

void UnpackedFile::unpack_some() {
  if (!is_in_member_) {
    // Tapes and some archivers pad a file with zeros.
    if (*stream_.next_in == 0) {
      ++stream_.next_in;
      --stream_.avail_in;
      return;
    }
    if (static_cast<char>(*stream_.next_in) != kGzipMark.front()) {
      reject("goes on after its gzipped part with bytes that are not; gzip each part, or none");
    }
    inflateReset(&stream_);
  }
  const int status = inflate(&stream_, Z_NO_FLUSH);
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_OK && status != Z_STREAM_END) {
    reject("is a corrupt gzip file; copy or download it again");
  }
  is_in_member_ = status == Z_OK;
}

void UnpackedFile::reject(std::string_view problem) const {
  throw InputError(fmt::format("{} {}", name_, problem));
}

}  // namespace fairwarp
