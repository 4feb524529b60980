#include "host/text/lines/line_reader.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <iterator>

#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

using Lines = std::vector<std::string>;

Lines lines_of(const std::filesystem::path& path) {
  Lines lines;
  LineReader reader(path);
  while (const auto line = reader.next()) lines.emplace_back(*line);
  return lines;
}

class LineReading : public InputFiles {
 protected:
  std::string gzipped(std::string_view text, const char* mode = "wb") const {
    const std::filesystem::path path = folder / "packed";
    gzFile file = gzopen(path.c_str(), mode);
    gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
    gzclose(file);
    std::ifstream packed(path, std::ios::binary);
    return {std::istreambuf_iterator(packed), {}};
  }

  std::string refusal_of(std::string_view bytes) const {
    return refusal([&] { lines_of(write(bytes)); });
  }
};

TEST_F(LineReading, TakesEveryLineEndAndAByteOrderMark) {
  const Lines expected{"a", "", "b"};
  for (const char* text : {"a\n\nb\n", "a\n\nb", "a\r\n\r\nb\r\n", "a\r\rb\r", "\uFEFFa\n\rb"}) {
    EXPECT_EQ(lines_of(write(text)), expected) << excerpt(text);
    EXPECT_EQ(lines_of(write(gzipped(text))), expected) << excerpt(text);
  }
}

TEST_F(LineReading, JoinsLinesAndLineEndsThatAChunkCuts) {
  // With one shift or the other, the end of every chunk falls between a CR and its LF.
  for (const std::size_t shift : {0, 1}) {
    Lines expected(150'000);
    expected.front() = std::string(shift, 'x');
    expected.emplace_back(LineReader::kMaxLineBytes, 'y');
    std::string text;
    for (const std::string& line : expected) text += line + "\r\n";
    EXPECT_TRUE(lines_of(write(text)) == expected) << "shift " << shift;
  }
}

TEST_F(LineReading, JoinsCharactersThatAChunkCuts) {
  for (const std::size_t shift : {0, 1, 2, 3, 4}) {
    std::string utf8(shift, 'x');
    std::u16string utf16 = u'\uFEFF' + std::u16string(shift, u'x');
    Lines expected(40'000, "\U0001F600 ");
    expected.front().insert(0, utf8);
    for (std::size_t line = 0; line < expected.size(); ++line) {
      utf8 += "\U0001F600\u202F\uFEFF\n";
      utf16 += u"\U0001F600\u202F\uFEFF\n";
    }
    EXPECT_TRUE(lines_of(write(utf8)) == expected) << "shift " << shift;
    const std::string_view bytes(reinterpret_cast<const char*>(utf16.data()), 2 * utf16.size());
    EXPECT_TRUE(lines_of(write(bytes)) == expected) << "shift " << shift;
  }
  EXPECT_EQ(lines_of(write(gzipped({"\xFE\xFF\0\xE9\0\n", 6}))), Lines{"é"});
}

TEST_F(LineReading, PassesOverPromptsAndNothingLikeThem) {
  for (const std::string prompt :
       {"$", "$ sacct -P | head", "% ls", "bash-4.4$ ", "[ann@login1 ~]$ ls", "[root@head slurm]#",
        "root@head:/etc# ls", "ann@login:~> ls", "head:~ # ls", "(base) ann@mac work % ls",
        "mac:work ann$ ls", "PS C:\\Users\\ann> ls", "C:\\jobs>type a.txt", "```text"}) {
    EXPECT_EQ(lines_of(write(fmt::format("{0}\na\n{0}", prompt))), Lines{"a"}) << prompt;
  }
  for (const std::string line :
       {"# a", "> JobID|User", "[users] # a", "[limits.\"a@b\"]# a", "failures: 9d/4h # a",
        "ann@lab 5 # a", "ann@lab|echo $ a", "ann@lab,50% ", "n1:ts np=2 # a", "$HOME/a"}) {
    EXPECT_EQ(lines_of(write(line)), Lines{line});
  }
}

TEST_F(LineReading, ReadsGzipFilesThatWereConcatenated) {
  EXPECT_EQ(lines_of(write(gzipped("a\n") + gzipped("b\n"))), (Lines{"a", "b"}));
}

TEST_F(LineReading, RefusesWhatFollowsAGzipFileUnlessItIsPadding) {
  const std::string packed = gzipped("a\n");
  EXPECT_EQ(lines_of(write(packed + std::string(40'000, '\0'))), Lines{"a"});
  EXPECT_TRUE(is_line_with(refusal_of(packed + "b\n"), "goes on after its gzipped part"));
  EXPECT_TRUE(is_line_with(refusal_of(packed + packed.front()), "truncated gzip"));
  EXPECT_TRUE(is_line_with(refusal_of(packed + "\x1F??\n"), "corrupt gzip"));
}

TEST_F(LineReading, NamesWhatIsNotText) {
  using namespace std::string_literals;
  EXPECT_TRUE(is_line_with(refusal([&] { lines_of(folder); }), "is a folder"));
  EXPECT_TRUE(is_line_with(refusal([&] { lines_of(folder / "gone"); }), "gone cannot be opened"));
  EXPECT_TRUE(is_line_with(refusal_of(""), "trace.swf is empty"));
  EXPECT_TRUE(is_line_with(refusal_of(gzipped("")), "trace.swf is empty"));
  EXPECT_TRUE(is_line_with(refusal_of("\xFF\xFE;\0\n"s), "UTF-16 text that is damaged or cut"));
  EXPECT_TRUE(is_line_with(refusal_of(";\0\n\0"s), "UTF-16 with no byte-order mark"));
  EXPECT_TRUE(is_line_with(refusal_of("\177ELF\2\1\0\0"s), "binary"));
  EXPECT_TRUE(is_line_with(refusal_of(gzipped(gzipped("a"))), "gzipped twice"));
  EXPECT_TRUE(is_line_with(refusal_of(gzipped(std::string(257, '\0') + "ustar\0"s)), "is a tar"));
  EXPECT_TRUE(is_line_with(refusal_of("a\n" + std::string(LineReader::kMaxLineBytes + 1, 'x')),
                           "trace.swf:2: the line 'xxx"));
}

TEST_F(LineReading, RefusesAGzipFileCutAnywhere) {
  const std::string packed = gzipped("one\ntwo\nthree\n");
  for (std::size_t size = 2; size < packed.size(); ++size) {
    EXPECT_TRUE(is_line_with(refusal_of(packed.substr(0, size)), "truncated gzip")) << size;
  }
}

TEST_F(LineReading, BlamesABadLineOnTheDamageToItsGzipFile) {
  std::string packed = gzipped("good\n" + std::string(500'000, '\n'), "wb0");
  packed.replace(packed.find("good"), 4, "evil");
  LineReader reader(write(packed));
  EXPECT_EQ(reader.next(), "evil");
  EXPECT_TRUE(is_line_with(refusal([&] { reader.reject_line("bad"); }), "is a corrupt gzip"));
}

TEST(Excerpt, IsShortAndSafeForATerminal) {
  EXPECT_EQ(excerpt("a\tb\033[2J\xFF"), "'a b?[2J?'");
  EXPECT_EQ(excerpt("José 李 \xE9 \xC2\x9B"),
            "'José 李 ? ?"
            "?'");
  EXPECT_EQ(excerpt(std::string(41, 'x')), "'" + std::string(40, 'x') + "...'");
}

}  // namespace
}  // namespace fairwarp::testing
