#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>
#include <vector>

#include "kernels/core/stride.hpp"
#include "kernels/easy/step.hpp"

namespace fairwarp::easy {

/// What a Core throws when a job's value under the order is not finite.
struct NotFinite : std::exception {
  explicit NotFinite(JobId failed) : job(failed) {}

  JobId job;
};

/// One core of the host as the Team of a Step. Its queue grows as needed.
class Core {
 public:
  static constexpr std::uint32_t kLanes = 1;
  /// The loops over so many neighbours become vector instructions.
  static constexpr std::uint32_t kBatch = 8;

  explicit Core(std::uint32_t columns) : column_count_(columns) {}
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core() = default;

  static Stride<std::uint32_t> share(std::uint32_t first, std::uint32_t last,
                                     std::uint32_t step = 1) {
    return {first, step, last};
  }
  static bool any(bool holds) { return holds; }
  static std::uint32_t least(std::uint32_t value) { return value; }
  static Choice best(const Choice& choice) { return choice; }
  static void sync() {}
  [[noreturn]] static void give_up(JobId job) { throw NotFinite(job); }
  static bool has_given_up() { return false; }

  const QueueRoom& queue() const { return queue_; }
  bool has_room(std::uint32_t lines) {
    if (lines > queue_.room) grow();
    return true;
  }

 private:
  void grow() {
    // An odd number of batches keeps the columns from sharing their places in the cache.
    const std::uint32_t room = 2 * queue_.room + kBatch;
    std::vector<double> columns(std::size_t{column_count_} * room);
    for (std::size_t column = 0; column < column_count_; ++column) {
      std::copy_n(queue_.columns + column * queue_.room, queue_.room, &columns[column * room]);
    }
    columns_.swap(columns);
    lines_.resize(room);
    queue_ = {lines_.data(), columns_.data(), room};
  }

  std::uint32_t column_count_;
  std::vector<Line> lines_;
  std::vector<double> columns_;
  QueueRoom queue_;
};

}  // namespace fairwarp::easy
