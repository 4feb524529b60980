#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>

#include "host/settings/setting.hpp"
#include "kernels/core/message.hpp"

namespace fairwarp {

struct FileLine {
  std::string file;
  /// From 1, or 0 for the whole file.
  std::uint64_t line = 0;

  std::string text() const { return line == 0 ? file : file + ":" + std::to_string(line); }
};

/// Where a wrong input came from, if that is known.
using InputOrigin = std::variant<std::monostate, FileLine, Setting, RunOption>;

/// The user's file, option or setting is wrong. The message is one line: where, what was found, and
/// what to try.
class InputError : public MessageError {
 public:
  /// For a message that says by itself where the fault is.
  explicit InputError(Message line, InputOrigin where = {})
      : MessageError(std::move(line)), origin_(std::move(where)) {}

  // These put the origin before the problem, as in `slurm.conf:3: problem`.
  InputError(const FileLine& where, const Message& problem)
      : InputError(where.text() + ": " + problem, where) {}
  InputError(const Setting& where, const Message& problem)
      : InputError(set_option(where.key + "=" + where.value) + ": " + problem, where) {}
  InputError(const RunOption& where, const Message& problem)
      : InputError(option(where.name, where.value) + ": " + problem, where) {}

  const InputOrigin& origin() const { return origin_; }

 private:
  InputOrigin origin_;
};

}  // namespace fairwarp
