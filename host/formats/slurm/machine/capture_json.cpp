#include "host/formats/slurm/machine/capture_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/values/local_time.hpp"

namespace fairwarp {
namespace {

constexpr int kNewestCaptureFormat = 1;

nlohmann::json parse_capture_json(const std::filesystem::path& path) {
  LineReader reader(path);
  std::string text;
  while (const auto line = reader.next()) text.append(*line).push_back('\n');
  try {
    nlohmann::json capture = nlohmann::json::parse(text);
    if (capture.is_object()) return capture;
  } catch (const nlohmann::json::parse_error& error) {
    const std::string_view before = std::string_view(text).substr(0, error.byte - 1);
    const auto line = static_cast<std::uint64_t>(std::ranges::count(before, '\n') + 1);
    throw InputError(FileLine{reader.name(), line},
                     "this is not valid JSON; mend or remove the file");
  } catch (const nlohmann::json::out_of_range&) {
    reader.reject_file("has a number that is too large; mend or remove the file");
  }
  reader.reject_file("is not a JSON object; mend or remove the file");
}

std::string capture_text(const nlohmann::json& value) {
  if (!value.is_string()) throw InputError("expected text in quotes");
  return value.get<std::string>();
}

/// "slurm-wlm 22.05.8" is 22.05.8.
std::string capture_version(const nlohmann::json& value) {
  const std::string text = capture_text(value);
  return text.substr(text.find_last_of(' ') + 1);
}

std::string capture_zone(const nlohmann::json& value) {
  std::string zone = capture_text(value);
  const LocalTime must_exist(zone);
  return zone;
}

Instant capture_instant(const nlohmann::json& value, const std::string& zone) {
  const std::string text = value.is_number()
                               ? fmt::format("{:.0f}", std::floor(value.get<double>()))
                               : capture_text(value);
  if (const auto instant = LocalTime(zone).parse(text)) return *instant;
  throw InputError("expected epoch seconds");
}

/// The command that saved the history names its period, as in `-S uts1772409600`.
std::optional<Instant> history_begin_in(const nlohmann::json& commands) {
  constexpr std::string_view kMark = " -S uts";
  const auto command = commands.find("sacct.psv");
  if (command == commands.end()) return std::nullopt;
  const std::string text = capture_text(*command);
  const std::size_t at = text.find(kMark);
  if (at == std::string::npos) return std::nullopt;
  const std::string_view rest = std::string_view(text).substr(at + kMark.size());
  return LocalTime("UTC").parse(rest.substr(0, rest.find(' ')));
}

void check_capture_format(const nlohmann::json& value) {
  if (!value.is_number_integer() || value < 1) throw InputError("expected a whole number from 1");
  if (value > kNewestCaptureFormat) {
    throw InputError(
        fmt::format("this fairwarp reads only format {}; use a newer one, or capture "
                    "the site again",
                    kNewestCaptureFormat));
  }
}

}  // namespace

void read_capture_json(const std::filesystem::path& path, Site& site) {
  const nlohmann::json capture = parse_capture_json(path);
  const auto with = [&](const char* key, auto take) {
    const auto value = capture.find(key);
    if (value == capture.end() || value->is_null()) return;
    try {
      take(*value);
    } catch (const InputError& error) {
      const std::string shown = value->is_primitive() ? excerpt(value->dump()) : value->type_name();
      throw InputError(FileLine{path.string()},
                       fmt::format("{} is {}: {}", key, shown, error.what()));
    }
  };
  with("format_version", check_capture_format);
  with("slurm", [&](const auto& value) { site.version = capture_version(value); });
  with("timezone", [&](const auto& value) { site.time_zone = capture_zone(value); });
  with("user", [&](const auto& value) { site.captured_by = capture_text(value); });
  with("capture_begin",
       [&](const auto& value) { site.captured_at = capture_instant(value, site.time_zone); });
  with("commands", [&](const auto& value) { site.history_begin = history_begin_in(value); });
  with("last_priority_calculation", [&](const auto& value) {
    site.last_priority_pass = capture_instant(value, site.time_zone);
  });
}

}  // namespace fairwarp
