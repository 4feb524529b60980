#include "host/formats/tiers/read_tiers.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <utility>

#include "host/formats/slurm/machine/read_nodes.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/formats/tiers/rules.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/lines/pasted_lines.hpp"
#include "host/text/values/nesting.hpp"
#include "host/text/words.hpp"

namespace fairwarp::tiers {
namespace {

constexpr std::size_t kMostTomlBytes = std::size_t{16} << 20;

/// The keys of `[[workers]]`, and those of a NodeName line that say the same.
constexpr std::array<std::string_view, 5> kWorkerKeys{"names", "cpus", "memory_mib", "gpus",
                                                      "features"};
constexpr std::array<std::string_view, 5> kWorkerNodeKeys{"NodeName", "CPUs", "RealMemory", "Gres",
                                                          "Features"};

toml::table parse_toml(const std::filesystem::path& path) {
  // It asks for the defaults, though LineReader would refuse it.
  if (std::error_code left_to_reader; file_size(path, left_to_reader) == 0) return {};
  LineReader lines(path);
  std::string text;
  while (const std::optional<std::string_view> line = lines.next_line()) {
    // Prompts keep their lines, and a comment need not be UTF-8.
    if (!is_pasted_line(*line) && !trimmed(*line).starts_with('#')) text.append(*line);
    text.push_back('\n');
    if (text.size() > kMostTomlBytes) lines.reject_file("is over the limit of 16 MiB");
    // toml++ bounds the nesting of brackets, but not that of dotted keys.
    check_nesting(std::ranges::count(line->substr(0, line->rfind('=')), '.'), lines.name());
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError(FileLine{path.string(), error.source().begin.line},
                     fmt::format("this is not TOML: {}", error.description()));
  }
}

/// As a Setting would hold it. A list has commas between its items.
std::string toml_value_text(const toml::node& value) {
  if (const auto* const text = value.as_string()) return text->get();
  if (const auto* const whole = value.as_integer()) return std::to_string(whole->get());
  if (const auto* const real = value.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* const flag = value.as_boolean()) return flag->get() ? "true" : "false";
  if (!value.is_array()) throw InputError("expected a word, a number, true or false");
  std::string items;
  for (const toml::node& item : *value.as_array()) {
    items += (items.empty() ? "" : ",") + toml_value_text(item);
  }
  return items;
}

class TiersReader {
 public:
  explicit TiersReader(const std::filesystem::path& path) : path_(path), file_(parse_toml(path)) {
    read_table("", file_);
    for (const auto& use : role_uses_) {
      at(use.first, *use.second,
         [&](const auto& text) { rules.check_role(role_named_by(use.first, text)); });
    }
  }

  TierRules rules;
  std::vector<ConfLine> workers;

 private:
  FileLine origin_of(const toml::node& value) const {
    return {path_.string(), value.source().begin.line};
  }

  /// Gives `take` the value's text. An InputError gains the place, the key and the value.
  template <class Take>
  void at(std::string_view key, const toml::node& value, Take take) const {
    std::string text;
    try {
      take(text = toml_value_text(value));
    } catch (const InputError& error) {
      throw InputError(origin_of(value),
                       fmt::format("{} = {}: {}", excerpt(key), excerpt(text), error.what()));
    }
  }

  void read_table(const std::string& stem, const toml::table& table) {
    for (const auto& [name, value] : table) {
      // The end of a name such as "a.b" is no field.
      const bool is_dotted_user = same_word(stem, "users.") && !value.is_table() &&
                                  name.str().find('.') != std::string_view::npos;
      read_value(fmt::format("{}{}{}", stem, name.str(), is_dotted_user ? ".role" : ""), value);
    }
  }

  void read_value(const std::string& key, const toml::node& value) {
    if (same_word(key, "workers") && value.is_array_of_tables()) {
      for (const toml::node& group : *value.as_array()) read_workers(*group.as_table());
    } else if (same_word(key, "workers") && value.is_table()) {
      read_workers(*value.as_table());
    } else if (value.is_table()) {
      read_table(key + '.', *value.as_table());
    } else {
      at(key, value, [&](const std::string& text) {
        if (same_word(key, "workers")) throw InputError("expected [[workers]] with their names");
        rules.set(key, text);
        if (!role_named_by(key, text).empty()) role_uses_.emplace_back(key, &value);
      });
    }
  }

  void read_workers(const toml::table& group) {
    ConfLine& line = workers.emplace_back(ConfLine{{{"NodeName", ""}}, origin_of(group)});
    for (const auto& [name, value] : group) {
      at(name.str(), value, [&, key = name.str()](const std::string& text) {
        const std::string_view known = nearest_word(key, kWorkerKeys);
        if (!same_word(key, known)) {
          throw InputError(fmt::format("workers have no such key; the nearest is {}", known));
        }
        if (known == "names") {
          line.pairs.front().value = text;
        } else if (!text.empty()) {
          const auto position = std::ranges::find(kWorkerKeys, known) - kWorkerKeys.begin();
          line.pairs.push_back(
              {std::string(kWorkerNodeKeys[position]), known == "gpus" ? "gpu:" + text : text});
        }
      });
    }
    if (line.name().empty()) line.reject("these workers have no names; add names = \"w[1-4]\"");
  }

  const std::filesystem::path& path_;
  toml::table file_;
  /// A role may be defined after it is given to someone.
  std::vector<std::pair<std::string, const toml::node*>> role_uses_;
};

}  // namespace

void read_tiers(const SiteFiles& files, Site& site, const Notify& notify) {
  TiersReader reader(files.others.at("tiers.toml"));
  site.other_rules.emplace_back(std::move(reader.rules));
  if (reader.workers.empty()) return;
  if (site.nodes.size() > 0) {
    return notify(reader.workers.front().origin.text() +
                  ": the site lists its nodes elsewhere, so these workers are not used");
  }
  KeyNotices notices(notify);
  read_nodes({.named = files.named}, reader.workers, site, notices);
}

}  // namespace fairwarp::tiers
