#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string_view>

#include "apps/cli/output/units.hpp"

namespace fairwarp {

/// One line on standard error, if that is a terminal and the work takes long enough to need it.
/// The destructor erases it.
class Progress {
 public:
  /// `unit` is what is counted, such as `jobs`.
  Progress(std::size_t total, std::string_view unit);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Cheap enough to call for every event, on one thread.
  void show(std::size_t finished) {
    if (on_terminal_ && ++calls_ % kCallsPerLook == 0) draw(finished);
  }
  /// Counts one larger piece of work, on any thread.
  void finish_one();

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr unsigned kCallsPerLook = 16;

  void draw(std::size_t finished);

  std::size_t total_;
  std::string_view unit_;
  bool on_terminal_;
  bool drawn_ = false;
  unsigned calls_ = 0;
  std::mutex mutex_;
  Clock::time_point begin_ = Clock::now();
  Clock::time_point next_draw_;
};

}  // namespace fairwarp
