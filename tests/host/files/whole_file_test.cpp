#include "host/files/whole_file.hpp"

#include <iterator>
#include <system_error>

#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

class WritingWhole : public InputFiles {
 protected:
  std::string contents() const {
    std::ifstream file(destination);
    return {std::istreambuf_iterator(file), {}};
  }

  const std::filesystem::path destination = folder / "file";
  const std::filesystem::path temporary = folder / "file.partial";
};

TEST_F(WritingWhole, ReplacesAFileOnlyAtTheCommit) {
  write("old", "file");
  const std::string text(200'000, 'x');
  WholeFile file(destination, temporary, WholeFile::Mode::kPrivate);
  file.stream() << text;
  EXPECT_EQ(contents(), "old");
  file.commit(WholeFile::Flush::kToDisk);
  EXPECT_TRUE(contents() == text);
  using std::filesystem::perms;
  EXPECT_EQ(status(destination).permissions(), perms::owner_read | perms::owner_write);
}

TEST_F(WritingWhole, LeavesNothingWithoutACommit) {
  {
    WholeFile file(destination, temporary, WholeFile::Mode::kShared);
    file.stream() << "123456789";
    // This is the check value that the definition of CRC-32 gives.
    EXPECT_EQ(file.close(WholeFile::Flush::kToSystem), (Checksum{9, 0xCBF43926}));
  }
  EXPECT_TRUE(is_empty(folder));
}

TEST_F(WritingWhole, LeavesAloneAFileThatHasTheTemporaryName) {
  write("mine", "file.partial");
  EXPECT_THROW(WholeFile(destination, temporary, WholeFile::Mode::kShared), std::system_error);
  EXPECT_EQ(file_size(temporary), 4);
}

}  // namespace
}  // namespace fairwarp::testing
