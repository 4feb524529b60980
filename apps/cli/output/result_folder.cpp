#include "apps/cli/output/result_folder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>
#include <ranges>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

#include "host/formats/slurm/site_files.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {

namespace fs = std::filesystem;

namespace {

constexpr const char* kWrittenList = ".fairwarp";
constexpr std::string_view kTemporaryPrefix = ".fairwarp-";
constexpr std::string_view kPartialSuffix = ".partial";
constexpr std::string_view kEarlierSuffix = ".earlier";

fs::path made_folder(const fs::path& folder, Unfinished& made) {
  std::error_code error;
  fs::path ancestor;
  for (const fs::path& name : folder) {
    ancestor /= name;
    if (fs::create_directory(ancestor, error)) made.add(ancestor);
    if (error) {
      throw InputError(
          fmt::format("{}: cannot make that folder: {}", folder.string(), error.message()));
    }
  }
  return folder;
}

fs::file_status status_of_name(const fs::path& path) {
  std::error_code absent;
  return fs::symlink_status(path, absent);
}

void remove_temporaries(const fs::path& folder, std::string_view suffix) {
  std::error_code left_for_later;
  for (const fs::path& path : fs::directory_iterator(folder, left_for_later)) {
    const std::string name = path.filename();
    if (name.starts_with(kTemporaryPrefix) && name.ends_with(suffix)) {
      fs::remove(path, left_for_later);
    }
  }
}

Checksum checksum_of(const fs::path& file) {
  Checksum checksum;
  std::vector<char> piece(std::size_t{1} << 16);
  for (std::ifstream bytes(file, std::ios::binary); bytes;) {
    bytes.read(piece.data(), std::ssize(piece));
    checksum.add({piece.data(), static_cast<std::size_t>(bytes.gcount())});
  }
  return checksum;
}

struct Renaming {
  fs::path from;
  fs::path to;
};

/// Renames the files in order. If one renaming fails, those before it are undone.
void rename_all(std::span<const Renaming> renamings) {
  for (std::size_t i = 0; i < renamings.size(); ++i) {
    std::error_code error;
    fs::rename(renamings[i].from, renamings[i].to, error);
    if (!error) continue;
    for (const auto& [from, to] : std::views::reverse(renamings.first(i))) fs::rename(to, from);
    throw std::system_error(error, "cannot write " + renamings[i].to.string());
  }
}

}  // namespace

void make_folder(const fs::path& folder) {
  Unfinished made;
  made_folder(folder, made);
  made.finish([] {});
}

ResultFolder::ResultFolder(fs::path folder, std::string kind, Replaces replaces)
    : folder_(std::move(folder)),
      kind_(std::move(kind)),
      replaces_(replaces),
      lock_(ProcessLock::on_path(
          made_folder(folder_, made_folders_),
          fmt::format("another fairwarp is writing in {}; wait for it, or name another folder",
                      folder_.string()))) {
  if (access((folder_ / ".").c_str(), W_OK) != 0) {
    throw InputError(fmt::format("cannot write in {}: {}; name another folder", folder_.string(),
                                 std::strerror(errno)));
  }
  const bool was_cut_short = exists(status_of_name(folder_ / kReplacingMark));
  written_ = read_written_files(folder_ / (was_cut_short ? kReplacingMark : kWrittenList));
  // A process that was killed has left its temporary files behind.
  remove_temporaries(folder_, kPartialSuffix);
  for (const std::string& name : names_to_replace()) check(name);
}

