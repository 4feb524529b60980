#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace fairwarp {

/// The one door to oneTBB. The pool starts with the first call that can use it.
class Workers {
 public:
  /// At most `threads`, and 0 is one for each core.
  explicit Workers(unsigned threads);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  unsigned threads() const { return threads_; }

  /// Calls task(0) to task(count - 1), in any order and on any thread, and waits for them.
  template <class Task>
  void run(std::size_t count, const Task& task) {
    if (threads_ > 1 && count > 1) return run_in_parallel(count, std::cref(task));
    for (std::size_t i = 0; i < count; ++i) task(i);
  }

 private:
  struct Pool;

  void run_in_parallel(std::size_t count, const std::function<void(std::size_t)>& task);

  unsigned threads_;
  std::unique_ptr<Pool> pool_;
};

/// The number of threads that a cap of `threads` stands for.
unsigned thread_count(unsigned threads);

}  // namespace fairwarp
