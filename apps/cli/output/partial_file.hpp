#pragma once

#include <cstdint>
#include <filesystem>
#include <ostream>
#include <streambuf>
#include <vector>

namespace fairwarp {

/// Tells a file's contents from any that a person would put in their place.
struct Checksum {
  std::uint64_t bytes = 0;
  std::uint32_t crc32 = 0;

  bool operator==(const Checksum&) const = default;
};

Checksum checksum_of(const std::filesystem::path& file);

/// A new file under a temporary name. The first write that fails throws std::system_error, so no
/// work goes on for a disk that is full.
class PartialFile : private std::streambuf {
 public:
  /// Messages name `destination`. Throws InputError if the file cannot be made.
  PartialFile(std::filesystem::path path, std::filesystem::path destination);
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile() override;

  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& destination() const { return destination_; }
  std::ostream& stream() { return stream_; }

  Checksum close(bool waits_for_disk);

 private:
  int_type overflow(int_type letter) override;
  void drain();
  void require(bool has_succeeded) const;

  std::filesystem::path path_;
  std::filesystem::path destination_;
  std::vector<char> buffer_;
  int descriptor_;
  Checksum checksum_;
  std::ostream stream_{this};
};

}  // namespace fairwarp
