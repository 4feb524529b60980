#include "host/text/lines/pasted_lines.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kLongestPrompt = 200;
constexpr int kMostTitleLines = 8;

bool has_any_of(std::string_view text, std::string_view letters) {
  return text.find_first_of(letters) != std::string_view::npos;
}

/// A prompt may stand between any two records, so every line is tested. This rules out nearly all
/// of them by their first few bytes.
bool may_begin_prompt(std::string_view line) {
  if (line.empty() || absl::ascii_isdigit(static_cast<unsigned char>(line.front()))) return false;
  const auto* const stop = std::ranges::find_if_not(line, [](unsigned char letter) {
    return absl::ascii_isalnum(letter) || letter == '_' || letter == '-' || letter == '.';
  });
  if (stop == line.end()) return false;
  if (*stop == '@' || *stop == ':' || *stop == '$') return true;
  return stop == line.begin() ? *stop == '[' || *stop == '(' || *stop == '%'
                              : line.starts_with("PS ");
}

bool is_windows_folder(std::string_view lead) {
  return lead.find(":\\") == (lead.starts_with("PS ") ? 4 : 1);
}

/// Whether a shell would write `lead` before `sign`, as it writes `[ann@login1 ~]` before `$`.
bool leads_to_sign(std::string_view lead, char sign) {
  // Mail quotes lines with `>`, and `#` starts a comment.
  if (lead.empty()) return sign == '$' || sign == '%';
  if (lead.starts_with('[')) {
    return trimmed(lead).ends_with(']') && (sign == '$' || has_any_of(lead, "@"));
  }
  const std::string_view host = lead.substr(0, lead.find(' '));
  const std::string_view rest = trimmed(lead.substr(host.size()));
  if (sign == '$' && rest.empty()) return true;
  if (has_any_of(rest, " ")) return false;
  if (host.find(":~") != host.npos || host.find(":/") != host.npos) return true;
  if (sign == '$') return has_any_of(host, "@:");
  return has_any_of(host, "@") &&
         (has_any_of(rest.substr(0, 1), "~/") || (sign == '%' && lead.ends_with(' ')));
}

}  // namespace

std::optional<std::string_view> command_at_prompt(std::string_view line) {
  if (!may_begin_prompt(line)) return std::nullopt;
  // The name of a virtual environment, such as `(base) `, may stand before the prompt.
  if (const std::size_t close = line.find(") "); line.starts_with('(') && close != line.npos) {
    line.remove_prefix(close + 2);
  }
  const std::size_t sign = line.substr(0, kLongestPrompt).find_first_of("$#%>|;,=\"\t");
  if (sign == line.npos || !has_any_of(line.substr(sign, 1), "$#%>")) return std::nullopt;
  const std::string_view lead = line.substr(0, sign);
  const std::string_view command = line.substr(sign + 1);
  const bool is_prompt = (line[sign] == '>' && is_windows_folder(lead)) ||
                         (trimmed(command.substr(0, 1)).empty() && leads_to_sign(lead, line[sign]));
  return is_prompt ? std::optional(trimmed(command)) : std::nullopt;
}

std::string_view below_titles(std::string_view text) {
  for (int titles = 0; titles < kMostTitleLines;) {
    const std::size_t end = text.find('\n');
    if (end == std::string_view::npos) break;
    const std::string_view line = text.substr(0, end);
    if (!trimmed(line).empty() && !is_pasted_line(line)) {
      if (has_any_of(line, "|=\"[{")) break;
      ++titles;
    }
    text.remove_prefix(end + 1);
  }
  return text;
}

std::string_view above_prompts(std::string_view text) {
  for (std::size_t end = text.rfind('\n'); end != text.npos; end = text.rfind('\n')) {
    const std::string_view line = text.substr(end + 1);
    if (!trimmed(line).empty() && !is_pasted_line(line)) break;
    text = text.substr(0, end);
  }
  return text;
}

}  // namespace fairwarp
