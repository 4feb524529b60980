#include "host/text/lines/line_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <system_error>
#include <tuple>
#include <utility>

#include "host/text/input_error.hpp"
#include "host/text/lines/pasted_lines.hpp"
#include "host/text/lines/unpacked_file.hpp"
#include "host/text/lines/utf16_decoder.hpp"

namespace fairwarp {
namespace {

/// Large enough that reads are few, and small enough to stay in L2.
constexpr unsigned kChunkBytes = 1U << 17;
/// How far past a bad line to look for damage to the gzip stream: 256 MiB.
constexpr int kChunksToCheck = 2048;

constexpr std::uint64_t kMostLines = 250'000'000;
constexpr std::int64_t kMostGibibytes = 256;
/// Logs shrink to a tenth or a twentieth, and one row repeated without end to a few thousandths.
constexpr std::int64_t kMostUnpackRatio = 150;
constexpr std::int64_t kBytesOfAnyRatio = std::int64_t{32} << 20;

/// next_piece() keeps so much back, until it knows whether the file ends in prompts.
constexpr std::size_t kLastBytes = 4096;

/// What nobody can see in a file, and what it stands for. Joined files have marks in the middle.
constexpr auto kUnseenCharacters = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"\uFEFF", ""}, {"\u200B", ""}, {"\u00A0", " "}, {"\u202F", " "}});
constexpr std::size_t kLongestUnseen = 3;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view problem;
};

/// Files that are often given in place of text. They are only ever named, never decoded.
constexpr auto kNotText = std::to_array<Signature>({
    {0, "\xD0\xCF\x11\xE0", "is a spreadsheet or a Word file; save it as text"},
    {0, "{\\rtf", "is rich text; save it as plain text"},
    {257, {"ustar\0", 6}, "is a tar archive; unpack it and name the file inside"},
    {257, {"ustar  \0", 8}, "is a tar archive; unpack it and name the file inside"},
    {0, "PK\x03\x04", "is a zip archive or a spreadsheet; unpack it, or save it as text"},
    {0, "\x1F\x8B", "is gzipped twice; unpack it once with gunzip"},
    {4, "1AY&SY", "is packed with bzip2; unpack it first, as only gzip is read"},
    {0, "\xFD\x37zXZ", "is packed with xz; unpack it first, as only gzip is read"},
    {0, "\x28\xB5\x2F\xFD", "is packed with zstd; unpack it first, as only gzip is read"},
});

std::optional<std::string_view> why_not_text(std::string_view start) {
  if (start.empty()) return "is empty";
  for (const auto& [offset, bytes, problem] : kNotText) {
    if (offset < start.size() && start.substr(offset).starts_with(bytes)) return problem;
  }
  return std::nullopt;
}

bool has_only_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

/// In place. Returns the new end.
const char* replace_unseen(char* begin, const char* end) {
  const auto may_be_there = [&](const auto& unseen) {
    return std::string_view(begin, end).find(unseen.first) != std::string_view::npos;
  };
  if (std::ranges::none_of(kUnseenCharacters, may_be_there)) return end;
  char* kept = begin;
  for (std::string_view rest(begin, end); !rest.empty();) {
    std::string_view from = rest.substr(0, 1);
    std::string_view to = from;
    if (!has_only_ascii(from)) {
      for (const auto& unseen : kUnseenCharacters) {
        if (rest.starts_with(unseen.first)) std::tie(from, to) = unseen;
      }
    }
    if (!to.empty()) *kept++ = to.front();
    rest.remove_prefix(from.size());
  }
  return kept;
}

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

void LineReader::Close::operator()(UnpackedFile* file) const {
  std::default_delete<UnpackedFile>()(file);
}

void LineReader::Close::operator()(Utf16Decoder* decoder) const {
  std::default_delete<Utf16Decoder>()(decoder);
}

