#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/settings/key_table.hpp"

namespace fairwarp {

/// One job, node, partition or the like, as `scontrol show` prints it.
struct ScontrolRecord {
  struct Field {
    std::string_view key;
    std::string_view value;
  };

  /// In the order printed. A word that is not `Key=...` belongs to the value before it.
  std::vector<Field> fields;
  /// The whole record on one line. Fields point into it.
  std::string_view text;
  /// Its last line, if the file stops there without a line end. Otherwise 0.
  std::uint64_t unended_line = 0;

  /// The first value of a key, in the letter case that scontrol prints.
  std::optional<std::string_view> find(std::string_view key) const;

  /// The value as `read` takes it. Throws InputError, with the key and the value, if the key is
  /// missing or `read` throws.
  template <class Read>
  auto get(std::string_view key, Read read) const {
    const std::optional<std::string_view> value = find(key);
    if (!value) reject_missing(key);
    return read_value(key, *value, read);
  }

  [[noreturn]] static void reject_missing(std::string_view key);
};

/// One record that is in memory. Words before its first key are in no field.
ScontrolRecord split_scontrol_record(std::string_view line);

/// Calls `take` for each record, with or without `-o`. A record begins with one of `first_keys`;
/// lines before the first, such as "No jobs in the system", are passed over. An InputError from
/// `take` gets the file and the record's first line.
void read_scontrol_records(const std::filesystem::path& path,
                           std::initializer_list<std::string_view> first_keys,
                           const std::function<void(const ScontrolRecord&)>& take);

/// Likewise, where it takes more than the first key to tell the line that begins a record.
void read_scontrol_records(const std::filesystem::path& path, std::string_view first_key,
                           const std::function<bool(std::string_view line)>& begins_record,
                           const std::function<void(const ScontrolRecord&)>& take);

}  // namespace fairwarp
