#pragma once

#include <cstdint>
#include <filesystem>
#include <ostream>
#include <streambuf>
#include <string_view>
#include <vector>

namespace fairwarp {

/// The size and CRC-32 of some bytes, by which a file is known to be unchanged.
struct Checksum {
  std::uint64_t bytes = 0;
  std::uint32_t crc32 = 0;

  void add(std::string_view more);
  bool operator==(const Checksum&) const = default;
};

/// A file that appears whole or not at all. It is written under a temporary name, which the
/// destructor removes. Any step that fails throws std::system_error, with a message that names the
/// destination. That includes a write to the stream, so no work goes on for a disk that is full.
class WholeFile : private std::streambuf {
 public:
  /// The modes that a file may have, before the umask.
  enum class Mode : std::uint16_t { kShared = 0666, kPrivate = 0600 };
  /// Only a file that is flushed to the disk is sure to outlast a power cut.
  enum class Flush : std::uint8_t { kToSystem, kToDisk };

  /// `temporary` is a name that is not taken, in the folder of `destination`.
  WholeFile(std::filesystem::path destination, std::filesystem::path temporary, Mode mode);
  WholeFile(const WholeFile&) = delete;
  WholeFile& operator=(const WholeFile&) = delete;
  ~WholeFile() override;

  const std::filesystem::path& destination() const { return destination_; }
  const std::filesystem::path& temporary() const { return temporary_; }
  std::ostream& stream() { return stream_; }

  /// Closes the file, and puts it in the place of whatever is at the destination.
  void commit(Flush flush);
  /// Only closes it, for a caller that renames several files together.
  Checksum close(Flush flush);

 private:
  int_type overflow(int_type letter) override;
  void write_buffer();
  void require(bool has_succeeded) const;

  std::filesystem::path destination_;
  std::filesystem::path temporary_;
  std::vector<char> buffer_;
  Checksum checksum_;
  std::ostream stream_{this};
  int descriptor_;
};

}  // namespace fairwarp
