#include "host/formats/slurm/site_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <vector>

#include "host/formats/history/workload_format.hpp"
#include "host/formats/site_kinds.hpp"
#include "host/formats/slurm/site_file_content.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

struct UsualName {
  std::string_view name;
  SiteFiles::Role role;
  /// Whether an empty file just means that the site has none.
  bool may_be_empty = false;
};

constexpr auto kUsualNames = std::to_array<UsualName>({
    {"capture.json", &SiteFiles::capture_json},
    {"slurm.conf", &SiteFiles::slurm_conf},
    {"gres.conf", &SiteFiles::gres_conf, true},
    {"topology.conf", &SiteFiles::topology_conf, true},
    {"topology.yaml", &SiteFiles::topology_yaml, true},
    {"scontrol-config.txt", &SiteFiles::config},
    {"scontrol-node.txt", &SiteFiles::nodes},
    {"scontrol-partition.txt", &SiteFiles::partitions},
    {"scontrol-reservation.txt", &SiteFiles::reservations, true},
    {"scontrol-license.txt", &SiteFiles::licenses, true},
    {"scontrol-job.txt", &SiteFiles::jobs},
    {"assoc_mgr.txt", &SiteFiles::assoc_mgr},
    {"sacctmgr-assoc-wide.psv", &SiteFiles::associations},
    {"sacctmgr-dump.cfg", &SiteFiles::dump},
    {"sacctmgr-commands.txt", &SiteFiles::commands},
    {"sacctmgr-qos.psv", &SiteFiles::qos},
    {"sacctmgr-tres.psv", &SiteFiles::tres},
    {"sshare.psv", &SiteFiles::sshare},
    {"sprio.psv", &SiteFiles::sprio, true},
    {"sacct.psv", &SiteFiles::history},
    {"sacctmgr-event.psv", &SiteFiles::events, true},
    {"sacctmgr-reservation.psv", &SiteFiles::past_reservations, true},
    {"sdiag.txt", &SiteFiles::sdiag, true},
    {"allocations.csv", &SiteFiles::allocations},
});

const UsualName* usual_name_of(const std::filesystem::path& file) {
  const std::string name = (file.extension() == ".gz" ? file.stem() : file.filename()).string();
  const auto* const found = std::ranges::find_if(
      kUsualNames, [&](const UsualName& usual) { return same_word(usual.name, name); });
  return found == kUsualNames.end() ? nullptr : found;
}

/// By name, without hidden ones.
std::vector<std::filesystem::path> visible_files_in(const std::filesystem::path& folder) {
  std::error_code failure;
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
    // A broken link under a usual name is kept, so that its reader reports it.
    std::error_code broken;
    const bool is_file = entry.is_regular_file(broken) || usual_name_of(entry.path()) != nullptr;
    if (is_file && !entry.path().filename().string().starts_with('.'))
      files.push_back(entry.path());
  }
  if (failure)
    throw InputError(fmt::format("{} cannot be read: {}", folder.string(), failure.message()));
  std::ranges::sort(files);
  return files;
}

bool has_content(const std::filesystem::path& file) {
  std::error_code left_to_reader;
  return file_size(file, left_to_reader) > 0;
}

/// Whether files under their usual names already give all that one of this role would.
bool is_role_covered(const SiteFiles& usual, SiteFiles::Role role) {
  if (role == &SiteFiles::associations && (usual.dump || usual.commands)) return true;
  if (role == &SiteFiles::slurm_conf && usual.config && usual.nodes) return true;
  return (usual.*role).has_value();
}

/// Returns whether it is one.
bool add_other_schedulers_file(const std::filesystem::path& file, SiteFiles& files) {
  const std::string_view usual = other_schedulers_name_for(file);
  if (usual.empty()) return false;
  // One under the usual name itself goes before a copy such as old.maui.cfg.
  const auto [place, is_new] = files.others.emplace(usual, file);
  if (!is_new && same_word(file.filename().string(), usual)) place->second = file;
  return true;
}

