#pragma once

// The list, kept in a folder, of the files that fairwarp wrote there.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "host/files/whole_file.hpp"

namespace fairwarp {

struct WrittenFile {
  std::string name;
  /// The kind of result that it is part of.
  std::string kind;
  Checksum checksum;
};

/// Nothing if there is no such list. Throws InputError if it is damaged or of a later version.
std::vector<WrittenFile> read_written_files(const std::filesystem::path& list);
std::string written_files_text(std::span<const WrittenFile> files);

}  // namespace fairwarp
