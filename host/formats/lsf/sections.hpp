#pragma once

// The syntax that lsb.params, lsb.queues, lsb.users and lsb.hosts share.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "host/settings/key_table.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp::lsf {

/// A `KEY = value`, or a table's cell under its heading.
struct StanzaField {
  /// In capitals.
  std::string key;
  std::string value;
  FileLine origin;

  template <class Read>
  auto read(Read reader) const {
    return read_value(key, value, reader, origin);
  }
  [[noreturn]] void reject(const Message& problem) const {
    reject_value(key, value, problem, origin);
  }
};

/// A section of `KEY = value` lines, or one row of a section that is a table.
struct Stanza {
  /// The word after `Begin`, as written.
  std::string section;
  FileLine origin;
  std::vector<StanzaField> fields;

  /// The value of a key that it must have.
  const StanzaField& required(std::string_view key) const;
};

/// Of `#if time(...)` it takes the `#else` branch, and says so.
std::vector<Stanza> read_stanzas(const std::filesystem::path& file, const Notify& notify);

}  // namespace fairwarp::lsf
