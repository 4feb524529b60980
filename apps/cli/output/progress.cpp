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

Progress::Progress(std::size_t total, std::string_view unit)
    : total_(total),
      unit_(unit),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_draw_(begin_ + kQuietStart) {}

Progress::~Progress() {
  if (drawn_) std::cerr << kEraseLine;
}

void Progress::finish_one() {
  const std::scoped_lock lock(mutex_);
  if (on_terminal_) draw(++calls_);
}

void Progress::draw(std::size_t finished) {
  const Clock::time_point now = Clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + kRedrawPeriod;
  drawn_ = true;
  const double done = static_cast<double>(finished) / static_cast<double>(total_);
  std::string line =
      fmt::format("{}{:3.0f}%  {} of {} {}", kEraseLine, 100 * done, finished, total_, unit_);
  if (finished > 0) {
    const auto left = std::chrono::ceil<Duration>((now - begin_) * (1 - done) / done);
    line += fmt::format(", about {} left", readable_time(left));
  }
  std::cerr << line;
}

}  // namespace fairwarp
