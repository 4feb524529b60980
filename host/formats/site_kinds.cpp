#include "host/formats/site_kinds.hpp"

#include <zlib.h>

#include <algorithm>
#include <string>
#include <vector>

#include "host/formats/lsf/read_site.hpp"
#include "host/formats/maui/read_site.hpp"
#include "host/formats/slurm/site_file_content.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/formats/tiers/read_tiers.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

const std::vector<SiteKind>& site_kinds() {
  static const std::vector<SiteKind> kinds{
      // A site that has the files of several is the first one's.
      {"lsf", lsf::kFileNames, lsf::read_site, lsf::recognise_file},
      {"tiers", "tiers.toml", tiers::read_tiers},
      {"maui", maui::kSiteFileNames, maui::read_site, maui::recognise_site_file},
  };
  return kinds;
}

bool has_files_of(const SiteKind& kind, const SiteFiles& files) {
  return std::ranges::any_of(read_list(kind.file_names),
                             [&](std::string_view name) { return files.others.contains(name); });
}

bool bears_usual_name(const std::filesystem::path& file, std::string_view usual) {
  const std::string name =
      lower_case((file.extension() == ".gz" ? file.stem() : file.filename()).string());
  if (usual.find('.') != std::string_view::npos) return name.ends_with(usual);
  // A plain word such as `nodes` may as well name the saved output of a Slurm command.
  return name == usual && !recognise_site_file(file);
}

std::uint32_t checksum_of(const std::filesystem::path& file) {
  if (std::error_code left_to_reader; file_size(file, left_to_reader) == 0) return 0;
  LineReader text(file);
  uLong sum = 0;
  for (std::string_view piece = text.next_piece(); !piece.empty(); piece = text.next_piece()) {
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
  }
  return static_cast<std::uint32_t>(sum);
}

}  // namespace

std::string_view other_schedulers_name_for(const std::filesystem::path& file) {
  for (const SiteKind& kind : site_kinds()) {
    for (const std::string_view usual : read_list(kind.file_names)) {
      if (bears_usual_name(file, usual)) return usual;
    }
  }
  LineReader text(file);
  const std::string_view start = text.peek();
  for (const SiteKind& kind : site_kinds()) {
    const std::string_view usual = kind.recognise != nullptr ? kind.recognise(start) : "";
    if (!usual.empty()) return usual;
  }
  return {};
}

std::string_view scheduler_of(const SiteFiles& files) {
  if (files.slurm_conf || files.config) return "slurm";
  for (const SiteKind& kind : site_kinds()) {
    if (has_files_of(kind, files)) return kind.policy;
  }
  return "slurm";
}

void read_other_schedulers(const SiteFiles& files, Site& site, const Notify& notify) {
  site.scheduler = scheduler_of(files);
  for (const SiteKind& kind : site_kinds()) {
    if (has_files_of(kind, files)) kind.read(files, site, notify);
  }
  for (const auto& [name, file] : files.others) site.other_checksums.push_back(checksum_of(file));
}

}  // namespace fairwarp
