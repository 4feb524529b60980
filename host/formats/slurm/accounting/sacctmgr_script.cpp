#include "host/formats/slurm/accounting/sacctmgr_script.hpp"

#include <fmt/format.h>

#include "host/formats/slurm/accounting/accounting_keys.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/settings/key_notices.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

/// Follows the quotes through a text, letter by letter.
class QuoteState {
 public:
  /// Returns whether the letter opens or closes a quote.
  bool take(char letter) {
    const bool is_mark = is_open() ? letter == open_ : letter == '\'' || letter == '"';
    if (is_mark) open_ = is_open() ? '\0' : letter;
    return is_mark;
  }
  bool is_open() const { return open_ != '\0'; }

 private:
  char open_ = '\0';
};

template <class Set>
void apply_script_settings(const SacctmgrScript& script, const SacctmgrScript::Settings& settings,
                           KeyNotices& unmodelled, Set set) {
  for (const auto& each : settings) {
    const FileLine origin{script.associations.file, each.line};
    const auto take = [&](std::string_view value) { return set(each.key, value); };
    if (!read_value(each.key, each.value, take, origin))
      unmodelled.not_modelled(origin, each.key, each.value);
  }
}

}  // namespace

std::size_t SacctmgrScript::add(AssociationRow row, Settings own) {
  associations.add() = std::move(row);
  settings.push_back(std::move(own));
  return settings.size() - 1;
}

void create_qos(const SacctmgrScript& script, Site& site, const Notify& notify) {
  KeyNotices unmodelled(notify);
  for (const auto& [name, settings] : script.qos) {
    const QosId qos = site.ensure_qos(name);
    apply_script_settings(script, settings, unmodelled, [&](const auto& key, const auto& value) {
      return set_qos_key(site, qos, key, value);
    });
  }
}

void create_associations(const SacctmgrScript& script, Site& site, const Notify& notify) {
  const RowAssociations placed = build_association_tree(script.associations, site);
  KeyNotices unmodelled(notify);
  // Parents go first, since `QOS+=` adds to what an association inherits.
  for (const auto& each : rows_by_association(placed)) {
    apply_script_settings(script, script.settings[each.second], unmodelled,
                          [&](const auto& key, const auto& value) {
                            return set_association_key(site, each.first, key, value);
                          });
  }
}

std::string without_quotes(std::string_view text) {
  std::string plain;
  QuoteState quote;
  for (const char letter : trimmed(text)) {
    if (!quote.take(letter)) plain += letter;
  }
  return plain;
}

std::vector<std::string_view> split_outside_quotes(std::string_view line,
                                                   std::string_view separators) {
  std::vector<std::string_view> pieces;
  QuoteState quote;
  std::size_t begin = 0;
  std::size_t at = 0;
  for (; at < line.size(); ++at) {
    if (quote.take(line[at]) || quote.is_open()) continue;
    if (line[at] == '#' && (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t')) break;
    if (separators.find(line[at]) == std::string_view::npos) continue;
    pieces.push_back(line.substr(begin, at - begin));
    begin = at + 1;
  }
  if (quote.is_open()) throw InputError("a quote is not closed; is the line cut off?");
  pieces.push_back(line.substr(begin, at - begin));
  std::erase_if(pieces, [](std::string_view piece) { return trimmed(piece).empty(); });
  return pieces;
}

}  // namespace fairwarp
