#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// Gives one notice for each key of a file that is not modelled, however many rows have it.
class UnmodelledKeys {
 public:
  UnmodelledKeys(std::string file, Notify notify)
      : file_(std::move(file)), notify_(std::move(notify)) {}

  void report(std::uint64_t line, std::string_view key, std::string_view value) {
    if (!reported_.insert(lower_case(key)).second) return;
    notify_(fmt::format("{}:{}: {}={} is not modelled", file_, line, key, excerpt(value)));
  }

 private:
  std::string file_;
  Notify notify_;
  std::set<std::string> reported_;
};

}  // namespace fairwarp
