#include "host/text/lines/line_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "host/text/input_error.hpp"
#include "host/text/lines/pasted_lines.hpp"

namespace fairwarp {
namespace {

constexpr std::uint64_t kMostLines = 250'000'000;

/// next_piece() keeps so much back, until it knows whether the file ends in prompts.
constexpr std::size_t kLastBytes = 4096;

/// The bytes of the letter outside ASCII that the text begins with, or 0. Controls and the marks
/// that turn text around are no letters.
std::size_t letter_bytes(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto count = static_cast<std::size_t>(std::countl_one(lead));
  if (lead < 0xC3 || lead == 0xE2 || count > 4 || count > text.size()) return 0;
  const auto goes_on = [](unsigned char byte) { return std::countl_one(byte) == 1; };
  return std::ranges::all_of(text.substr(1, count - 1), goes_on) ? count : 0;
}

}  // namespace

LineReader::LineReader(const std::filesystem::path& path, std::size_t max_line_bytes)
    : file_(path), max_line_bytes_(max_line_bytes) {}

std::optional<std::string_view> LineReader::next() {
  std::optional<std::string_view> line = next_line();
  for (; line && is_pasted_line(*line); line = next_line()) stops_in_line_ = false;
  return line;
}

void LineReader::pass_titles() {
  const std::string_view start = peek();
  unread_ = below_titles(start);
  line_number_ += std::ranges::count(start.substr(0, start.size() - unread_.size()), '\n');
}

std::optional<std::string_view> LineReader::next_line() {
  std::size_t length = unread_.find('\n');
  while (length == std::string_view::npos && unread_.size() <= max_line_bytes_) {
    const std::size_t searched = unread_.size();
    if (!refill()) break;
    length = unread_.find('\n', searched);
  }
  if (unread_.empty()) return std::nullopt;

  if (++line_number_ > kMostLines)
    reject_file(fmt::format("is over the limit of {} lines", kMostLines));
  stops_in_line_ = length == std::string_view::npos;
  const std::string_view line = unread_.substr(0, length);
  unread_.remove_prefix(line.size() + (stops_in_line_ ? 0 : 1));
  if (line.size() > max_line_bytes_) {
    reject_line(
        fmt::format("the line {} is longer than the limit of {} bytes; is this the right "
                    "file?",
                    excerpt(line), max_line_bytes_));
  }
  return line;
}

std::string_view LineReader::next_piece() {
  while (unread_.size() <= kLastBytes) {
    if (!refill()) return above_prompts(std::exchange(unread_, {}));
  }
  const std::string_view piece = unread_.substr(0, unread_.size() - kLastBytes);
  unread_.remove_prefix(piece.size());
  return piece;
}

std::string_view LineReader::peek() {
  if (buffer_.empty()) refill();
  return unread_;
}

void LineReader::reject_line(std::string_view problem, std::uint64_t lines_back) {
  file_.check_gzip();
  throw InputError(FileLine{name(), line_number_ - lines_back}, problem);
}

/// Puts the next piece of the file after what is still unread. Returns false at the end.
bool LineReader::refill() {
  const std::size_t kept = unread_.size();
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  buffer_.resize(std::max(buffer_.size(), kept + TextFile::kMostPieceBytes + kPaddingBytes));
  const std::optional<std::size_t> added = file_.read(buffer_.data() + kept);
  unread_ = {buffer_.data(), kept + added.value_or(0)};
  return added.has_value();
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kShownBytes = 40;
  std::string shown;
  while (!text.empty() && shown.size() < kShownBytes) {
    const char byte = text.front() == '\t' ? ' ' : text.front();
    const std::size_t bytes = letter_bytes(text);
    shown += text.substr(0, bytes);
    if (bytes == 0) shown += byte < ' ' || byte > '~' ? '?' : byte;
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
  return fmt::format("'{}{}'", shown, text.empty() ? "" : "...");
}

}  // namespace fairwarp
