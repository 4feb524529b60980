#include "host/formats/lsf/config_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "host/formats/lsf/host_names.hpp"
#include "host/formats/lsf/keys.hpp"
#include "host/formats/lsf/sections.hpp"
#include "host/formats/lsf/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp::lsf {
namespace {

/// Walks over groups recurse so deep at most.
constexpr std::size_t kMaxGroupDepth = 100;

class ConfigReader {
 public:
  explicit ConfigReader(LsfRules& rules) : rules_(rules) {}

  void add(const Stanza& stanza) {
    const std::string section = lower_case(stanza.section);
    if (section == "parameters") return fill(rules_.parameters, stanza, "");
    if (section == "queue") return add_queue(stanza);
    if (section == "usergroup") return add_rows(rules_.user_groups, stanza, "GROUP_NAME");
    if (section == "user") return add_rows(rules_.users, stanza, "USER_NAME");
    if (section == "host") return add_rows(rules_.hosts, stanza, "HOST_NAME");
    if (section == "hostgroup") return add_host_group(stanza);
    if (section == "hostpartition") return add_host_partition(stanza);
    unmodelled.insert("the section " + excerpt(stanza.section));
  }

  std::set<std::string> unmodelled;

 private:
  template <class Record>
  void fill(Record& record, const Stanza& stanza, std::string_view name_key) {
    for (const StanzaField& field : stanza.fields) {
      if (field.key == name_key || asks_for_default(field.value)) continue;
      const bool is_modelled =
          field.read([&](std::string_view value) { return set_key(record, field.key, value); });
      if (!is_modelled && !is_harmless_key(field.key)) unmodelled.insert(field.key);
      if (field.key == "GROUP_MEMBER" && read_names(field.value) == Names{"!"}) {
        unmodelled.insert("members that egroup supplies");
      }
    }
  }

  /// One row may name several, as in `node[1-8]`.
  template <class Table>
  void add_rows(Table& table, const Stanza& stanza, std::string_view name_key) {
    typename Table::mapped_type record;
    fill(record, stanza, name_key);
    const StanzaField& name = stanza.required(name_key);
    for (const std::string& each : name.read(expand_names)) {
      const bool is_new =
          table.emplace(same_word(each, "default") ? "default" : each, record).second;
      if (!is_new) name.reject("it is defined twice");
      if (table.size() > kMaxNamedNodes) {
        name.reject(fmt::format("the section is over the limit of {} names", kMaxNamedNodes));
      }
    }
  }

  void add_queue(const Stanza& stanza) {
    const StanzaField& name = stanza.required("QUEUE_NAME");
    if (std::ranges::count(rules_.queues, name.value, &QueueRules::name) > 0) {
      name.reject("it is defined twice");
    }
    QueueRules& queue = rules_.queues.emplace_back(QueueRules{.name = name.value});
    fill(queue, stanza, name.key);
    for (const StanzaField& field : stanza.fields) {
      if (field.key == "DESCRIPTION") queue.description = field.value;
      if (field.key == "HOSTS" && field.value.find('+') != std::string::npos) {
        unmodelled.insert("preferences in HOSTS");
      }
    }
  }

  void add_host_group(const Stanza& stanza) {
    const StanzaField& name = stanza.required("GROUP_NAME");
    const Names members = stanza.required("GROUP_MEMBER").read(read_names);
    if (!rules_.host_groups.emplace(name.value, members).second) name.reject("it is defined twice");
  }

  void add_host_partition(const Stanza& stanza) {
    HostPartition partition{.name = stanza.required("HPART_NAME").value};
    stanza.required("HOSTS");
    stanza.required("USER_SHARES");
    fill(partition, stanza, "HPART_NAME");
    rules_.host_partitions.push_back(std::move(partition));
  }

  LsfRules& rules_;
};

using Nesting = std::map<std::string, Names, std::less<>>;

/// How many levels of groups `name` has. `known` holds those that are done.
std::size_t levels_of(std::string_view name, const Nesting& groups, std::size_t above,
                      std::map<std::string_view, std::size_t>& known) {
  const auto group = groups.find(name.substr(name.starts_with('~') ? 1 : 0));
  if (group == groups.end()) return 0;
  std::size_t& levels = known[group->first];
  if (above + levels >= kMaxGroupDepth) {
    throw InputError(fmt::format("the group {} contains itself, or is over {} levels deep",
                                 excerpt(name), kMaxGroupDepth));
  }
  if (levels > 0) return levels;
  std::size_t below = 0;
  for (const std::string& member : group->second) {
    below = std::max(below, levels_of(member, groups, above + 1, known));
  }
  return levels = below + 1;
}

void check_nesting(const Nesting& groups) {
  std::map<std::string_view, std::size_t> known;
  for (const auto& [name, members] : groups) levels_of(name, groups, 0, known);
}

}  // namespace

void report_unmodelled(const std::filesystem::path& file, const std::set<std::string>& keys,
                       const Notify& notify) {
  if (keys.empty()) return;
  notify(fmt::format("{}: not modelled: {}", file.string(), fmt::join(keys, ", ")));
}

void report_sections(const std::filesystem::path& file, const Notify& notify) {
  if (std::error_code left_to_reader; file_size(file, left_to_reader) == 0) return;
  constexpr std::string_view kBegin = "Begin";
  std::set<std::string> sections;
  LineReader lines(file);
  while (const auto whole = lines.next()) {
    const std::string_view line = trimmed(whole->substr(0, whole->find('#')));
    if (!same_word(line.substr(0, line.find_first_of(" \t")), kBegin)) continue;
    sections.insert("the section " + excerpt(trimmed(line.substr(kBegin.size()))));
  }
  report_unmodelled(file, sections, notify);
}

void check_groups(const LsfRules& rules) {
  Nesting user_groups;
  for (const auto& [name, group] : rules.user_groups) {
    Names& below = user_groups[name] = group.members;
    for (const ShareEntry& entry : group.shares) {
      if (entry.kind == ShareEntry::Kind::kNamed) below.push_back(entry.name);
    }
  }
  check_nesting(user_groups);
  check_nesting(rules.host_groups);
}

void read_config_file(const std::filesystem::path& file, LsfRules& rules, const Notify& notify) {
  ConfigReader reader(rules);
  for (const Stanza& stanza : read_stanzas(file, notify)) reader.add(stanza);
  try {
    check_groups(rules);
  } catch (const InputError& error) {
    throw InputError(FileLine{file.string()}, error.message());
  }
  for (const auto& [name, members] : rules.host_groups) {
    if (rules.hosts.erase(name) > 0) reader.unmodelled.insert("the Host row of the group " + name);
  }
  report_unmodelled(file, reader.unmodelled, notify);
}

}  // namespace fairwarp::lsf
