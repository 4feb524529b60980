#pragma once

// How every scheduler looks up, reads and prints its settings. A scheduler holds only the rows:
//
//     const KeyTable<Queue> keys("a queue has no {key}; try {nearest}", {
//         {"Slots", &Queue::slots, read_count, write_count},  // a member, its reader and writer
//         {"Limit MaxTime", set_limit},                       // two names for one function
//         {"Comment Owner", KeySupport::kWithoutEffect},
//         {"Window", KeySupport::kNotModelled, is_blank},     // which does no harm if it is blank
//     });

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "host/settings/setting.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {

enum class KeySupport : std::uint8_t {
  kModelled,
  kWithoutEffect,  ///< It cannot change a schedule.
  kNotModelled,    ///< It can change a schedule, and is passed over.
};

/// The names in a KeyTable, which match in any letter case.
class KeyNames {
 public:
  struct Known {
    std::string name;
    KeySupport support;
    std::size_t row;
  };

  /// `refusal` is the error for an unknown key, in which `{key}` or `{quoted}` stands for that key
  /// and `{nearest}` for a known one. It must outlive the table.
  explicit KeyNames(std::string_view refusal) : refusal_(refusal) {}

  std::span<const Known> all() const { return known_; }
  /// Null if the key is unknown.
  const Known* find(std::string_view key) const;
  /// Throws InputError if the key is unknown.
  const Known& at(std::string_view key) const;
  /// The other name that is spelled most like `key`, and of equals the first.
  std::string_view nearest(std::string_view key) const;
  [[noreturn]] void reject(std::string_view key, std::string_view nearest_key) const;

 protected:
  void add_names(std::string_view names, KeySupport support, std::size_t row);

 private:
  std::string_view refusal_;
  std::vector<Known> known_;
  std::map<std::string, std::size_t> by_lower_case_;
};

/// The keys of a `Record`. `Context` is what else some of them need, such as a TresCatalog.
template <class Record, class... Context>
class KeyTable : public KeyNames {
  using Text = std::string_view;
  using Write = std::function<std::optional<std::string>(const Record&)>;

 public:
  /// Its names have blanks between them. Whatever reads a value throws InputError with what it
  /// expected.
  struct Row {
    /// `set` takes the record, the value and, if it wishes, the context. It may return false for a
    /// value that is not modelled.
    template <class Set>
      requires std::invocable<Set, Record&, Text> || std::invocable<Set, Record&, Text, Context&...>
    Row(Text keys, Set set, Write print = {}) : names(keys), write(std::move(print)) {
      read = [set](Record& record, Text value, [[maybe_unused]] Context&... context) {
        if constexpr (std::invocable<Set, Record&, Text>) {
          return is_modelled(set, record, value);
        } else {
          return is_modelled(set, record, value, context...);
        }
      };
    }

    /// A key that is one member, or a nested() one.
    template <std::invocable<Record&> Member, class Parse>
    Row(Text keys, Member member, Parse parse)
        : Row(keys, [member, parse](Record& record, Text value) {
            auto& field = std::invoke(member, record);
            field = static_cast<std::remove_reference_t<decltype(field)>>(parse(value));
          }) {}

    /// The same for one that list() prints.
    template <std::invocable<Record&> Member, class Parse, class Print>
    Row(Text keys, Member member, Parse parse, Print print) : Row(keys, member, parse) {
      write = [member, print](const Record& record) { return print(std::invoke(member, record)); };
    }

    /// Keys that set nothing. `is_idle` tells the values with which they leave a schedule as it is.
    Row(Text keys, KeySupport level, bool (*is_idle)(Text) = nullptr)
        : Row(keys, [level, is_idle](Record&, Text value) {
            return level == KeySupport::kWithoutEffect || (is_idle != nullptr && is_idle(value));
          }) {
      support = level;
    }

    std::string names;
    KeySupport support = KeySupport::kModelled;
    std::function<bool(Record&, Text, Context&...)> read;
    Write write;
  };

  KeyTable(Text refusal, std::initializer_list<Row> rows) : KeyNames(refusal) { add(rows); }

  void add(std::initializer_list<Row> rows) {
    for (const Row& row : rows) {
      add_names(row.names, row.support, rows_.size());
      rows_.push_back(row);
    }
  }

  /// Returns false if the value would change a schedule and is not modelled. Throws InputError for
  /// an unknown key or a wrong value.
  bool set(Record& record, Text key, Text value, Context&... context) const {
    return rows_[at(key).row].read(record, value, context...);
  }

  /// Appends what each row writes, in order, with `prefix` before the key.
  void list(const Record& record, std::vector<Setting>& settings,
            const std::string& prefix = "") const {
    for (const Row& row : rows_) {
      if (auto value = row.write ? row.write(record) : std::nullopt) {
        settings.push_back({prefix + row.names.substr(0, row.names.find(' ')), std::move(*value)});
      }
    }
  }

 private:
  template <class Set, class... Arguments>
  static bool is_modelled(const Set& set, Arguments&... arguments) {
    if constexpr (std::is_void_v<decltype(set(arguments...))>) {
      set(arguments...);
      return true;
    } else {
      return set(arguments...);
    }
  }

  std::vector<Row> rows_;
};

/// For a row: the member `inner` of the record's member `outer`.
template <class Outer, class Inner>
auto nested(Outer outer, Inner inner) {
  return [outer, inner](auto& record) -> auto& { return record.*outer.*inner; };
}

/// `family.NAME.Key`, such as `partition.gpu.MaxTime`. The name may itself hold dots.
struct NamedKey {
  std::string family;
  std::string name;
  std::string key;

  /// Absent if `whole` has fewer than two dots.
  static std::optional<NamedKey> split(std::string_view whole);
};

struct KeyFamily {
  std::string_view name;
  const KeyNames& keys;
  /// Sets the key on what has that name, and returns what KeyTable::set() does.
  std::function<bool()> set;
};

/// Hands `named` to its family. If the family or the key is unknown or the name is empty, it throws
/// the refusal of `site_wide`, the scheduler's plain keys, with the nearest `family.NAME.Key`.
bool set_named_key(std::string_view whole, const NamedKey& named, const KeyNames& site_wide,
                   std::initializer_list<KeyFamily> families);

/// Throws InputError with `KEY is 'value': problem`, after the place if there is one.
[[noreturn]] void reject_value(std::string_view key, std::string_view value, const Message& problem,
                               const FileLine& where);

/// The value as `read` takes it. An InputError gains the key, the value and the place.
template <class Read>
auto read_value(std::string_view key, std::string_view value, Read read,
                const FileLine& where = {}) {
  try {
    return read(value);
  } catch (const InputError& error) {
    reject_value(key, value, error.message(), where);
  }
}

/// Calls `apply` with each setting. An InputError gains that setting as its origin.
void apply_each(std::span<const Setting> settings,
                const std::function<void(const Setting&)>& apply);

}  // namespace fairwarp
