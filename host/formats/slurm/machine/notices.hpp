#pragma once

#include <set>
#include <string>
#include <string_view>

#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// Gives one notice for each topic, however many nodes or partitions raise it.
class MachineNotices {
 public:
  explicit MachineNotices(const Notify& notify) : notify_(notify) {}

  const Notify& notify() const { return notify_; }

  void give(std::string_view topic, std::string_view origin, const std::string& text) {
    if (topics_.insert(lower_case(topic)).second) notify_(std::string(origin) + ": " + text);
  }

  /// `owner` is such as "partition gpu".
  void not_modelled(std::string_view origin, const std::string& owner, const std::string& key,
                    std::string_view value) {
    give(key, origin, key + " " + excerpt(value) + " of " + owner + " is not modelled");
  }

  void unknown_key(std::string_view origin, const std::string& key,
                   std::span<const std::string_view> known) {
    give(key, origin,
         "the key " + excerpt(key) + " is not known and has no effect; did you mean " +
             std::string(nearest_word(key, known)) + "?");
  }

 private:
  const Notify& notify_;
  std::set<std::string> topics_;
};

}  // namespace fairwarp
