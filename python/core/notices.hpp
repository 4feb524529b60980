#pragma once

#include <fmt/format.h>

#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "apps/cli/output/notice_log.hpp"
#include "host/workload/load_workload.hpp"
#include "host/workload/swf_workload.hpp"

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

  /// The command has this in the summary that it prints, which Python does not show.
  void tell_of_skipped(const Workload& workload) {
    if (workload.skipped.empty()) return;
    collector()(fmt::format("{} of {} records are skipped: {}",
                            workload.records - workload.jobs.size(), workload.records,
                            skipped_text(workload)));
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
