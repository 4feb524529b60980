#include "host/settings/key_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/formats/slurm/values.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {

void KeyNames::add_names(std::string_view names, KeySupport support, std::size_t row) {
  for (const std::string_view name : read_list(names, ' ')) {
    by_lower_case_.emplace(lower_case(name), known_.size());
    known_.push_back({std::string(name), support, row});
  }
}

const KeyNames::Known* KeyNames::find(std::string_view key) const {
  const auto found = by_lower_case_.find(lower_case(key));
  return found == by_lower_case_.end() ? nullptr : &known_[found->second];
}

const KeyNames::Known& KeyNames::at(std::string_view key) const {
  if (const Known* const known = find(key)) return *known;
  reject(key, nearest(key));
}

std::string_view KeyNames::nearest(std::string_view key) const {
  // A key whose value was refused gets neither itself nor another of its names as advice.
  const Known* const same = find(key);
  std::vector<std::string_view> others;
  for (const Known& known : known_) {
    if (same == nullptr || known.row != same->row) others.emplace_back(known.name);
  }
  return nearest_word(key, others);
}

void KeyNames::reject(std::string_view key, std::string_view nearest_key) const {
  throw InputError(fmt::format(fmt::runtime(refusal_), fmt::arg("key", key),
                               fmt::arg("quoted", excerpt(key)), fmt::arg("nearest", nearest_key)));
}

std::optional<NamedKey> NamedKey::split(std::string_view whole) {
  const std::size_t first = whole.find('.');
  const std::size_t last = whole.rfind('.');
  if (first == last) return std::nullopt;
  return NamedKey{std::string(whole.substr(0, first)),
                  std::string(whole.substr(first + 1, last - first - 1)),
                  std::string(whole.substr(last + 1))};
}

bool set_named_key(std::string_view whole, const NamedKey& named, const KeyNames& site_wide,
                   std::initializer_list<KeyFamily> families) {
  std::vector<std::string_view> names(families.size());
  std::ranges::transform(families, names.begin(), &KeyFamily::name);
  const KeyFamily& family =
      *std::ranges::find(families, nearest_word(named.family, names), &KeyFamily::name);
  const KeyNames::Known* const known = family.keys.find(named.key);
  if (known != nullptr && same_word(named.family, family.name) && !named.name.empty()) {
    return family.set();
  }
  site_wide.reject(whole,
                   fmt::format("{}.{}.{}", family.name, named.name.empty() ? "NAME" : named.name,
                               known != nullptr ? std::string_view(known->name)
                                                : family.keys.nearest(named.key)));
}

void reject_value(std::string_view key, std::string_view value, const Message& problem,
                  const FileLine& where) {
  const Message line = fmt::format("{} is {}: ", key, excerpt(value)) + problem;
  throw where.file.empty() ? InputError(line) : InputError(where, line);
}

void apply_each(std::span<const Setting> settings,
                const std::function<void(const Setting&)>& apply) {
  for (const Setting& setting : settings) {
    try {
      apply(setting);
    } catch (const InputError& error) {
      throw InputError(setting, error.message());
    }
  }
}

}  // namespace fairwarp
