#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "kernels/core/notify.hpp"

namespace fairwarp {

/// A message as the command prints it, with its options as flags.
inline std::string with_flags(const Message& message) {
  return message.spelled([](const RunOption& option) {
    return "--" + option.name + (option.value.empty() ? "" : " " + option.value);
  });
}

/// Passes notices on to `notify`, and adds each to `log` once. The log must outlive the result.
inline Notify logged(Notify notify, std::vector<std::string>& log) {
  return [notify = std::move(notify), &log](const Message& notice) {
    if (std::string line = with_flags(notice); std::ranges::count(log, line) == 0) {
      log.push_back(std::move(line));
    }
    notify(notice);
  };
}

}  // namespace fairwarp
