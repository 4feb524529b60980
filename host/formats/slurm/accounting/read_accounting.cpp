#include "host/formats/slurm/accounting/read_accounting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/formats/slurm/accounting/captured_usage.hpp"
#include "host/formats/slurm/accounting/sacctmgr_script.hpp"
#include "host/formats/slurm/accounting/sacctmgr_tables.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// Takes each part from the best file that has it.
class AccountingReader {
 public:
  AccountingReader(const SiteFiles& files, Site& site, const Notify& notify)
      : files_(files), site_(site), notify_(notify) {}

  void read() {
    if (files_.tres) read_tres_table(*files_.tres, site_.tres);
    read_scripts();
    const bool has_qos = read_qos();
    const bool has_tree = files_.associations || files_.dump || files_.commands;
    if (files_.assoc_mgr) read_controller(*files_.assoc_mgr, has_tree, has_qos);
    if (files_.sshare) {
      sshare_ =
          read_sshare_table(*files_.sshare, !has_tree && controller_.usage.empty(), site_.tres);
    }
    UsageRows& usage = controller_.usage.empty() ? sshare_ : controller_;

    if (has_tree) read_tree(usage.associations);
    if (usage.usage.empty()) return note_missing_usage();
    const RowAssociations placed =
        has_tree ? match_rows(usage.associations, site_.associations) : make_tree_from(usage);
    take_usage(usage, placed, site_, notify_);
    if (std::string evidence = evidence_of_hidden_rows(usage, site_.associations);
        !evidence.empty()) {
      site_.hidden.usage = std::move(evidence);
    } else if (usage.usage.size() + 1 < site_.associations.size()) {
      // A tree may have the user root without any file naming it.
      notify_(
          fmt::format("{} has {} of the {} associations, so the rest have no usage; is it cut off?",
                      usage.associations.file, usage.usage.size(), site_.associations.size()));
    }
    if (sshare_.usage.empty()) return;
    take_figures(&usage == &sshare_ ? placed
                                    : match_rows(sshare_.associations, site_.associations));
  }

 private:
  /// Reads only those that have to stand in for a table.
  void read_scripts() {
    const bool needs_dump = !files_.associations || (!files_.qos && !files_.commands);
    const bool needs_commands = !files_.qos || (!files_.associations && !files_.dump);
    if (files_.dump && needs_dump) dump_ = read_sacctmgr_dump(*files_.dump);
    if (files_.commands && needs_commands) commands_ = read_sacctmgr_commands(*files_.commands);
  }

  /// Returns whether any file of sacctmgr's has them.
  bool read_qos() {
    if (files_.qos) {
      read_qos_table(*files_.qos, site_, notify_);
    } else if (files_.commands) {
      create_qos(commands_, site_, notify_);
    } else if (!dump_.qos.empty()) {
      create_qos(dump_, site_, notify_);
    } else {
      return false;
    }
    return true;
  }

  void read_controller(const std::filesystem::path& path, bool has_tree, bool has_qos) {
    const auto rest = [](bool known) { return known ? TakeLimits::kUnlisted : TakeLimits::kAll; };
    controller_ = read_assoc_mgr(path, rest(has_tree), rest(has_qos), site_);
    // Without a machine there is no schedule for them to change.
    if (!has_qos && site_.qos.size() > 1 && !site_.partitions.empty()) {
      notify_(
          "the flags and usage factors of the QOS are not known; save them with `sacctmgr -P "
          "show qos > sacctmgr-qos.psv`");
    }
  }

  void read_tree(const AssociationRows& captured) {
    if (!files_.associations) {
      return create_associations(files_.dump ? dump_ : commands_, site_, notify_);
    }
    AssociationRows list = read_association_table(*files_.associations, site_, notify_);
    if (std::ranges::all_of(list.rows, &std::string::empty, &AssociationRow::parent)) {
      borrow_parents(list, captured);
    }
    build_association_tree(list, site_);
  }

  /// For sacctmgr's default columns, which do not show the tree.
  void borrow_parents(AssociationRows& list, const AssociationRows& captured) {
    std::map<std::string, std::string> parents{{"root", ""}};
    for (const AssociationRow& row : captured.rows) {
      if (row.user.empty()) parents.emplace(lower_case(row.account), row.parent);
    }
    bool guessed = false;
    for (AssociationRow& row : list.rows) {
      if (!row.user.empty()) continue;
      const auto found = parents.find(lower_case(row.account));
      guessed = guessed || found == parents.end();
      if (found != parents.end()) row.parent = found->second;
    }
    if (guessed) {
      notify_(list.file +
              " names no parents, so accounts are put under root; add ParentName to "
              "sacctmgr's format");
    }
  }

  RowAssociations make_tree_from(const UsageRows& usage) {
    const std::string& file = usage.associations.file;
    if (usage.is_classic && !site_.has_settings) {
      site_.has_settings = true;
      site_.settings = {{"PriorityType", "priority/multifactor", {file}},
                        {"PriorityFlags", "NO_FAIR_TREE", {file}}};
      notify_(file + " is not from Fair Tree, so the classic algorithm is used; " + option("set") +
              " takes PriorityFlags=DEPTH_OBLIVIOUS and FairShareDampeningFactor");
    }
    return build_association_tree(usage.associations, site_);
  }

  void note_missing_usage() {
    const SiteFiles::File& file = files_.assoc_mgr ? files_.assoc_mgr : files_.sshare;
    if (site_.has_associations && file) {
      site_.hidden.usage = file->filename().string() + " lists no associations";
    }
  }

  void take_figures(const RowAssociations& placed) {
    for (const auto& [assoc, row] : rows_by_association(placed)) {
      site_.captured_shares.emplace_hint(site_.captured_shares.end(), assoc, sshare_.figures[row]);
    }
  }

  const SiteFiles& files_;
  Site& site_;
  const Notify& notify_;
  SacctmgrScript commands_;
  SacctmgrScript dump_;
  UsageRows controller_;
  UsageRows sshare_;
};

}  // namespace

void read_accounting(const SiteFiles& files, Need need, Site& site, const Notify& notify) {
  AccountingReader(files, site, notify).read();
  if (need == Need::kRequired && !site.has_associations) {
    throw InputError(
        fmt::format("{} has no associations; save them with `sshare -a -l -m -P > "
                    "sshare.psv`, or with `fairwarp capture`",
                    files.named.string()));
  }
}

}  // namespace fairwarp
