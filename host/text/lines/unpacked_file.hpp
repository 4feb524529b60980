#pragma once

#include <zlib.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fairwarp {

/// The bytes of a file or pipe, unpacked if it is gzipped. gzread() will not do: it drops in
/// silence whatever follows the last gzip member, such as rows that were appended as text.
class UnpackedFile {
 public:
  explicit UnpackedFile(const std::filesystem::path& path);
  UnpackedFile(const UnpackedFile&) = delete;
  UnpackedFile& operator=(const UnpackedFile&) = delete;
  ~UnpackedFile();

  /// Fills `bytes`, unless the file ends. Returns how many it read, or throws InputError.
  std::size_t read(std::span<char> bytes);

  bool is_packed() const { return is_packed_; }
  /// So far.
  std::int64_t bytes_read() const { return bytes_read_; }
  std::int64_t bytes_unpacked() const { return bytes_unpacked_; }

 private:
  std::size_t copy_into(std::span<char> bytes);
  std::size_t unpack_into(std::span<char> bytes);
  std::size_t read_raw(void* bytes, std::size_t count);
  bool has_input();
  void unpack_some();
  [[noreturn]] void reject(std::string_view problem) const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::vector<Bytef> input_;
  z_stream stream_{};
  std::int64_t bytes_read_ = 0;
  std::int64_t bytes_unpacked_ = 0;
  bool is_packed_ = false;
  bool is_in_member_ = false;
};

}  // namespace fairwarp
