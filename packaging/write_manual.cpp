// A step of the build. usage: write_manual MAN_PAGE BASH_COMPLETION

#include <fstream>

#include "apps/cli/flags/manual.hpp"

int main(int argc, char** argv) {
  const bool is_written = argc == 3 && (std::ofstream(argv[1]) << fairwarp::man_page()).flush() &&
                          (std::ofstream(argv[2]) << fairwarp::bash_completion()).flush();
  return is_written ? 0 : 1;
}
