#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <exception>
#include <iostream>
#include <new>

#include "apps/cli/flags/command_line.hpp"
#include "apps/cli/output/notice_log.hpp"
#include "apps/cli/output/unfinished.hpp"
#include "host/text/input_error.hpp"

namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

void say(const fairwarp::Message& message) {
  std::cerr << "fairwarp: " << fairwarp::with_flags(message) << '\n';
}

int fail(int status, const fairwarp::Message& message) {
  say(message);
  return status;
}

/// Were a standard stream closed, a result file would get its number, and messages would go there.
void fill_closed_streams() {
  int descriptor = 0;
  while (descriptor >= 0 && descriptor <= STDERR_FILENO) descriptor = open("/dev/null", O_RDONLY);
  close(descriptor);
}

}  // namespace

int main(int argc, char** argv) {
  fill_closed_streams();
  // A write past `ulimit -f` then fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  fairwarp::Unfinished::remove_on_signals();
  try {
    fairwarp::run_command_line(argc, argv, say);
    return std::cout.flush() ? 0
                             : fail(kFailure, "cannot write to standard output; is the disk full?");
  } catch (const fairwarp::InputError& error) {
    return fail(kBadInput, error.message());
  } catch (const fairwarp::MessageError& error) {
    return fail(kFailure, error.message());
  } catch (const std::bad_alloc&) {
    return fail(kFailure,
                "out of memory; try a smaller input, fewer --threads, or a higher `ulimit -v`");
  } catch (const std::exception& error) {
    return fail(kFailure, error.what());
  }
}
