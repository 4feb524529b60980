#include "apps/cli/capture/run_program.hpp"

// Boost 1.74 uses std::exchange without including it.
#include <utility>
// clang-format off
#include <boost/asio/io_context.hpp>
#include <boost/process.hpp>
// clang-format on

#include <cerrno>
#include <csignal>
#include <cstring>
#include <future>
#include <thread>

namespace fairwarp {

namespace process = boost::process;

ProgramResult run_program(const std::vector<std::string>& arguments,
                          const std::vector<std::string>& environment,
                          std::chrono::seconds time_limit) {
  using enum ProgramResult::End;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + time_limit;

  // Left to itself, search_path() would take a variable called `path` for PATH.
  const std::vector<std::string> folders = boost::this_process::environment()["PATH"].to_vector();
  const auto program = process::search_path(arguments.front(), {folders.begin(), folders.end()});
  if (program.empty()) return {.end = kNotStarted, .errors = std::strerror(ENOENT)};

  process::environment variables;
  for (const std::string& variable : environment) {
    const std::size_t equals = variable.find('=');
    variables.set(variable.substr(0, equals), variable.substr(equals + 1));
  }
  boost::asio::io_context pipes;
  std::future<std::string> output;
  std::future<std::string> errors;
  std::error_code failure;
  process::child child(program, std::vector(arguments.begin() + 1, arguments.end()), variables,
                       (process::std_in < process::null), (process::std_out > output),
                       (process::std_err > errors), pipes, failure);
  if (failure) return {.end = kNotStarted, .errors = failure.message()};

  pipes.run_until(deadline);
  // Boost's wait_until() is not reliable, and its terminate() leaves a zombie.
  while (child.running() && Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  const bool is_running = child.running();
  if (is_running) kill(child.id(), SIGKILL);
  child.wait();
  if (is_running || !pipes.stopped()) return {.end = kTimedOut};
  return {child.native_exit_code() == 0 ? kSucceeded : kFailed, output.get(), errors.get()};
}

}  // namespace fairwarp
