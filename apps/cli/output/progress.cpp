#include "apps/cli/output/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

namespace fairwarp {
namespace {

using namespace std::chrono_literals;

constexpr auto kQuietStart = 1s;
constexpr auto kRedrawPeriod = 250ms;
constexpr const char* kEraseLine = "\r\x1b[K";

}  // namespace

Progress::Progress(std::size_t total_jobs)
    : total_jobs_(total_jobs),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_draw_(begin_ + kQuietStart) {}

Progress::~Progress() {
  if (drawn_) std::cerr << kEraseLine;
}

void Progress::draw(std::size_t finished_jobs) {
  const Clock::time_point now = Clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + kRedrawPeriod;
  drawn_ = true;
  const double done = static_cast<double>(finished_jobs) / static_cast<double>(total_jobs_);
  std::string line =
      fmt::format("{}{:3.0f}%  {} of {} jobs", kEraseLine, 100 * done, finished_jobs, total_jobs_);
  if (finished_jobs > 0) {
    const auto left = std::chrono::ceil<Duration>((now - begin_) * (1 - done) / done);
    line += fmt::format(", about {} left", readable_time(left));
  }
  std::cerr << line;
}

}  // namespace fairwarp
