#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "host/formats/slurm/accounting/limit_keys.hpp"
#include "host/formats/slurm/accounting/sacctmgr_script.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/lines/pasted_lines.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

enum class SacctmgrVerb { kAdd, kModify, kRemove };
enum class SacctmgrEntity { kCluster, kAccount, kUser, kQos };

/// In lower case, as the database keeps them.
using CommandNames = std::vector<std::string>;

struct SacctmgrCommand {
  SacctmgrVerb verb{};
  SacctmgrEntity entity{};
  std::uint64_t line = 0;
  CommandNames names;
  // Where an association is added, or which ones change. An empty list means any.
  CommandNames clusters;
  CommandNames accounts;
  CommandNames partitions;
  CommandNames parents;
  SacctmgrScript::Settings settings;
};

/// sacctmgr takes the first letters of a word for the word. `least` of them tell it from others.
bool abbreviates(std::string_view letters, std::string_view word, std::size_t least) {
  return letters.size() >= least && same_word(letters, word.substr(0, letters.size()));
}

/// The position of the first of `words` that the letters begin, or its size.
std::size_t find_abbreviated(std::string_view letters,
                             std::initializer_list<std::string_view> words) {
  return std::ranges::find_if(words, [&](auto word) { return abbreviates(letters, word, 1); }) -
         words.begin();
}

/// The list that a key fills, or null for a setting.
CommandNames* list_of_key(SacctmgrCommand& command, std::string_view key) {
  const bool is_account = command.entity == SacctmgrEntity::kAccount;
  if (abbreviates(key, "Names", 1) || abbreviates(key, "Users", 4)) return &command.names;
  if (abbreviates(key, "Accounts", 3) || same_word(key, "Acct")) {
    return is_account ? &command.names : &command.accounts;
  }
  if (abbreviates(key, "Clusters", 3)) return &command.clusters;
  if (abbreviates(key, "Parent", is_account ? 2 : 4)) return &command.parents;
  return abbreviates(key, "Partitions", 3) ? &command.partitions : nullptr;
}

void read_command_arguments(SacctmgrCommand& command, std::span<const std::string_view> words) {
  bool sets = command.verb == SacctmgrVerb::kAdd;
  for (const std::string_view quoted : words) {
    const std::string word = without_quotes(quoted);
    if (is_spelled(word, "set where")) {
      sets = command.verb == SacctmgrVerb::kAdd || same_word(word, "set");
      continue;
    }
    const std::size_t equals = word.find('=');
    const std::string key = equals == std::string::npos ? "Name" : word.substr(0, equals);
    const std::string value = equals == std::string::npos ? word : word.substr(equals + 1);
    if (CommandNames* const list = list_of_key(command, key)) {
      for (const std::string_view name : read_list(value)) list->push_back(lower_case(name));
    } else if (sets && !key.empty()) {
      command.settings.push_back({command.line, key, value});
    } else {
      throw InputError(fmt::format(
          "{} is not a name, account, partition or cluster; is `set` missing?", excerpt(word)));
    }
  }
}