void ResultFolder::check(const std::string& name) const {
  const fs::path path = folder_ / name;
  const fs::file_status found = status_of_name(path);
  if (!exists(found)) return;
  const auto refuse = [&](std::string_view problem) {
    throw InputError(fmt::format("{} {}, and would be lost; move it, or name another folder",
                                 path.string(), problem));
  };
  if (is_directory(found)) refuse("is a folder");
  if (!is_regular_file(found)) refuse("is a link, a pipe or a device");
  if (replaces_ == Replaces::kAnyFile) return;

  const auto listed = std::ranges::find(written_, name, &WrittenFile::name);
  if (listed == written_.end()) refuse("is not a file that fairwarp wrote there");
  if (listed->kind != kind_) refuse("belongs to a " + listed->kind);
  const Checksum checksum = checksum_of(path);
  const auto is_it = [&](const WrittenFile& file) {
    return file.name == name && file.checksum == checksum;
  };
  if (std::ranges::none_of(written_, is_it)) refuse("has changed since fairwarp wrote it");
}

std::ostream& ResultFolder::create(const std::string& name) {
  check(name);
  return open_partial(name).stream();
}

WholeFile& ResultFolder::open_partial(const std::string& name) {
  const fs::path path =
      folder_ / fmt::format("{}{}-{}{}", kTemporaryPrefix, getpid(), name, kPartialSuffix);
  partial_files_.add(path);
  try {
    return files_.emplace_back(folder_ / name, path, WholeFile::Mode::kShared);
  } catch (const std::system_error& error) {
    if (error.code().value() == ENOSPC || error.code().value() == EDQUOT) throw;
    throw InputError(fmt::format("{}; name another folder", error.what()));
  }
}

/// The files that a commit replaces: those with the name of a new file, the last created first, and
/// then the rest of the earlier result.
std::vector<std::string> ResultFolder::names_to_replace() const {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (exists(status_of_name(folder_ / name)) && std::ranges::count(names, name) == 0) {
      names.push_back(name);
    }
  };
  for (const WholeFile& file : std::views::reverse(files_)) add(file.destination().filename());
  for (const WrittenFile& file : written_) {
    if (file.kind == kind_) add(file.name);
  }
  return names;
}

void ResultFolder::commit() {
  const std::vector<std::string> replaced = names_to_replace();
  for (const std::string& name : replaced) check(name);
  // A power cut must not trade the earlier result for files that never reached the disk.
  const auto flush = written_.empty() ? WholeFile::Flush::kToSystem : WholeFile::Flush::kToDisk;

  std::vector<Renaming> renamings;
  // A lone file is replaced in one step, so that a program that watches it never misses it.
  for (const std::string& name : replaced) {
    if (files_.size() == 1 && name == files_.front().destination().filename()) continue;
    renamings.push_back(
        {folder_ / name, folder_ / fmt::format("{}{}{}", kTemporaryPrefix, name, kEarlierSuffix)});
  }
  std::vector<WrittenFile> fresh;
  for (WholeFile& file : files_) {
    fresh.push_back({file.destination().filename(), kind_, file.close(flush)});
    renamings.push_back({file.temporary(), file.destination()});
  }

  const auto write_list = [&](const char* name, auto keeps) {
    std::vector<WrittenFile> listed = fresh;
    std::ranges::copy_if(written_, std::back_inserter(listed), keeps);
    WholeFile& file = open_partial(name);
    file.stream() << written_files_text(listed);
    file.close(flush);
    return Renaming{file.temporary(), file.destination()};
  };
  // A marker file says that names are changing. It lists the files of both results, since a process
  // that is killed meanwhile leaves some of either.
  const Renaming mark = write_list(kReplacingMark, [](const WrittenFile&) { return true; });
  const Renaming list = write_list(kWrittenList, [&](const WrittenFile& file) {
    return file.kind != kind_ && std::ranges::count(fresh, file.name, &WrittenFile::name) == 0;
  });

  partial_files_.finish([&] {
    // A marker that a killed process has left must stay if the renamings fail and are undone.
    if (exists(status_of_name(mark.to))) {
      fs::rename(mark.from, mark.to);
    } else {
      renamings.insert(renamings.begin(), mark);
    }
    rename_all(renamings);
    fs::rename(list.from, list.to);
    fs::remove(mark.to);
    remove_temporaries(folder_, kEarlierSuffix);
    made_folders_.finish([] {});
  });
}

}  // namespace fairwarp
