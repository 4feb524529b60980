#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fairwarp {

class UnpackedFile;
class Utf16Decoder;

/// The lines of a text file or pipe, plain or gzipped. A line ends in LF, CRLF or CR. UTF-16 with
/// its byte-order mark becomes UTF-8, and other bytes stay as they are, except that marks are
/// dropped and no-break spaces become plain. Whatever cannot be read as text throws InputError.
class LineReader {
 public:
  static constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20;
  /// So many bytes after a line may be read, though they mean nothing.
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
  /// The first lines, of which the last may be cut, without taking them. Call it before next().
  std::string_view peek();

  const std::string& name() const { return name_; }
  /// Of the last line returned, from 1.
  std::uint64_t line_number() const { return line_number_; }
  /// Whether all that has been read so far is ASCII.
  bool is_ascii() const { return is_ascii_; }
  /// Whether the file stops in that line, with no line end.
  bool stops_in_line() const { return stops_in_line_; }

  /// Throws InputError for the last line returned, or one so many before it.
  [[noreturn]] void reject_line(std::string_view problem, std::uint64_t lines_back = 0);
  [[noreturn]] void reject_file(std::string_view problem) const;

 private:
  struct Close {
    void operator()(UnpackedFile* file) const;
    void operator()(Utf16Decoder* decoder) const;
  };

  std::size_t read_into(char* bytes);
  std::string_view read_text(std::size_t kept);
  bool refill();
  void check_size() const;
  std::size_t unify_line_ends(char* bytes, std::size_t count);

  std::string name_;
  std::size_t max_line_bytes_;
  std::unique_ptr<UnpackedFile, Close> file_;
  std::unique_ptr<Utf16Decoder, Close> utf16_;
  std::vector<char> buffer_;
  std::string_view unread_;
  std::uint64_t line_number_ = 0;
  bool at_start_ = true;
  bool after_cr_ = false;
  bool is_ascii_ = true;
  bool stops_in_line_ = false;
};

/// A piece of a file as a message shows it: in quotes, short, and without control characters.
std::string excerpt(std::string_view text);

}  // namespace fairwarp