/// Nothing for a line that changes no association and no QOS.
std::optional<SacctmgrCommand> parse_sacctmgr_command(std::string_view text, std::uint64_t line) {
  if (is_pasted_line(text)) {
    text = command_at_prompt(text).value_or("");
    if (!text.starts_with("sacctmgr ") && !text.starts_with("sudo sacctmgr ")) return std::nullopt;
  }
  std::vector<std::string_view> words = split_outside_quotes(text, " \t");
  std::erase_if(words, [](std::string_view word) { return word.starts_with('-'); });
  while (!words.empty() && is_spelled(words.front(), "sudo sacctmgr sacctmgr:")) {
    words.erase(words.begin());
  }
  constexpr std::string_view kIdleVerbs =
      "archive clear dump exit help list ping quiet quit reconfigure show shutdown verbose version";
  if (words.empty() || is_spelled(words.front(), kIdleVerbs)) return std::nullopt;
  // Each verb and entity has two spellings.
  const std::initializer_list<std::string_view> verbs{"add",    "create", "modify",
                                                      "update", "remove", "delete"};
  std::size_t verb = find_abbreviated(words[0], verbs);
  if (verb == verbs.size()) verb = read_choice(words[0], verbs);
  if (words.size() < 3) throw InputError("the command names nothing; is the line cut off?");
  const std::initializer_list<std::string_view> entities{"cluster", "clusters", "accounts", "acct",
                                                         "user",    "users",    "qos"};
  std::size_t entity = find_abbreviated(words[1], entities);
  if (entity == entities.size()) {
    const std::initializer_list<std::string_view> others{"coordinators", "federations", "jobs",
                                                         "resources", "wckeys"};
    if (find_abbreviated(words[1], others) < others.size()) return std::nullopt;
    entity = read_choice(words[1],
                         {"cluster", "clusters", "account", "accounts", "user", "users", "qos"});
  }
  SacctmgrCommand command{static_cast<SacctmgrVerb>(verb / 2),
                          static_cast<SacctmgrEntity>(entity / 2), line};
  read_command_arguments(command, std::span(words).subspan(2));
  return command;
}

bool admits_name(const CommandNames& names, const std::string& name) {
  return names.empty() || std::ranges::find(names, name) != names.end();
}

CommandNames or_unnamed(const CommandNames& names) {
  return names.empty() ? CommandNames{""} : names;
}

/// Runs commands on what a new cluster starts with.
class CommandRunner {
 public:
  explicit CommandRunner(const std::string& file) {
    script_.associations.file = file;
    script_.qos.push_back({"normal"});
    add_row({.account = "root"}, {{0, "QOS", "normal"}});
    add_row({.account = "root", .user = "root", .is_default = true}, {});
  }

  void run(const SacctmgrCommand& command) {
    if (command.verb == SacctmgrVerb::kAdd && command.names.empty()) {
      throw InputError("the command does not name what to add");
    }
    if (command.entity == SacctmgrEntity::kQos) return run_on_qos(command);
    if (command.entity == SacctmgrEntity::kCluster) return change(0, command);
    if (command.verb != SacctmgrVerb::kAdd) {
      for (const std::size_t row : matching_rows(command)) change(row, command);
      return;
    }
    for (const std::string& name : command.names) {
      for (const std::string& cluster : or_unnamed(command.clusters)) add(command, name, cluster);
    }
  }

  SacctmgrScript finish() && {
    SacctmgrScript left{.qos = std::move(script_.qos)};
    left.associations.file = script_.associations.file;
    for (std::size_t row = 0; row < removed_.size(); ++row) {
      if (!removed_[row]) left.add(rows()[row], std::move(script_.settings[row]));
    }
    return left;
  }

 private:
  std::deque<AssociationRow>& rows() { return script_.associations.rows; }

  /// sacctmgr leaves an association that exists as it is, whatever the command would give it.
  void add_row(AssociationRow row, SacctmgrScript::Settings settings) {
    auto& by_name = row.user.empty() ? accounts_[row.account] : users_[row.user];
    const auto is_the_same = [&](std::size_t position) {
      const AssociationRow& old = rows()[position];
      return !removed_[position] && old.account == row.account && old.partition == row.partition &&
             (old.cluster == row.cluster || old.cluster.empty() || row.cluster.empty());
    };
    if (std::ranges::any_of(by_name, is_the_same)) return;
    row.id = removed_.size() + 1;
    by_name.push_back(script_.add(std::move(row), std::move(settings)));
    removed_.push_back(false);
  }

  void add(const SacctmgrCommand& command, const std::string& name, const std::string& cluster) {
    if (command.entity == SacctmgrEntity::kAccount) {
      return add_row({command.line, cluster, name, "", "", or_unnamed(command.parents).back()},
                     command.settings);
    }
    const auto named_default = std::ranges::find_if(command.settings, [](const auto& setting) {
      return is_spelled(setting.key, "DefaultAccount DefAcct");
    });
    CommandNames accounts = command.accounts;
    if (named_default != command.settings.end()) {
      if (accounts.empty()) accounts.push_back(lower_case(named_default->value));
      for (const std::size_t row : users_[name]) script_.settings[row].push_back(*named_default);
    }
    if (accounts.empty()) throw InputError("a user needs Account= or DefaultAccount=");
    for (const std::string& account : accounts) {
      for (const std::string& partition : or_unnamed(command.partitions)) {
        AssociationRow row{command.line, cluster, account, name, partition};
        row.is_default = users_[name].empty();
        add_row(std::move(row), command.settings);
      }
    }
  }

