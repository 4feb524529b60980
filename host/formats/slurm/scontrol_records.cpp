#include "host/formats/slurm/scontrol_records.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/formats/slurm/values.hpp"
#include "host/text/lines/line_reader.hpp"

namespace fairwarp {
namespace {

/// A table, because tests of single letters are mispredicted in every other key.
constexpr auto kCanBeInKey = [] {
  std::array<bool, 256> table{};
  for (const char letter :
       std::string_view("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/:_")) {
    table[static_cast<unsigned char>(letter)] = true;
  }
  return table;
}();

/// The key with which a word begins, or empty.
std::string_view leading_key(std::string_view word) {
  const auto* const stop = std::ranges::find_if_not(
      word, [](char letter) { return kCanBeInKey[static_cast<unsigned char>(letter)]; });
  const bool is_key = stop != word.end() && *stop == '=' &&
                      absl::ascii_isupper(static_cast<unsigned char>(word.front()));
  return is_key ? std::string_view(word.begin(), stop) : std::string_view();
}

void split_fields(ScontrolRecord& record) {
  record.fields.clear();
  for (std::string_view rest = record.text; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    if (word.empty()) continue;
    if (const std::string_view key = leading_key(word); !key.empty()) {
      record.fields.push_back({key, word.substr(key.size() + 1)});
    } else if (!record.fields.empty()) {
      std::string_view& value = record.fields.back().value;
      value = {value.begin(), word.end()};
    }
  }
}

}  // namespace

ScontrolRecord split_scontrol_record(std::string_view line) {
  ScontrolRecord record{.text = line};
  split_fields(record);
  return record;
}

std::optional<std::string_view> ScontrolRecord::find(std::string_view key) const {
  const auto found = std::ranges::find(fields, key, &Field::key);
  return found == fields.end() ? std::nullopt : std::optional(found->value);
}

void ScontrolRecord::reject_missing(std::string_view key) {
  throw InputError(fmt::format("the record has no {}; is the line cut off?", key));
}

void read_scontrol_records(const std::filesystem::path& path,
                           std::initializer_list<std::string_view> first_keys,
                           const std::function<void(const ScontrolRecord&)>& take) {
  const auto has_first_key = [&](std::string_view line) {
    return std::ranges::find(first_keys, leading_key(line)) != first_keys.end();
  };
  read_scontrol_records(path, *first_keys.begin(), has_first_key, take);
}

void read_scontrol_records(const std::filesystem::path& path, std::string_view first_key,
                           const std::function<bool(std::string_view line)>& begins_record,
                           const std::function<void(const ScontrolRecord&)>& take) {
  LineReader reader(path);
  std::string text;
  std::uint64_t first_line = 0;
  ScontrolRecord record;
  const auto finish_record = [&] {
    if (text.empty()) return;
    record.text = text;
    split_fields(record);
    try {
      take(record);
    } catch (const InputError& error) {
      throw InputError(FileLine{reader.name(), first_line}, error.message());
    }
  };
  while (const auto whole_line = reader.next()) {
    const std::string_view line = trimmed(*whole_line);
    if (line.empty()) continue;
    if (begins_record(line)) {
      finish_record();
      text = line;
      first_line = reader.line_number();
    } else if (!text.empty()) {
      text.append(" ").append(line);
    } else if (!leading_key(line).empty()) {
      reader.reject_line(fmt::format("expected a record that begins with {}=, but found {}",
                                     first_key, excerpt(line)));
    }
  }
  if (reader.stops_in_line()) record.unended_line = reader.line_number();
  finish_record();
}

}  // namespace fairwarp
