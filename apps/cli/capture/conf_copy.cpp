#include "apps/cli/capture/conf_copy.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "apps/cli/capture/slurm_text.hpp"
#include "host/formats/slurm/machine/conf_file.hpp"
#include "host/formats/slurm/machine/topology_yaml.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// The endings of the keys that hold secrets. JobCompLoc may be a URL with a password in it.
constexpr auto kSecretKeys = std::to_array<std::string_view>(
    {"pass", "password", "secret", "token", "jobcomploc", "jobcompparams", "storageparameters"});

bool is_secret_key(std::string_view key) {
  const std::string word = lower_case(trimmed(key));
  return std::ranges::any_of(kSecretKeys, [&](auto ending) { return word.ends_with(ending); });
}

/// A setting is secret by its key, or by a key inside its value: `Parameters=user=a,password=b`.
bool is_secret_setting(std::string_view setting) {
  std::vector<std::string_view> before_equals = split_at(setting, '=');
  before_equals.pop_back();
  return std::ranges::any_of(before_equals, is_secret_key);
}

}  // namespace

std::string copy_conf_file(const std::filesystem::path& path, const Notify& notify) {
  if (path.extension() == ".yaml") return copy_topology_yaml(path);
  std::string text;
  for (const ConfLine& line : read_conf_file(path, notify)) {
    if (line.origin.file.ends_with("slurmdbd.conf")) line.reject("it is never copied");
    std::string kept;
    for (const auto& [key, value] : line.pairs) {
      if (!is_secret_key(key) && !is_secret_setting(value)) append_conf_pair(kept, key, value);
    }
    if (!kept.empty()) text += kept + '\n';
  }
  return text;
}

std::string copy_shown_config(std::string_view config) {
  std::string text;
  for (const std::string_view line : lines_of(config)) {
    if (!is_secret_setting(line)) text.append(line).push_back('\n');
  }
  return text;
}

void append_conf_pair(std::string& line, std::string_view key, std::string_view value) {
  const bool needs_quotes = value.empty() || value.find_first_of(" \t") != std::string::npos;
  line += fmt::format("{0}{1}={2}{3}{2}", line.empty() ? "" : " ", key, needs_quotes ? "\"" : "",
                      absl::StrReplaceAll(std::string(value), {{"#", "\\#"}}));
}

}  // namespace fairwarp
