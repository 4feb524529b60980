#pragma once

// Writes the readers' test inputs, and checks how bad ones are refused.

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "host/text/input_error.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp::testing {

/// A test with a folder of its own, and a record of the notices given.
class InputFiles : public ::testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(folder); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::filesystem::path write(std::string_view bytes, std::string_view name = "trace.swf") const {
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return folder / name;
  }

  std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("fairwarp-input-" + std::to_string(getpid()));
  std::vector<std::string> notices;
  Notify notify = [this](std::string_view notice) { notices.emplace_back(notice); };
};

inline ::testing::AssertionResult is_line_with(const std::string& message, std::string_view part) {
  if (message.find(part) != std::string::npos && message.find('\n') == std::string::npos) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << '"' << message << "\" is not one line with: " << part;
}

/// The message of the InputError that the action throws.
inline std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace fairwarp::testing
