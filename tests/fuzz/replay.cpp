// usage: fuzz_replay CORPUS
//
// Gives each file to the target that its folder is named after. One whose name begins with
// `refused-` must be refused, and any other accepted.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>

#include "host/text/input_error.hpp"
#include "tests/fuzz/targets.hpp"

namespace {

bool ends_as_named(const std::filesystem::path& file) {
  const auto target = fairwarp::fuzz::target_named(file.parent_path().filename().string());
  std::ifstream stream(file, std::ios::binary);
  // Named first, in case of a crash.
  std::cout << file.string() << ": " << std::flush;
  const fairwarp::fuzz::Input input(std::string(std::istreambuf_iterator<char>(stream), {}));
  const bool is_bad = file.filename().string().starts_with("refused-");
  try {
    target(input);
    std::cout << (is_bad ? "WRONGLY accepted\n" : "accepted\n");
    return !is_bad;
  } catch (const fairwarp::InputError& error) {
    std::cout << (is_bad ? "refused: " : "WRONGLY refused: ") << error.what() << '\n';
    return is_bad;
  }
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an abort shows the place
  if (argc != 2) return 2;
  int files = 0;
  int right = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(argv[1])) {
    if (!entry.is_regular_file()) continue;
    ++files;
    if (ends_as_named(entry.path())) ++right;
  }
  return files > 0 && right == files ? 0 : 1;
}