LineReader::LineReader(const std::filesystem::path& path, std::size_t max_line_bytes)
    : name_(path.string()), max_line_bytes_(max_line_bytes) {
  std::error_code left_to_open;
  if (is_directory(path, left_to_open)) reject_file("is a folder; name a file in it");
  file_.reset(std::make_unique<UnpackedFile>(path).release());
}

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
    // A refill may shorten the last character.
    const std::size_t searched = unread_.size() - std::min(unread_.size(), kLongestUnseen);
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
  if (at_start_) refill();
  return unread_;
}

void LineReader::reject_line(std::string_view problem, std::uint64_t lines_back) {
  const InputError error(FileLine{name_, line_number_ - lines_back}, problem);
  // A damaged gzip stream gives garbage long before its checksum fails. Report the cause.
  if (file_->is_packed()) {
    buffer_.resize(kChunkBytes);
    for (int chunk = 0; chunk < kChunksToCheck; ++chunk) {
      if (read_into(buffer_.data()) == 0) break;
    }
  }
  throw InputError(error);
}

void LineReader::reject_file(std::string_view problem) const {
  throw InputError(fmt::format("{} {}", name_, problem), FileLine{name_});
}

std::size_t LineReader::read_into(char* bytes) {
  const std::size_t count = file_->read({bytes, kChunkBytes});
  check_size();
  return count;
}

void LineReader::check_size() const {
  const std::int64_t unpacked = file_->bytes_unpacked();
  if (unpacked <= kBytesOfAnyRatio) return;
  if (unpacked > kMostGibibytes << 30) {
    reject_file(fmt::format("is over the limit of {} GiB", kMostGibibytes));
  }
  if (unpacked / file_->bytes_read() >= kMostUnpackRatio) {
    reject_file(
        fmt::format("unpacks to over the limit of {} times its size; if it is the right file, "
                    "unpack it with gunzip",
                    kMostUnpackRatio));
  }
}

/// Puts the next chunk in the buffer, after the bytes that are kept.
std::string_view LineReader::read_text(std::size_t kept) {
  buffer_.resize(std::max(buffer_.size(), kept + kChunkBytes + kPaddingBytes));
  const std::string_view bytes(buffer_.data() + kept, read_into(buffer_.data() + kept));
  if (at_start_ && (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))) {
    utf16_.reset(std::make_unique<Utf16Decoder>().release());
  }
  if (!utf16_) return bytes;
  constexpr std::size_t kRoom = Utf16Decoder::kGrowth * kChunkBytes;
  buffer_.resize(std::max(buffer_.size(), kept + kRoom + kPaddingBytes));
  const auto count = utf16_->decode(buffer_.data() + kept, bytes.size(), kRoom);
  if (!count) reject_file("is UTF-16 text that is damaged or cut off; save it again, as UTF-8");
  return {buffer_.data() + kept, *count};
}

bool LineReader::refill() {
  const std::size_t kept = unread_.size();
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  const std::string_view chunk = read_text(kept);
  char* const fresh = buffer_.data() + kept;

  if (const auto problem = at_start_ ? why_not_text(chunk) : std::nullopt) reject_file(*problem);
  if (chunk.find('\0') != std::string_view::npos) {
    reject_file(
        "holds zero bytes, so it is binary, damaged, or UTF-16 with no byte-order mark; give plain "
        "or gzipped text");
  }
  const bool is_plain = has_only_ascii(chunk);
  is_ascii_ = is_ascii_ && is_plain;
  const char* end = fresh + unify_line_ends(fresh, chunk.size());
  // The last chunk may have ended inside a character.
  if (!is_plain) end = replace_unseen(fresh - std::min(kept, kLongestUnseen - 1), end);
  unread_ = {buffer_.data(), end};
  at_start_ = false;
  return !chunk.empty();
}

/// Turns CRLF and CR into LF, in place, and returns the bytes left.
std::size_t LineReader::unify_line_ends(char* bytes, std::size_t count) {
  if (!after_cr_ && std::memchr(bytes, '\r', count) == nullptr) return count;
  std::size_t kept = 0;
  for (const char byte : std::string_view(bytes, count)) {
    if (byte != '\n' || !after_cr_) bytes[kept++] = byte == '\r' ? '\n' : byte;
    after_cr_ = byte == '\r';
  }
  return kept;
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
