#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "scheduler/forecast/past.hpp"
#include "scheduler/simulation/event_loop.hpp"

namespace fairwarp::forecast {

/// The jobs that will arrive after a moment: those that did at the same time of an earlier week, or
/// of an earlier day if the history is short. Each play takes another week.
class FutureArrivals {
 public:
  /// They end after four weeks, after as long as the history lasts, or with `most` jobs, so that
  /// every queue drains.
  FutureArrivals(const Past& past, const Workload& queue, std::uint32_t play, std::size_t most);

  /// Or kNever.
  Instant next() const { return next_; }
  /// Adds the next to the loop, and returns its row.
  JobId add_to(EventLoop& loop, Random& random);

 private:
  void find_next();

  const Past& past_;
  Instant now_;
  std::uint32_t machine_nodes_;
  /// The jobs of the last `period_`, which come again every `period_`.
  std::span<const JobId> rows_;
  Duration period_{0};
  /// From the end of that period to the queue's moment.
  Duration lag_{0};
  std::size_t taken_ = 0;
  std::size_t most_;
  std::int64_t number_;
  Instant last_{};
  Instant next_ = kNever;
};

}  // namespace fairwarp::forecast
