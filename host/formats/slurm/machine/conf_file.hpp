#pragma once

// The syntax that slurm.conf, gres.conf and topology.conf share.

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/settings/key_table.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// A line of `Key=Value` pairs, joined with its continuations. Keys match in any letter case.
struct ConfLine {
  struct Pair {
    std::string key;
    std::string value;
  };

  /// There is at least one.
  std::vector<Pair> pairs;
  FileLine origin;

  /// Whether the line begins with this key, as a node's does with NodeName.
  bool describes(std::string_view key) const;
  /// The first value: the name of what is described.
  const std::string& name() const { return pairs.front().value; }
  /// The last pair with that key, or null.
  const Pair* find(std::string_view key) const;

  /// The pair's value as `reader` takes it. An InputError gains the place, the key and the value.
  template <class Read>
  auto read(const Pair& pair, Read reader) const {
    return read_value(pair.key, pair.value, reader, origin);
  }

  [[noreturn]] void reject(std::string_view problem) const;
};

/// The pairs of one line that is in memory, and is no `Include`. Throws InputError.
std::vector<ConfLine::Pair> split_conf_line(std::string_view line);

/// The lines of a file and of those that it includes, in order. Throws InputError with the place.
///
/// Lines that begin with one of `unwanted` are passed over unread. If there are such keys, a
/// missing include is only a notice, since it may hold nothing else.
std::vector<ConfLine> read_conf_file(const std::filesystem::path& path, const Notify& notify,
                                     std::span<const std::string_view> unwanted = {});

}  // namespace fairwarp
