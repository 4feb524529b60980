#include "apps/cli/output/written_files.hpp"

#include <fmt/format.h>

#include <fstream>

#include "apps/cli/output/json.hpp"
#include "host/text/input_error.hpp"
#include "host/text/values/stored_version.hpp"

namespace fairwarp {
namespace {

constexpr int kWrittenFilesVersion = 1;

[[noreturn]] void reject_list(const std::filesystem::path& list) {
  throw InputError(
      fmt::format("{} cannot be read as fairwarp's list of its files; remove it, or name another "
                  "folder",
                  list.string()));
}

}  // namespace

std::vector<WrittenFile> read_written_files(const std::filesystem::path& list) {
  std::error_code absent;
  const std::filesystem::file_status found = symlink_status(list, absent);
  if (!exists(found)) return {};
  if (!is_regular_file(found)) reject_list(list);
  // A power cut can leave a new file empty.
  if (is_empty(list)) return {};
  try {
    const Json json = Json::parse(std::ifstream(list));
    check_stored_version(list.string(), json.at("format_version"), kWrittenFilesVersion);
    std::vector<WrittenFile> files;
    for (const Json& file : json.at("files")) {
      files.push_back({file.at("name"), file.at("kind"), {file.at("bytes"), file.at("crc32")}});
      if (files.back().name.find('/') != std::string::npos) reject_list(list);
    }
    return files;
  } catch (const Json::exception&) {
    reject_list(list);
  }
}

std::string written_files_text(std::span<const WrittenFile> files) {
  Json json{{"format_version", kWrittenFilesVersion}, {"files", Json::array()}};
  for (const auto& [name, kind, checksum] : files) {
    json["files"].push_back(
        {{"name", name}, {"kind", kind}, {"bytes", checksum.bytes}, {"crc32", checksum.crc32}});
  }
  return json_text(json);
}

}  // namespace fairwarp
