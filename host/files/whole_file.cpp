#include "host/files/whole_file.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

namespace fairwarp {

void Checksum::add(std::string_view more) {
  if (more.empty()) return;  // zlib takes a null pointer as a call to start again.
  bytes += more.size();
  crc32 = static_cast<std::uint32_t>(
      crc32_z(crc32, reinterpret_cast<const Bytef*>(more.data()), more.size()));
}

WholeFile::WholeFile(std::filesystem::path destination, std::filesystem::path temporary, Mode mode)
    : destination_(std::move(destination)),
      temporary_(std::move(temporary)),
      buffer_(std::size_t{1} << 16),
      descriptor_(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                       static_cast<mode_t>(mode))) {
  require(descriptor_ >= 0);
  setp(buffer_.data(), buffer_.data() + buffer_.size());
  stream_.exceptions(std::ios::badbit);
}

WholeFile::~WholeFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  unlink(temporary_.c_str());
}

void WholeFile::commit(Flush flush) {
  close(flush);
  require(std::rename(temporary_.c_str(), destination_.c_str()) == 0);
  if (flush != Flush::kToDisk) return;
  // The new name outlasts a power cut only once its folder is flushed. Some file systems refuse
  // that, which is no failure, since the old file and the new are both whole.
  const std::filesystem::path folder = std::filesystem::path(destination_).replace_filename(".");
  if (const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
    fsync(descriptor);
    ::close(descriptor);
  }
}

Checksum WholeFile::close(Flush flush) {
  write_buffer();
  if (flush == Flush::kToDisk) require(fsync(descriptor_) == 0);
  // A network file system may report a full disk only now.
  require(::close(std::exchange(descriptor_, -1)) == 0);
  return checksum_;
}

WholeFile::int_type WholeFile::overflow(int_type letter) {
  write_buffer();
  if (letter == traits_type::eof()) return traits_type::not_eof(letter);
  return sputc(traits_type::to_char_type(letter));
}

void WholeFile::write_buffer() {
  std::string_view rest(pbase(), pptr());
  checksum_.add(rest);
  while (!rest.empty()) {
    const ssize_t written = write(descriptor_, rest.data(), rest.size());
    require(written >= 0 || errno == EINTR);
    if (written > 0) rest.remove_prefix(written);
  }
  setp(pbase(), epptr());
}

void WholeFile::require(bool has_succeeded) const {
  if (has_succeeded) return;
  const std::error_code cause(errno, std::generic_category());
  throw std::system_error(cause, "cannot write " + destination_.string());
}

}  // namespace fairwarp
