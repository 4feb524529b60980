#pragma once

#include <cstdint>
#include <filesystem>
#include <list>
#include <ostream>
#include <string>
#include <vector>

#include "apps/cli/output/process_lock.hpp"
#include "apps/cli/output/unfinished.hpp"
#include "apps/cli/output/written_files.hpp"
#include "host/files/whole_file.hpp"

namespace fairwarp {

/// Makes a folder and those above it. Throws InputError if it cannot.
void make_folder(const std::filesystem::path& folder);

/// One result in a folder, whose files appear whole or not at all. They are written under temporary
/// names, and without a commit() they are removed again, with any folder made for them. They take
/// the place of an earlier result of the same kind, and of nothing else.
class ResultFolder {
 public:
  enum class Replaces : std::uint8_t {
    /// Only files that are as fairwarp wrote them.
    kUnchanged,
    /// Any plain file. For a caller that knows in another way whose it is.
    kAnyFile,
  };

  /// `kind`, such as "run", is stored, and shown in messages. Throws InputError if the folder
  /// cannot be made, if another process is writing there, or if the earlier result has been edited.
  ResultFolder(std::filesystem::path folder, std::string kind,
               Replaces replaces = Replaces::kUnchanged);

  /// Throws InputError if something of that name is there that may not be replaced.
  void check(const std::string& name) const;

  /// The stream lasts until commit(). Throws InputError if the file could not be put there.
  std::ostream& create(const std::string& name);

  /// Gives the files their names, once all are written. The file that was created last gets its
  /// name last, and its earlier version is moved away first, so a folder that has it is complete.
  void commit();

 private:
  WholeFile& open_partial(const std::string& name);
  std::vector<std::string> names_to_replace() const;

  std::filesystem::path folder_;
  std::string kind_;
  Replaces replaces_;
  Unfinished made_folders_;
  ProcessLock lock_;
  std::vector<WrittenFile> written_;
  Unfinished partial_files_;
  std::list<WholeFile> files_;
};

}  // namespace fairwarp
