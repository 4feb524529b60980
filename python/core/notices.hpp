#pragma once

#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "apps/cli/output/notice_log.hpp"

namespace fairwarp::python {

/// Keeps notices until Python asks for them, since the engine works without the interpreter's lock.
class Notices {
 public:
  /// This outlives the result.
  Notify collector() {
    return [this](const Message& notice) {
      const std::scoped_lock lock(mutex_);
      lines_.push_back(with_flags(notice));
    };
  }

  std::vector<std::string> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(lines_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> lines_;
};

}  // namespace fairwarp::python
