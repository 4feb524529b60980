#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/text/lines/text_file.hpp"

namespace fairwarp {

/// The lines of a TextFile. Whatever cannot be read as text throws InputError.
class LineReader {
 public:
  static constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20;
  /// So many bytes after a line are safe to read, which lets fields.hpp load whole words.
  static constexpr std::size_t kPaddingBytes = 64;

  explicit LineReader(const std::filesystem::path& path,
                      std::size_t max_line_bytes = kMaxLineBytes);

  /// The next line without its end, valid until the next call. A shell's prompts are passed over.
  std::optional<std::string_view> next();
  /// Likewise, but with the prompts.
  std::optional<std::string_view> next_line();
  /// Passes over what stands above the first record, as below_titles() does. Call it before next().
  void pass_titles();

  /// The next stretch of text, whatever its lines, valid until the next call. Empty at the end,
  /// which is before any prompts that the file ends with.
  std::string_view next_piece();
  /// The next lines, without taking them: as many as are in memory, of which the last may be cut.
  std::string_view peek();

  const std::string& name() const { return file_.name(); }
  /// The number of the last line returned, from 1.
  std::uint64_t line_number() const { return line_number_; }
  /// Whether the file stops in that line, with no line end.
  bool stops_in_line() const { return stops_in_line_; }

  /// Throws InputError for the last line returned, or one so many before it.
  [[noreturn]] void reject_line(std::string_view problem, std::uint64_t lines_back = 0);
  [[noreturn]] void reject_file(std::string_view problem) const { file_.reject(problem); }

 private:
  bool refill();

  TextFile file_;
  std::size_t max_line_bytes_;
  std::vector<char> buffer_;
  std::string_view unread_;
  std::uint64_t line_number_ = 0;
  bool stops_in_line_ = false;
};

/// A piece of a file as a message shows it: in quotes, short, and without control characters.
std::string excerpt(std::string_view text);

}  // namespace fairwarp
