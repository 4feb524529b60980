#include "host/formats/maui/read_site.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/formats/maui/maui_cfg.hpp"
#include "host/formats/maui/torque_nodes.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp::maui {
namespace {

bool is_saved_diagnose(std::string_view start) {
  return std::ranges::any_of(read_list(start, '\n'), [](std::string_view line) {
    return line.starts_with("diagnosing job priority") ||
           (line.starts_with("FSWeight ") && line.find("-------") != line.npos);
  });
}

}  // namespace

void read_site(const SiteFiles& files, Site& site, const Notify& notify) {
  if (const auto saved = files.others.find("diagnose.txt"); saved != files.others.end()) {
    const std::string cause = fmt::format(
        "{} is not read: the output of diagnose or mdiag has neither the settings nor the jobs",
        saved->second.string());
    if (saved->second == files.named) {
      throw InputError(cause + "; name a folder with maui.cfg and the accounting logs");
    }
    notify(cause);
  }
  if (const auto file = files.others.find("maui.cfg"); file != files.others.end()) {
    site.other_rules.emplace_back(read_config(LineReader(file->second)));
  }
  const auto file = files.others.find("nodes");
  if (file != files.others.end() && site.nodes.size() == 0) {
    site.nodes = read_torque_nodes(LineReader(file->second), site.tres, notify);
  }
}

std::string_view recognise_site_file(std::string_view start) {
  if (is_saved_diagnose(start)) return "diagnose.txt";
  if (is_config(start)) return "maui.cfg";
  return is_torque_nodes(start) ? "nodes" : "";
}

}  // namespace fairwarp::maui
