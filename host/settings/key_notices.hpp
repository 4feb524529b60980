#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// Gives one notice for each key or other topic, however many lines of the files raise it.
class KeyNotices {
 public:
  explicit KeyNotices(Notify sink) : notify_(std::move(sink)) {}

  const Notify& notify() const { return notify_; }

  void give(std::string_view topic, const Message& where, const std::string& text) {
    if (topics_.insert(lower_case(topic)).second) notify_(where + ": " + text);
  }

  void not_modelled(const FileLine& where, const std::string& key, std::string_view value) {
    give(key, where.text(), key + "=" + excerpt(value) + " is not modelled");
  }

  void unknown_key(const FileLine& where, const std::string& key, std::string_view nearest) {
    give(key, where.text(),
         "the key " + excerpt(key) + " is not known and has no effect; did you mean " +
             std::string(nearest) + "?");
  }

 private:
  Notify notify_;
  std::set<std::string> topics_;
};

}  // namespace fairwarp