bool is_named_swf(const std::filesystem::path& file) {
  return same_word((file.extension() == ".gz" ? file.stem() : file).extension().string(), ".swf");
}

bool is_accounting_log(const std::filesystem::path& file) {
  LineReader lines(file);
  const WorkloadFormat& format = recognise_workload(lines.peek());
  return format.is_log;
}

void recognise_other_files(const std::vector<std::filesystem::path>& others, SiteFiles& files) {
  std::multimap<SiteFileContent, std::filesystem::path> best_first;
  for (const std::filesystem::path& file : others) {
    try {
      if (add_other_schedulers_file(file, files)) continue;
      if (is_accounting_log(file)) {
        files.logs.push_back(file);
        continue;
      }
      const auto content = recognise_site_file(file);
      if (content && !is_role_covered(files, content->role())) best_first.emplace(*content, file);
    } catch (const InputError&) {
      continue;  // a folder may hold anything besides
    }
  }
  for (const auto& [content, file] : best_first) {
    if (!(files.*content.role())) files.*content.role() = file;
  }
}

SiteFiles files_of_folder(const std::filesystem::path& folder) {
  if (std::error_code absent; exists(folder / kReplacingMark, absent)) {
    throw InputError(fmt::format(
        "{} is half written; run the command that writes it again, or wait for it to end",
        folder.string()));
  }
  SiteFiles files{.named = folder};
  std::vector<std::filesystem::path> others;
  for (const std::filesystem::path& file : visible_files_in(folder)) {
    const UsualName* usual = usual_name_of(file);
    if (usual == nullptr) {
      others.push_back(file);
    } else if (!(files.*usual->role) && (!usual->may_be_empty || has_content(file))) {
      files.*usual->role = file;
    }
  }
  recognise_other_files(others, files);
  if (files.logs.empty())
    std::ranges::copy_if(others, std::back_inserter(files.logs), is_named_swf);
  if (files.others.empty() && std::ranges::none_of(kUsualNames, [&](auto usual) {
        return (files.*usual.role).has_value();
      })) {
    throw InputError(
        fmt::format("{} has no slurm.conf, nor any saved output of Slurm's commands, nor another "
                    "scheduler's settings; "
                    "make a site with `fairwarp capture DIR`",
                    folder.string()));
  }
  return files;
}

SiteFiles::Role role_of_lone_file(const std::filesystem::path& file) {
  if (const UsualName* usual = usual_name_of(file)) return usual->role;
  if (const auto content = recognise_site_file(file)) return content->role();
  throw InputError(
      fmt::format("{} is neither a slurm.conf nor the output of scontrol, sacctmgr or "
                  "sshare with its header; name a site's folder",
                  file.string()));
}

SiteFiles files_with_lone_file(const std::filesystem::path& file) {
  SiteFiles files{.named = file};
  if (usual_name_of(file) == nullptr && add_other_schedulers_file(file, files)) return files;
  files.*role_of_lone_file(file) = file;
  if (!files.slurm_conf) return files;
  // Slurm looks for these beside slurm.conf.
  for (const UsualName& usual : kUsualNames) {
    const std::filesystem::path beside = file.parent_path() / usual.name;
    std::error_code absent;
    const bool belongs = usual.role == &SiteFiles::gres_conf ||
                         usual.role == &SiteFiles::topology_conf ||
                         usual.role == &SiteFiles::topology_yaml;
    if (belongs && is_regular_file(beside, absent) && has_content(beside))
      files.*usual.role = beside;
  }
  return files;
}

}  // namespace

SiteFiles find_site_files(const std::filesystem::path& path) {
  std::error_code failure;
  const std::filesystem::file_status found = status(path, failure);
  if (is_directory(found)) return files_of_folder(path);
  if (is_regular_file(found)) return files_with_lone_file(path);
  throw InputError(
      failure ? fmt::format("{} cannot be opened: {}; name a site's folder or one of "
                            "its files",
                            path.string(), failure.message())
              : fmt::format("{} is a pipe or a device; save it to a file first", path.string()));
}

}  // namespace fairwarp
