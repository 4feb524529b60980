#pragma once

#include <chrono>
#include <cstddef>

#include "apps/cli/output/units.hpp"

namespace fairwarp {

/// One line on standard error, if that is a terminal and the work takes long enough to need it.
/// The destructor erases it.
class Progress {
 public:
  explicit Progress(std::size_t total_jobs);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Cheap enough to call for every event.
  void show(std::size_t finished_jobs) {
    if (on_terminal_ && ++calls_ % kCallsPerLook == 0) draw(finished_jobs);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr unsigned kCallsPerLook = 16;

  void draw(std::size_t finished_jobs);

  std::size_t total_jobs_;
  bool on_terminal_;
  bool drawn_ = false;
  unsigned calls_ = 0;
  Clock::time_point begin_ = Clock::now();
  Clock::time_point next_draw_;
};

}  // namespace fairwarp
