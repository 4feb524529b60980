#include "host/text/lines/text_file.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <iconv.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <new>
#include <system_error>
#include <utility>

#include "host/text/input_error.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::string_view kGzipMark = "\x1F\x8B";
/// The largest window, in a gzip wrapper and no other.
constexpr int kGzipWindowBits = MAX_WBITS + 16;
/// How far check_gzip() reads: 256 MiB.
constexpr int kChunksToCheck = 2048;

constexpr std::uint64_t kMostGibibytes = 256;
/// Logs shrink to a tenth or a twentieth, and one row repeated without end to a few thousandths.
constexpr std::uint64_t kMostUnpackRatio = 150;
constexpr std::uint64_t kBytesOfAnyRatio = std::uint64_t{32} << 20;

/// What nobody can see in a file, and what it stands for. Files that were joined have byte-order
/// marks in the middle, and may differ in their line ends.
constexpr auto kInvisible = std::to_array<std::pair<const char*, const char*>>({{"\r\n", "\n"},
                                                                                {"\r", "\n"},
                                                                                {"\uFEFF", ""},
                                                                                {"\u200B", ""},
                                                                                {"\u00A0", " "},
                                                                                {"\u202F", " "}});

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

/// The last bytes of the text, if they begin one of kInvisible and do not complete it.
std::string_view cut_invisible(std::string_view text) {
  for (const auto& invisible : kInvisible) {
    for (std::string_view start = invisible.first; start.size() > 1;) {
      start.remove_suffix(1);
      if (text.ends_with(start)) return start;
    }
  }
  return {};
}

void end_inflating(z_stream* stream) {
  inflateEnd(stream);
  std::default_delete<z_stream>()(stream);
}

}  // namespace

TextFile::TextFile(const std::filesystem::path& path)
    : name_(path.string()), file_(nullptr, std::fclose) {
  if (std::error_code absent; is_directory(path, absent)) reject("is a folder; name a file in it");
  file_.reset(std::fopen(path.c_str(), "rbe"));
  if (!file_) reject("cannot be opened: " + std::generic_category().message(errno));
}

void TextFile::reject(std::string_view problem) const {
  throw InputError(fmt::format("{} {}", name_, problem), FileLine{name_});
}

void TextFile::check_gzip() {
  std::string ignored(kChunkBytes, '\0');
  for (int chunk = 0; gzip_ && !has_ended_ && chunk < kChunksToCheck; ++chunk) {
    read_unpacked(ignored.data());
  }
}

std::size_t TextFile::read_raw(char* bytes) {
  const std::size_t count = std::fread(bytes, 1, kChunkBytes, file_.get());
  if (std::ferror(file_.get()) != 0) {
    reject("cannot be read: " + std::generic_category().message(errno));
  }
  bytes_read_ += count;
  return count;
}

