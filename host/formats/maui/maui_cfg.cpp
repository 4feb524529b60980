#include "host/formats/maui/maui_cfg.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/formats/maui/values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/words.hpp"

namespace fairwarp::maui {
namespace {

/// Takes `NAME` or `NAME[index]` off the front.
Parameter take_parameter_name(std::string_view& line) {
  const auto is_in_name = [](unsigned char letter) { return absl::ascii_isalnum(letter); };
  const std::size_t length = std::ranges::find_if_not(line, is_in_name) - line.begin();
  Parameter parameter{.name = upper_case(line.substr(0, length))};
  std::string_view rest = line.substr(length);
  // showconfig writes values such as [NONE].
  const bool is_value = !rest.starts_with('[') && rest.find(']') + 1 == rest.size();
  const bool has_index = trimmed(rest).starts_with('[') && !is_value;
  const bool key_ends = rest.empty() || has_index || rest.find_first_of(" \t=") == 0;
  if (length == 0 || !key_ends) {
    throw InputError(
        fmt::format("{}: expected NAME value, or NAME[index] KEY=value", excerpt(line)));
  }
  if (has_index) {
    rest = trimmed(rest);
    const std::size_t close = rest.find(']');
    if (close == std::string_view::npos) {
      throw InputError(fmt::format("{}: expected a ] after the index", excerpt(line)));
    }
    parameter.index = trimmed(rest.substr(1, close - 1));
    rest.remove_prefix(close + 1);
  }
  line = trimmed(rest);
  if (line.starts_with('=')) line = trimmed(line.substr(1));
  return parameter;
}

/// Joins `KEY = 1, 2` into one word.
std::string without_inner_blanks(std::string_view keys) {
  std::string text;
  for (const std::string_view word : split_words(keys)) {
    const bool goes_on = text.empty() || text.ends_with('=') || text.ends_with(',') ||
                         word.starts_with('=') || word.starts_with(',');
    text.append(goes_on ? "" : " ").append(word);
  }
  return text;
}

}  // namespace

std::string Parameter::full_name() const {
  return fmt::format("{}{}{}{}", name, index.empty() ? "" : "[" + index + "]",
                     key.empty() ? "" : ".", key);
}

void read_config_line(std::string_view line, const FileLine& origin, ConfigFile& config) {
  line = trimmed(line.substr(0, line.find('#')));
  if (line.empty()) return;
  Parameter parameter = take_parameter_name(line);
  parameter.origin = origin;
  if (!parameter.name.ends_with("CFG")) {
    parameter.value = line;
    return config.parameters.push_back(std::move(parameter));
  }
  const std::string keys = without_inner_blanks(line);
  for (const std::string_view word : split_words(keys)) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string_view::npos) {
      throw InputError(fmt::format("{} has {}: expected KEY=value", parameter.name, excerpt(word)));
    }
    parameter.key = upper_case(word.substr(0, equals));
    parameter.value = unquoted(word.substr(equals + 1));
    config.parameters.push_back(parameter);
  }
}

ConfigFile read_config(LineReader lines) {
  ConfigFile config;
  std::string text;
  while (const auto line = lines.next()) {
    text += trimmed(line->substr(0, line->find('#')));
    if (text.ends_with('\\')) {
      text.back() = ' ';
      continue;
    }
    try {
      read_config_line(text, {lines.name(), lines.line_number()}, config);
    } catch (const InputError& error) {
      lines.reject_line(error.what());
    }
    text.clear();
    if (lines.line_number() > kMaxSettingsLines) {
      lines.reject_file(fmt::format("is over the limit of {} lines", kMaxSettingsLines));
    }
  }
  if (!text.empty()) lines.reject_line("the file ends after a \\ that continues the line");
  return config;
}

bool is_config(std::string_view start) {
  constexpr auto kMarks = std::to_array<std::string_view>(
      {"serverhost", "admin1", "rmcfg[", "rmpollinterval", "queuetimeweight", "fspolicy",
       "backfillpolicy", "reservationpolicy", "usercfg[", "groupcfg[", "classcfg[", "qoscfg["});
  const std::string text = lower_case(start);
  return std::ranges::any_of(read_list(text, '\n'), [&](std::string_view line) {
    return std::ranges::any_of(kMarks, [&](auto mark) { return line.starts_with(mark); });
  });
}

}  // namespace fairwarp::maui
