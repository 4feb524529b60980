#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "host/text/lines/memory_budget.hpp"

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib names it

namespace fairwarp {

/// The text of a file or pipe, a piece at a time. Its first bytes decide whether it is unpacked
/// from gzip, and whether it is turned from UTF-16 into UTF-8. CRLF and CR become LF, no-break
/// spaces become plain ones, and byte-order marks are dropped. Other bytes stay as they are.
/// Whatever cannot be read as text throws InputError.
class TextFile {
 public:
  /// So much is read at once: enough that reads are few, and little enough to stay in L2.
  static constexpr std::size_t kChunkBytes = std::size_t{1} << 17;
  /// A chunk of UTF-16 grows by up to a half.
  static constexpr std::size_t kMostPieceBytes = 2 * kChunkBytes;

  explicit TextFile(const std::filesystem::path& path);

  /// Writes the next piece at `text`, and returns its size, or nothing at the end of the file.
  std::optional<std::size_t> read(char* text);

  const std::string& name() const { return name_; }
  [[noreturn]] void reject(std::string_view problem) const;
  /// Reads on through a gzipped file, and throws if it is damaged. Damage gives garbage long before
  /// the checksum fails, so this finds the true cause of a bad line.
  void check_gzip();

 private:
  std::size_t read_raw(char* bytes);
  std::size_t read_unpacked(char* bytes);
  std::size_t inflate_into(char* bytes);
  std::size_t read_utf8(char* text);

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  /// These are null unless the file has that form.
  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> gzip_{nullptr, nullptr};
  std::unique_ptr<void, int (*)(void*)> utf16_{nullptr, nullptr};
  std::string packed_;
  /// The start of a character or a line end that the last chunk cut in two.
  std::string cut_utf16_;
  std::string cut_utf8_;
  MemoryBudget budget_;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t bytes_unpacked_ = 0;
  bool is_in_gzip_member_ = false;
  bool has_ended_ = false;
};

}  // namespace fairwarp
