#include "host/formats/slurm/accounting/sacctmgr_script.hpp"

#include <fmt/format.h>

#include <algorithm>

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

/// sacctmgr takes the first letters of a key for the key. Where they begin several, the shortest is
/// meant. Empty if they begin none.
std::string whole_key(std::string_view key, const KeyNames& keys) {
  if (keys.find(key) != nullptr) return std::string(key);
  const std::string sign(key.ends_with('+') || key.ends_with('-') ? key.substr(key.size() - 1)
                                                                  : "");
  const std::string_view letters = key.substr(0, key.size() - sign.size());
  std::string_view whole;
  for (const KeyNames::Known& known : keys.all()) {
    const std::string_view name = known.name;
    const bool fits = letters.size() > 1 && same_word(name.substr(0, letters.size()), letters) &&
                      name.ends_with(sign);
    if (fits && (whole.empty() || name.size() < whole.size())) whole = name;
  }
  return std::string(whole);
}

/// Hands a script's settings to set_qos_key() or set_association_key().
struct ScriptSettings {
  const std::string& file;
  const KeyNames& keys;
  Site& site;
  KeyNotices notices;

  /// `qos` is empty for an association.
  template <class Set>
  void apply(const SacctmgrScript::Settings& settings, const std::string& qos, Set set) {
    for (const auto& each : settings) {
      const FileLine origin{file, each.line};
      const std::string key = whole_key(each.key, keys);
      const auto take = [&](std::string_view value) { return set(key, value); };
      if (key.empty()) {
        notices.unknown_key(origin, each.key, keys.nearest(each.key));
      } else if (!read_value(each.key, each.value, take, origin)) {
        add_unmodelled_rule({keys.at(key).name, each.value, origin}, qos, site);
      }
    }
  }
};

}  // namespace

std::size_t SacctmgrScript::add(AssociationRow row, Settings own) {
  associations.add() = std::move(row);
  settings.push_back(std::move(own));
  return settings.size() - 1;
}

void add_unmodelled_rule(const SiteSetting& setting, const std::string& qos, Site& site) {
  const bool is_flags = setting.key.starts_with("Flags");
  const std::string name = is_flags ? "Flags=" + setting.value : setting.key;
  const auto is_same = [&](const Unmodelled& each) {
    return each.name == name && each.holder == qos;
  };
  if (std::ranges::any_of(site.unmodelled, is_same)) return;
  site.unmodelled.push_back({name, setting.origin.text() + ": " + excerpt(setting.value),
                             qos.empty() ? Reach::kEveryJob : Reach::kQos, qos});
}

void create_qos(const SacctmgrScript& script, Site& site, const Notify& notify) {
  ScriptSettings reader{script.associations.file, qos_keys(), site, KeyNotices(notify)};
  for (const auto& [name, settings] : script.qos) {
    const QosId qos = site.ensure_qos(name);
    reader.apply(settings, lower_case(name), [&](const auto& key, const auto& value) {
      return set_qos_key(site, qos, key, value);
    });
  }
}

void create_associations(const SacctmgrScript& script, Site& site, const Notify& notify) {
  const RowAssociations placed = build_association_tree(script.associations, site);
  ScriptSettings reader{script.associations.file, association_keys(), site, KeyNotices(notify)};
  // Parents go first, since `QOS+=` adds to what an association inherits.
  for (const auto& each : rows_by_association(placed)) {
    reader.apply(script.settings[each.second], "", [&](const auto& key, const auto& value) {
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
