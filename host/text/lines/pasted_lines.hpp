#pragma once

// Lines that come along when text is copied from a terminal or a document.

#include <optional>
#include <string_view>

namespace fairwarp {

/// What follows, if the line begins with `$`, `[ann@login1 ~]$`, `root@head:/etc#`, `ann@mac ~ %`,
/// `PS C:\>` or the like.
std::optional<std::string_view> command_at_prompt(std::string_view line);

/// A prompt, or the fence round a block of Markdown.
inline bool is_pasted_line(std::string_view line) {
  return line.starts_with("```") || command_at_prompt(line).has_value();
}

/// The text without the blank lines, prompts and few lines of prose that it begins with. It is for
/// formats that have a bracket or a quote in their first record.
std::string_view below_titles(std::string_view text);

/// The text without the blank lines and prompts that it ends with.
std::string_view above_prompts(std::string_view text);

}  // namespace fairwarp
