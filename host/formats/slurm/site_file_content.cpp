#include "host/formats/slurm/site_file_content.hpp"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "host/formats/slurm/values.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/lines/pasted_lines.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// Enough to get past the comments at the top of a slurm.conf.
constexpr std::uint64_t kLinesToRecognise = 200;

/// A line that gives a kind of file away.
struct ContentClue {
  SiteFiles::Role role;
  /// How the line begins, in lower case and without blanks.
  std::string_view start;
  /// Words that are all on the line, in lower case.
  std::string_view words{};
};

/// The first that fits any line counts, so what scontrol prints comes before slurm.conf.
constexpr auto kContentClues = std::to_array<ContentClue>({
    {&SiteFiles::config, "configurationdataasof"},
    {&SiteFiles::config, "slurm_version="},
    {&SiteFiles::config, "scontrolshowconfig"},
    {&SiteFiles::nodes, "", "cpualloc cputot"},
    {&SiteFiles::partitions, "", "totalcpus totalnodes selecttypeparameters"},
    {&SiteFiles::reservations, "reservationname="},
    {&SiteFiles::licenses, "licensename="},
    {&SiteFiles::jobs, "jobid="},
    {&SiteFiles::assoc_mgr, "currentassociationmanagerstate"},
    {&SiteFiles::assoc_mgr, "clustername=", "account username"},
    {&SiteFiles::dump, "cluster-"},
    {&SiteFiles::dump, "parent-"},
    {&SiteFiles::history, "", "jobid submit start"},
    {&SiteFiles::history, "", "jobidraw submit start"},
    {&SiteFiles::sprio, "", "jobid user priority site"},
    {&SiteFiles::sshare, "", "account rawshares"},
    {&SiteFiles::sshare, "", "account rawusage fairshare"},
    {&SiteFiles::commands, "addaccount"},
    {&SiteFiles::commands, "addqos"},
    {&SiteFiles::commands, "sacctmgr-iadd"},
    {&SiteFiles::commands, "sacctmgradd"},
    {&SiteFiles::associations, "", "account user share"},
    {&SiteFiles::qos, "", "name priority usagefactor"},
    {&SiteFiles::qos, "", "name priority maxwall"},
    {&SiteFiles::tres, "type", "type name id"},
    {&SiteFiles::slurm_conf, "clustername="},
    {&SiteFiles::slurm_conf, "slurmctldhost="},
    {&SiteFiles::slurm_conf, "controlmachine="},
    {&SiteFiles::slurm_conf, "prioritytype="},
    {&SiteFiles::slurm_conf, "schedulertype="},
    {&SiteFiles::slurm_conf, "selecttype="},
    {&SiteFiles::slurm_conf, "partitionname="},
    {&SiteFiles::topology_conf, "switchname="},
    {&SiteFiles::topology_conf, "blockname="},
    {&SiteFiles::topology_yaml, "-topology:"},
    {&SiteFiles::gres_conf, "nodename=", "name"},
    {&SiteFiles::slurm_conf, "nodename="},
});

std::optional<SiteFileContent> recognise_site_line(std::string line) {
  const std::vector<std::string> words =
      absl::StrSplit(line, absl::ByAnyChar(" \t|,;=\""), absl::SkipEmpty());
  std::erase_if(line, [](char letter) { return letter == ' ' || letter == '\t'; });
  const auto is_on_line = [&](std::string_view word) {
    return std::ranges::count(words, word) > 0;
  };
  // A command that asks for columns is not their header.
  if (line.starts_with('#') || is_on_line("--format") || is_on_line("-o")) return std::nullopt;
  const auto* const clue = std::ranges::find_if(kContentClues, [&](const ContentClue& each) {
    return line.starts_with(each.start) &&
           std::ranges::all_of(read_list(each.words, ' '), is_on_line);
  });
  if (clue == kContentClues.end()) return std::nullopt;
  return SiteFileContent{static_cast<std::size_t>(clue - kContentClues.begin()),
                         -std::ssize(words)};
}

}  // namespace

SiteFiles::Role SiteFileContent::role() const {
  return kContentClues[clue].role;
}

std::optional<SiteFileContent> recognise_site_file(const std::filesystem::path& path) {
  LineReader reader(path);
  std::optional<SiteFileContent> best;
  for (auto line = reader.next_line(); line && reader.line_number() <= kLinesToRecognise;
       line = reader.next_line()) {
    const auto content = recognise_site_line(lower_case(command_at_prompt(*line).value_or(*line)));
    if (content && (!best || *content < *best)) best = content;
  }
  return best;
}

}  // namespace fairwarp
