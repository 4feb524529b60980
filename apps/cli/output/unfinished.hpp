#pragma once

#include <filesystem>
#include <functional>
#include <vector>

namespace fairwarp {

/// Files and folders that must not outlast work that fails. They are removed, newest first, by the
/// destructor. Each thread may have its own.
class Unfinished {
 public:
  /// Has them removed, too, when Ctrl-C, SIGTERM, SIGHUP or a closed pipe ends the process. Only
  /// the owner of a process may take its signals.
  static void remove_on_signals();

  Unfinished() = default;
  Unfinished(const Unfinished&) = delete;
  Unfinished& operator=(const Unfinished&) = delete;
  ~Unfinished();

  /// A folder goes only if it is empty by then.
  void add(const std::filesystem::path& path);

  /// Runs the last step, which those signals wait for, and then keeps everything.
  void finish(const std::function<void()>& last_step);

  struct Entry;

 private:
  std::vector<Entry*> entries_;
};

}  // namespace fairwarp