  std::vector<std::size_t> matching_rows(const SacctmgrCommand& command) {
    const auto& by_name = command.entity == SacctmgrEntity::kUser ? users_ : accounts_;
    std::vector<std::size_t> matches;
    const auto take = [&](const std::vector<std::size_t>& positions) {
      std::ranges::copy_if(positions, std::back_inserter(matches), [&](std::size_t position) {
        const AssociationRow& row = rows()[position];
        return admits_name(command.accounts, row.account) &&
               admits_name(command.partitions, row.partition) &&
               (row.cluster.empty() || admits_name(command.clusters, row.cluster));
      });
    };
    if (command.names.empty()) {
      for (const auto& [name, positions] : by_name) take(positions);
    }
    for (const std::string& name : command.names) {
      const auto found = by_name.find(name);
      if (found != by_name.end()) {
        take(found->second);
      } else if (command.verb != SacctmgrVerb::kRemove) {
        reject_unknown(name);
      }
    }
    return matches;
  }

  void change(std::size_t position, const SacctmgrCommand& command) {
    if (command.verb == SacctmgrVerb::kRemove) return remove(position);
    if (!command.parents.empty()) {
      rows()[position].parent = command.parents.back();
      rows()[position].line = command.line;
    }
    std::ranges::copy(command.settings, std::back_inserter(script_.settings[position]));
  }

  /// An account takes along all that lies under it.
  void remove(std::size_t position) {
    for (std::vector doomed{position}; !doomed.empty();) {
      const std::size_t gone = doomed.back();
      doomed.pop_back();
      if (gone == 0 || removed_[gone]) continue;
      removed_[gone] = true;
      for (std::size_t other = 0; rows()[gone].user.empty() && other < removed_.size(); ++other) {
        const AssociationRow& row = rows()[other];
        const std::string& above = row.user.empty() ? row.parent : row.account;
        if (above == rows()[gone].account) doomed.push_back(other);
      }
    }
  }

  void run_on_qos(const SacctmgrCommand& command) {
    auto& all = script_.qos;
    for (const std::string& name : command.names) {
      if (std::ranges::find(all, name, &SacctmgrScript::NamedQos::name) != all.end()) continue;
      if (command.verb == SacctmgrVerb::kModify) reject_unknown(name);
      all.push_back({name, command.settings});
    }
    // Adding a QOS that exists changes nothing.
    if (command.verb == SacctmgrVerb::kAdd) return;
    const auto is_named = [&](const auto& qos) { return admits_name(command.names, qos.name); };
    if (command.verb == SacctmgrVerb::kRemove) std::erase_if(all, is_named);
    for (auto& qos : all) {
      if (is_named(qos)) std::ranges::copy(command.settings, std::back_inserter(qos.settings));
    }
  }

  [[noreturn]] static void reject_unknown(const std::string& name) {
    throw InputError(
        fmt::format("no earlier line adds {}; add it, or mend the name", excerpt(name)));
  }

  SacctmgrScript script_;
  std::vector<bool> removed_;
  /// The rows of each name.
  std::map<std::string, std::vector<std::size_t>> accounts_;
  std::map<std::string, std::vector<std::size_t>> users_;
};

}  // namespace

SacctmgrScript read_sacctmgr_commands(const std::filesystem::path& path) {
  LineReader lines(path);
  CommandRunner runner(lines.name());
  while (const auto line = lines.next_line()) {
    try {
      if (const auto command = parse_sacctmgr_command(*line, lines.line_number())) {
        runner.run(*command);
      }
    } catch (const InputError& error) {
      lines.reject_line(error.what());
    }
  }
  return std::move(runner).finish();
}

}  // namespace fairwarp
