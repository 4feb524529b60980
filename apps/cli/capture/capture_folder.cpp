#include "apps/cli/capture/capture_folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "apps/cli/output/json.hpp"
#include "host/files/whole_file.hpp"

namespace fairwarp {
namespace {

constexpr int kCaptureFormatVersion = 1;
constexpr const char* kDescriptionFile = "capture.json";

std::string description_of(const Capture& capture) {
  const auto seconds = [](absl::Time time) {
    return static_cast<double>(absl::ToUnixMillis(time)) / 1000;
  };
  Json json{{"format_version", kCaptureFormatVersion}, {"slurm", capture.slurm},
            {"timezone", capture.time_zone},           {"user", capture.user},
            {"anonymized", capture.is_anonymized},     {"capture_begin", seconds(capture.begin)},
            {"capture_end", seconds(capture.end)}};
  if (capture.last_priority_calculation) {
    json["last_priority_calculation"] = epoch_seconds(*capture.last_priority_calculation);
  }
  for (const CapturedFile& file : capture.files) {
    if (!file.command.empty()) json["commands"][file.name] = file.command;
  }
  return json_text(json);
}

}  // namespace

CaptureFolder::CaptureFolder(const std::filesystem::path& path) : folder_(path, "capture") {
  for (const char* name : {"slurm.conf", kDescriptionFile}) folder_.check(name);
}

void CaptureFolder::save(const Capture& capture) {
  for (const CapturedFile& file : capture.files) folder_.create(file.name) << file.text;
  folder_.create(kDescriptionFile) << description_of(capture);
  folder_.commit();
}

TemporaryCapture::TemporaryCapture(const Capture& capture) {
  std::string pattern = std::filesystem::temp_directory_path() / "fairwarp-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot make " + pattern);
  }
  path_ = pattern;
  unfinished_.add(path_);
  const auto write = [this](const std::filesystem::path& path, const std::string& text) {
    const std::filesystem::path temporary = path.string() + ".partial";
    unfinished_.add(path);
    unfinished_.add(temporary);
    WholeFile file(path, temporary, WholeFile::Mode::kPrivate);
    file.stream() << text;
    file.commit(WholeFile::Flush::kToSystem);
  };
  write(path_ / kDescriptionFile, description_of(capture));
  for (const CapturedFile& file : capture.files) write(path_ / file.name, file.text);
}

}  // namespace fairwarp
