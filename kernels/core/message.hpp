#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fairwarp {

/// An option of a run, such as `cores-per-node`. Each client spells it in its own way: the command
/// as a flag, and the library by its name.
struct RunOption {
  std::string name;
  /// As the message shows it, or empty.
  std::string value;
};

/// One line for the user, which keeps the options that it names as data:
///
///     const Message advice = "try " + option("backend", "cpu");
///     advice.text();            // try backend=cpu
///     advice.spelled(as_flag);  // the same with the command's flag
///
/// Join messages with `+`. One that passes through a string or a format keeps only its text().
class Message {
 public:
  Message() = default;
  Message(std::string text) : text_(std::move(text)) {}
  Message(std::string_view text) : text_(text) {}
  Message(const char* text) : text_(text) {}
  /// `text` stands for the option where no client spells it.
  Message(RunOption named, std::string text)
      : text_(std::move(text)), mentions_{{std::move(named), 0, text_.size()}} {}

  const std::string& text() const { return text_; }
  operator std::string_view() const { return text_; }

  /// The line, with what `spell` returns for each RunOption in its place.
  template <class Spell>
  std::string spelled(Spell spell) const {
    std::string line;
    std::size_t copied = 0;
    for (const auto& [named, begin, end] : mentions_) {
      line.append(text_, copied, begin - copied).append(spell(named));
      copied = end;
    }
    return line.append(text_, copied);
  }

  friend Message operator+(Message left, const Message& right) {
    const std::size_t shift = left.text_.size();
    for (const auto& [named, begin, end] : right.mentions_) {
      left.mentions_.push_back({named, shift + begin, shift + end});
    }
    left.text_ += right.text_;
    return left;
  }

 private:
  struct Mention {
    RunOption named;
    std::size_t begin;
    std::size_t end;
  };

  std::string text_;
  std::vector<Mention> mentions_;
};

/// The part of a message that names an option. Its text is `'name'` or `name=value`.
inline Message option(const std::string& name, const std::string& value = "") {
  return {{name, value}, value.empty() ? "'" + name + "'" : name + "=" + value};
}

/// An error that may name options. what() is the message's text.
class MessageError : public std::runtime_error {
 public:
  explicit MessageError(Message line) : runtime_error(line.text()), message_(std::move(line)) {}

  const Message& message() const { return message_; }

 private:
  Message message_;
};

}  // namespace fairwarp