/// gzread() cannot serve here: it drops in silence whatever follows the last gzip member, such as
/// rows that were appended as text.
std::size_t TextFile::inflate_into(char* bytes) {
  z_stream& stream = *gzip_;
  stream.next_out = reinterpret_cast<Bytef*>(bytes);
  stream.avail_out = kChunkBytes;
  while (stream.avail_out > 0) {
    if (stream.avail_in == 0) {
      stream.next_in = reinterpret_cast<Bytef*>(packed_.data());
      stream.avail_in = static_cast<uInt>(read_raw(packed_.data()));
      if (stream.avail_in == 0) break;
    }
    if (is_in_gzip_member_ || *stream.next_in == kGzipMark.front()) {
      const int status = inflate(&stream, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      is_in_gzip_member_ = status != Z_STREAM_END;
      if ((is_in_gzip_member_ ? status : inflateReset(&stream)) != Z_OK) {
        reject("is a corrupt gzip file; copy or download it again");
      }
    } else if (*stream.next_in == 0) {  // Tapes and some archivers pad a file with zeros.
      ++stream.next_in;
      --stream.avail_in;
    } else {
      reject("goes on after its gzipped part with bytes that are not; gzip each part, or none");
    }
  }
  if (stream.avail_out > 0 && is_in_gzip_member_) {
    reject("is a truncated gzip file; copy or download it again");
  }
  return kChunkBytes - stream.avail_out;
}

/// Gives a full chunk, unless the file ends.
std::size_t TextFile::read_unpacked(char* bytes) {
  std::size_t count = gzip_ ? inflate_into(bytes) : read_raw(bytes);
  if (bytes_unpacked_ == 0 && std::string_view(bytes, count).starts_with(kGzipMark)) {
    packed_.assign(bytes, kChunkBytes);
    gzip_ = {new z_stream{.next_in = reinterpret_cast<Bytef*>(packed_.data()),
                          .avail_in = static_cast<uInt>(count)},
             end_inflating};
    if (inflateInit2(gzip_.get(), kGzipWindowBits) != Z_OK) throw std::bad_alloc();
    count = inflate_into(bytes);
  }
  bytes_unpacked_ += count;
  has_ended_ = count < kChunkBytes;
  if (bytes_unpacked_ > kMostGibibytes << 30) {
    reject(fmt::format("is over the limit of {} GiB", kMostGibibytes));
  }
  if (bytes_unpacked_ > kBytesOfAnyRatio && bytes_unpacked_ / bytes_read_ >= kMostUnpackRatio) {
    reject(
        fmt::format("unpacks to over the limit of {} times its size; if it is the right file, "
                    "unpack it with gunzip",
                    kMostUnpackRatio));
  }
  return count;
}

std::size_t TextFile::read_utf8(char* text) {
  const bool is_first = bytes_unpacked_ == 0;
  const std::string_view bytes(text, read_unpacked(text));
  if (is_first) {
    if (bytes.empty()) reject("is empty");
    for (const auto& [offset, start, problem] : kNotText) {
      if (offset < bytes.size() && bytes.substr(offset).starts_with(start)) reject(problem);
    }
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
      iconv_t converter = iconv_open("UTF-8", "UTF-16");
      if (reinterpret_cast<std::intptr_t>(converter) == -1) {
        throw std::system_error(errno, std::generic_category(), "iconv cannot convert UTF-16 here");
      }
      utf16_ = {converter, iconv_close};
    }
  }
  if (!utf16_) return bytes.size();

  char* from = cut_utf16_.append(bytes).data();
  std::size_t left = cut_utf16_.size();
  char* to = text;
  std::size_t room = kMostPieceBytes - cut_utf8_.size();
  if (iconv(utf16_.get(), &from, &left, &to, &room) == SIZE_MAX &&
      (errno != EINVAL || has_ended_)) {
    reject("is UTF-16 text that is damaged or cut off; save it again, as UTF-8");
  }
  cut_utf16_.erase(0, cut_utf16_.size() - left);
  return to - text;
}

std::optional<std::size_t> TextFile::read(char* text) {
  if (has_ended_) return std::nullopt;
  if (budget_.is_spent()) {
    reject(
        fmt::format("is over the limit of {} MiB in memory, which is a third of what `ulimit -v` "
                    "leaves; split the file, or raise that cap",
                    budget_.mib()));
  }
  const std::size_t carried = cut_utf8_.copy(text, cut_utf8_.size());
  const std::string_view piece(text, carried + read_utf8(text + carried));
  if (piece.find('\0') != std::string_view::npos) {
    reject(
        "holds zero bytes, so it is binary, damaged, or UTF-16 with no byte-order mark; give plain "
        "or gzipped text");
  }
  cut_utf8_ = has_ended_ ? "" : cut_invisible(piece);
  if (has_only_ascii(piece) && piece.find('\r') == std::string_view::npos) return piece.size();
  return absl::StrReplaceAll({text, piece.size() - cut_utf8_.size()}, kInvisible)
      .copy(text, piece.size());
}

}  // namespace fairwarp
