#include "tests/fuzz/input.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "host/text/input_error.hpp"

namespace fairwarp::fuzz {
namespace {

constexpr std::string_view kPartBegins = "==> ";
constexpr std::string_view kPartNameEnds = " <==\n";
constexpr std::size_t kLongestPartName = 40;

bool is_part_name(std::string_view name) {
  return !name.empty() && name.size() <= kLongestPartName && name.front() != '.' &&
         std::ranges::all_of(name, [](unsigned char letter) {
           return absl::ascii_isalnum(letter) || letter == '.' || letter == '-' || letter == '_';
         });
}

/// `Include` and the name of a time zone are paths.
bool may_name_other_folder(const std::string& text) {
  const std::string lower = absl::AsciiStrToLower(text);
  return absl::StrContains(lower, "../") || absl::StrContains(lower, "/dev") ||
         (absl::StrContains(lower, "include") && absl::StrContains(lower, '/'));
}

}  // namespace

Input::Input(std::string_view bytes)
    : folder_(std::filesystem::temp_directory_path() /
              ("fairwarp-fuzz-" + std::to_string(getpid()))) {
  if (may_name_other_folder(std::string(bytes))) throw InputError("it may name another folder");
  std::string* part = nullptr;
  while (!bytes.empty()) {
    const std::string_view line = bytes.substr(0, std::min(bytes.find('\n'), bytes.size()) + 1);
    bytes.remove_prefix(line.size());
    if (line.starts_with(kPartBegins) && line.substr(kPartBegins.size()).ends_with(kPartNameEnds)) {
      const std::string_view name =
          line.substr(kPartBegins.size(), line.size() - kPartBegins.size() - kPartNameEnds.size());
      part = is_part_name(name) ? &parts_[std::string(name)] : nullptr;
    } else if (part != nullptr) {
      part->append(line);
    }
  }
  create_directories(folder_);
  for (const auto& [name, text] : parts_) {
    if (!name.starts_with("--")) std::ofstream(path(name), std::ios::binary) << text;
  }
}

Input::~Input() {
  std::error_code ignored;
  remove_all(folder_, ignored);
}

std::string Input::text(std::string_view name) const {
  return has(name) ? parts_.find(name)->second : "";
}

std::vector<std::string> Input::values(std::string_view flag) const {
  // No argument of a program holds a zero byte.
  return absl::StrSplit(text(flag), absl::ByAnyChar({"\n\0", 2}), absl::SkipEmpty());
}

std::string Input::value(std::string_view flag) const {
  const std::vector<std::string> all = values(flag);
  return all.empty() ? "" : all.back();
}

std::vector<std::filesystem::path> Input::files(std::string_view prefix) const {
  std::vector<std::filesystem::path> found;
  for (const auto& [name, text] : parts_) {
    if (name.starts_with(prefix)) found.push_back(path(name));
  }
  return found;
}

}  // namespace fairwarp::fuzz
