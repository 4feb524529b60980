#include "apps/cli/output/topics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kHeadingWidth = 11;
constexpr std::size_t kTextWidth = 80 - kHeadingWidth;

std::string folded(std::string_view heading, std::string_view text) {
  std::string lines;
  while (!text.empty()) {
    std::size_t end = text.size() <= kTextWidth ? text.size() : text.rfind(' ', kTextWidth);
    // A longer word, such as a path, stays whole if it fits a wide terminal.
    if (end == std::string_view::npos || end == 0)
      end = std::min({text.find(' ', 1), text.size(), kTerminalWidth - kHeadingWidth});
    lines +=
        fmt::format("{:<{}}{}\n", std::exchange(heading, ""), kHeadingWidth, text.substr(0, end));
    text.remove_prefix(end + (text.substr(end).starts_with(' ') ? 1 : 0));
  }
  return lines;
}

}  // namespace

void Topics::add(std::string topic, std::string text, Table::Cell value) {
  lines_.push_back({std::move(topic), std::move(text), std::move(value)});
}

void Topics::add_detail(std::string topic, std::string text, Table::Cell value) {
  lines_.push_back({std::move(topic), std::move(text), std::move(value), true});
}

std::string Topics::render(TableFormat format) const {
  if (format != TableFormat::kText) {
    Table table{{"topic", "value", "text"}};
    for (const Line& line : lines_)
      table.rows.push_back({lower_case(line.topic), line.value, line.text});
    return fairwarp::render(table, format);
  }
  std::string text;
  std::string_view last;
  for (const Line& line : lines_) {
    const bool is_repeated = std::exchange(last, line.topic) == line.topic;
    text += folded(is_repeated || line.is_detail ? "" : line.topic, printable(line.text));
  }
  return text;
}

}  // namespace fairwarp
