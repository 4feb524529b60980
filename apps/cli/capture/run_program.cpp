#include "apps/cli/capture/run_program.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

namespace fairwarp {
namespace {

using Deadline = std::chrono::steady_clock::time_point;

[[noreturn]] void throw_errno(const char* call) {
  throw std::system_error(errno, std::generic_category(), call);
}

class Pipe {
 public:
  Pipe() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) throw_errno("pipe");
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    close(read_end());
    close_write_end();
  }

  int read_end() const { return ends_[0]; }
  int write_end() const { return ends_[1]; }
  void close_write_end() {
    if (write_end() >= 0) close(std::exchange(ends_[1], -1));
  }

 private:
  std::array<int, 2> ends_{};
};

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Takes what has arrived. At the end of the pipe, poll() is told to pass over it from then on.
void read_arrived(pollfd& pipe, std::string& text) {
  if (pipe.revents == 0) return;
  std::array<char, 1 << 16> bytes;
  const ssize_t count = read(pipe.fd, bytes.data(), bytes.size());
  if (count > 0) text.append(bytes.data(), static_cast<std::size_t>(count));
  if (count == 0 || (count < 0 && errno != EINTR)) pipe.fd = -1;
}

/// Reads both at once, or a program that fills one would wait for ever. False if time ran out.
bool read_to_end(const Pipe& output, const Pipe& errors, Deadline deadline, ProgramResult& result) {
  std::array<pollfd, 2> pipes{{{output.read_end(), POLLIN, 0}, {errors.read_end(), POLLIN, 0}}};
  while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
    const auto left = ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now());
    if (left.count() <= 0) return false;
    if (poll(pipes.data(), pipes.size(), static_cast<int>(left.count())) <= 0) continue;
    read_arrived(pipes[0], result.output);
    read_arrived(pipes[1], result.errors);
  }
  return true;
}

std::optional<int> exit_status_by(pid_t child, Deadline deadline) {
  while (Deadline::clock::now() < deadline) {
    int status = 0;
    const pid_t ended = waitpid(child, &status, WNOHANG);
    if (ended == child) return status;
    if (ended < 0) throw_errno("waitpid");
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  return std::nullopt;
}

}  // namespace

ProgramResult run_program(std::vector<std::string> arguments, std::vector<std::string> environment,
                          std::chrono::seconds time_limit) {
  using enum ProgramResult::End;
  const Deadline deadline = Deadline::clock::now() + time_limit;
  Pipe output;
  Pipe errors;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.write_end(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.write_end(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments.front().c_str(), &actions, nullptr,
                   null_terminated(arguments).data(), null_terminated(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {.end = kNotStarted, .errors = std::strerror(error)};
  output.close_write_end();
  errors.close_write_end();

  ProgramResult result;
  const std::optional<int> status = read_to_end(output, errors, deadline, result)
                                        ? exit_status_by(child, deadline)
                                        : std::nullopt;
  if (!status) {
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    return {.end = kTimedOut};
  }
  result.end = *status == 0 ? kSucceeded : kFailed;
  return result;
}

}  // namespace fairwarp
