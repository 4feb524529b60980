#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "host/formats/slurm/accounting/sacctmgr_script.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// Colons part the fields, but `MaxWall=1:00:00` and `GrpTRES=gres/gpu:a100=2` have their own.
SacctmgrScript::Settings dump_settings(std::span<const std::string_view> pieces,
                                       std::uint64_t line) {
  SacctmgrScript::Settings settings;
  bool lacks_figure = false;
  for (const std::string_view piece : pieces) {
    const std::size_t equals = piece.find('=');
    const bool is_field = equals != std::string_view::npos && !lacks_figure;
    if (is_field) {
      settings.push_back({line, std::string(trimmed(piece.substr(0, equals))),
                          without_quotes(piece.substr(equals + 1))});
    } else if (settings.empty()) {
      throw InputError(fmt::format("expected Key=Value, but found {}", excerpt(piece)));
    } else {
      settings.back().value += ':' + without_quotes(piece);
    }
    const std::string_view last_item = piece.substr(piece.find_last_of(",=") + 1);
    lacks_figure = last_item.starts_with("gres/");
  }
  return settings;
}

class DumpReader {
 public:
  explicit DumpReader(const std::string& file) { script_.associations.file = file; }

  /// Takes `Account - 'a1':Fairshare=3` or the like.
  void take(std::string_view text, std::uint64_t line) {
    const std::vector<std::string_view> pieces = split_outside_quotes(text, ":");
    if (pieces.empty()) return;
    const std::size_t dash = pieces.front().find('-');
    const std::string name =
        dash == std::string_view::npos ? "" : without_quotes(pieces.front().substr(dash + 1));
    if (name.empty()) {
      throw InputError(
          fmt::format("expected a line such as Account - 'name', but found {}", excerpt(text)));
    }
    SacctmgrScript::Settings settings = dump_settings(std::span(pieces).subspan(1), line);
    enum Entity { kCluster, kParent, kAccount, kUser, kQos };
    switch (static_cast<Entity>(read_choice(trimmed(pieces.front().substr(0, dash)),
                                            {"Cluster", "Parent", "Account", "User", "QOS"}))) {
      case kCluster:
        cluster_ = name;
        parent_ = "root";
        return add({.line = line, .account = "root"}, std::move(settings));
      case kParent: parent_ = name; return;
      case kAccount:
        return add({.line = line, .account = name, .parent = parent_}, std::move(settings));
      case kUser: return add({.line = line, .account = parent_, .user = name}, std::move(settings));
      case kQos: return script_.qos.push_back({name, std::move(settings)});
    }
  }

  SacctmgrScript finish() && { return std::move(script_); }

 private:
  void add(AssociationRow row, SacctmgrScript::Settings settings) {
    row.cluster = cluster_;
    const auto is_partition = [](const auto& each) { return same_word(each.key, "Partition"); };
    if (const auto found = std::ranges::find_if(settings, is_partition); found != settings.end()) {
      row.partition = found->value;
      settings.erase(found);
    }
    script_.add(std::move(row), std::move(settings));
  }

  SacctmgrScript script_;
  std::string cluster_;
  std::string parent_ = "root";
};

}  // namespace

SacctmgrScript read_sacctmgr_dump(const std::filesystem::path& path) {
  LineReader lines(path);
  DumpReader dump(lines.name());
  while (const auto line = lines.next()) {
    try {
      dump.take(*line, lines.line_number());
    } catch (const InputError& error) {
      lines.reject_line(error.what());
    }
  }
  return std::move(dump).finish();
}

}  // namespace fairwarp
