#pragma once

// A file that is known to be whole: 8 bytes of magic, a version in 4, the contents, and a CRC-32 of
// all that in 4. Numbers are little-endian.

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace fairwarp::library {

/// The file was read, but is not what a save wrote.
class BadFile : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The system could not read or write it.
class FileError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The latest version. Files of every version from 1 up to it are read.
inline constexpr std::uint32_t kStateVersion = 3;

struct Unsealed {
  std::uint32_t version;
  std::string contents;
};

/// Whatever happens meanwhile, `path` holds either its old contents or these. Only its owner can
/// read it. `version` is from 1 to kStateVersion.
void write_sealed(const std::string& path, std::uint32_t version, std::string_view contents);
Unsealed read_sealed(const std::string& path);

}  // namespace fairwarp::library
