#include "apps/cli/output/unfinished.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <map>
#include <mutex>
#include <ranges>
#include <string_view>

namespace fairwarp {

// The handler may run at any moment and on any thread, so it reads only atomics and paths that no
// longer change, and entries last as long as the process.
struct Unfinished::Entry {
  Entry(std::filesystem::path entry_path, Entry* older_entry)
      : path(std::move(entry_path)), older(older_entry) {}

  /// Returns false if the path has already been finished or removed.
  bool remove() {
    if (!is_unfinished.exchange(false)) return false;
    if (unlink(path.c_str()) != 0) rmdir(path.c_str());
    return true;
  }

  std::filesystem::path path;
  Entry* older;
  std::atomic<bool> is_unfinished{true};
};

namespace {

std::atomic<Unfinished::Entry*> newest{nullptr};
std::atomic<int> finishing{0};
std::atomic<int> caught_signal{0};

void stop(int signal) {
  caught_signal = signal;
  if (finishing > 0) return;
  bool has_removed = false;
  for (auto* entry = newest.load(); entry != nullptr; entry = entry->older) {
    has_removed |= entry->remove();
  }
  if (has_removed) {
    constexpr std::string_view kMessage = "\nfairwarp: interrupted; unfinished files are removed\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  }
  // Dying of the signal lets a shell stop the loop or script that runs this.
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// While one of these lives, a caught signal is only noted. The destructor then acts on it.
struct Finishing {
  Finishing() { ++finishing; }
  Finishing(const Finishing&) = delete;
  Finishing& operator=(const Finishing&) = delete;
  ~Finishing() {
    if (--finishing == 0 && caught_signal != 0) stop(caught_signal);
  }
};

}  // namespace

void Unfinished::remove_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // A signal that is ignored, as under nohup, stays ignored.
    if (std::signal(signal, stop) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

Unfinished::~Unfinished() {
  for (Entry* entry : std::views::reverse(entries_)) entry->remove();
}

void Unfinished::add(const std::filesystem::path& path) {
  static std::mutex mutex;
  // A process that writes the same files for months must not gather entries.
  static std::map<std::filesystem::path, Entry*> known;
  const std::scoped_lock lock(mutex);
  Entry*& entry = known[path];
  if (entry == nullptr || entry->is_unfinished.exchange(true)) {
    newest = entry = new Entry(path, newest);
  }
  entries_.push_back(entry);
}

void Unfinished::finish(const std::function<void()>& last_step) {
  const Finishing signals_wait;
  last_step();
  for (Entry* entry : entries_) entry->is_unfinished = false;
  entries_.clear();
}

}  // namespace fairwarp
