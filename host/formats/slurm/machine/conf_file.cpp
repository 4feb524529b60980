#include "host/formats/slurm/machine/conf_file.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <optional>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::string_view kConfBlanks = " \t\f\v";
/// Files that include each other many times over would otherwise take for ever.
constexpr int kMostIncludes = 10'000;
constexpr std::size_t kDeepestInclude = 100;
constexpr std::size_t kMostConfMebibytes = 256;

std::string_view leading_conf_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, [](unsigned char letter) {
            return absl::ascii_isalnum(letter) || letter == '_';
          })};
}

/// Appends a line without its comment. Returns whether it goes on in the next.
bool append_conf_text(std::string& text, std::string_view line) {
  std::size_t hash = line.find('#');
  for (; hash != std::string_view::npos && hash > 0 && line[hash - 1] == '\\';
       hash = line.find('#')) {
    text.append(line.substr(0, hash - 1)).push_back('#');
    line.remove_prefix(hash + 1);
  }
  line = line.substr(0, hash);
  line = line.substr(0, line.find_last_not_of(kConfBlanks) + 1);
  const bool continues = line.ends_with('\\');
  text.append(line.substr(0, line.size() - (continues ? 1 : 0)));
  return continues;
}

/// Takes a word, or a text in quotes, off the front of `rest`.
std::string_view take_conf_value(std::string_view& rest, const ConfLine& line) {
  const std::size_t close = rest.starts_with('"') ? rest.find('"', 1) : 0;
  if (close == std::string_view::npos) {
    line.reject(fmt::format("the quote in {} is not closed", excerpt(rest)));
  }
  // Quotes round only a part, as in "a","b", belong to the word.
  const bool is_quoted = close > 0 && trimmed(rest.substr(close + 1, 1)).empty();
  const std::size_t end = is_quoted ? close : rest.find_first_of(kConfBlanks);
  const std::string_view value = rest.substr(0, end).substr(is_quoted ? 1 : 0);
  rest = trimmed(rest.substr(value.size() + (is_quoted ? 2 : 0)));
  return value;
}

void split_conf_pairs(std::string_view rest, ConfLine& line) {
  line.pairs.reserve(std::ranges::count(rest, '='));
  while (!rest.empty()) {
    const std::string_view key = leading_conf_word(rest);
    const std::string_view after = trimmed(rest.substr(key.size()));
    if (key.empty() || !after.starts_with('=')) {
      line.reject(fmt::format("expected Key=Value, but found {}; a value with spaces needs quotes",
                              excerpt(rest)));
    }
    // Slurm lets a doubled `=` pass.
    rest = trimmed(after.substr(std::min(after.find_first_not_of('='), after.size())));
    line.pairs.push_back({std::string(key), std::string(take_conf_value(rest, line))});
  }
}

bool has_wildcard(const std::filesystem::path& path) {
  return path.filename().string().find_first_of("*?") != std::string::npos;
}

/// Sorted. Only the file's own name may have wildcards.
std::vector<std::filesystem::path> files_matching(const std::filesystem::path& pattern) {
  std::error_code absent;
  std::vector<std::filesystem::path> files;
  if (!has_wildcard(pattern)) {
    if (is_regular_file(pattern, absent)) files.push_back(pattern);
    return files;
  }
  const std::filesystem::path folder = pattern.has_parent_path() ? pattern.parent_path() : ".";
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.is_regular_file(absent) &&
        fnmatch(pattern.filename().c_str(), entry.path().filename().c_str(), FNM_PERIOD) == 0) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

class ConfReader {
 public:
  ConfReader(const Notify& notify, std::span<const std::string_view> unwanted)
      : notify_(notify), unwanted_(unwanted) {}

  void read(const std::filesystem::path& path) {
    open_files_.push_back(path);
    LineReader reader(path);
    std::string text;
    while (const auto first = next_counted(reader)) {
      const std::uint64_t number = reader.line_number();
      text.clear();
      for (auto line = first; line && append_conf_text(text, *line);) line = next_counted(reader);
      if (!trimmed(text).empty()) take(trimmed(text), {reader.name(), number});
    }
    open_files_.pop_back();
  }

  std::vector<ConfLine> finish() { return std::move(lines_); }

 private:
  std::optional<std::string_view> next_counted(LineReader& reader) {
    const std::optional<std::string_view> line = reader.next();
    if (!line) return line;
    bytes_read_ += line->size();
    if (++lines_read_ > kMaxSettingsLines || bytes_read_ > kMostConfMebibytes << 20) {
      reader.reject_line(
          fmt::format("the settings, with all includes, are over the limit of {} lines or {} MiB",
                      kMaxSettingsLines, kMostConfMebibytes));
    }
    return line;
  }

  void take(std::string_view text, FileLine origin) {
    ConfLine line{.origin = std::move(origin)};
    for (const std::string_view mark : {"{{", "{%", "<%"}) {
      if (const std::size_t place = text.find(mark); place != std::string_view::npos) {
        line.reject(fmt::format("{} is part of a template; give the file that is made from it",
                                excerpt(text.substr(place))));
      }
    }
    const std::string_view key = leading_conf_word(text);
    if (std::ranges::any_of(unwanted_, [&](auto other) { return same_word(key, other); })) return;
    if (same_word(key, "Include")) {
      std::string_view rest = trimmed(text.substr(key.size()));
      return include(take_conf_value(rest, line), line);
    }
    split_conf_pairs(text, line);
    if (const ConfLine::Pair* name = line.find("ClusterName")) cluster_ = lower_case(name->value);
    lines_.push_back(std::move(line));
  }

  void include(std::string_view written, const ConfLine& line) {
    const std::filesystem::path name =
        absl::StrReplaceAll(std::string(written), {{"%c", cluster_}});
    const std::vector<std::filesystem::path> files = locate(name);
    if (files.empty()) {
      const std::string problem =
          fmt::format("the included file {} is missing; copy it next to {}", excerpt(name.string()),
                      open_files_.back().filename().string());
      if (unwanted_.empty() && !has_wildcard(name)) line.reject(problem);
      notify_(fmt::format("{}: {}", line.origin.text(), problem));
    }
    for (const std::filesystem::path& file : files) {
      if (is_open(file)) {
        line.reject(fmt::format("{} includes itself; remove this line", file.string()));
      }
      if (++includes_ > kMostIncludes || open_files_.size() > kDeepestInclude) {
        line.reject(
            fmt::format("includes are over the limit of {} in all, or {} deep; join the files",
                        kMostIncludes, kDeepestInclude));
      }
      if (!is_empty(file)) read(file);
    }
  }

  /// The files may have been carried away from where the path says. So /etc/slurm/d/a.conf is
  /// sought beside the including file, as etc/slurm/d/a.conf and so on down to a.conf, and only
  /// then where it was. A relative path is tried as it stands first.
  std::vector<std::filesystem::path> locate(const std::filesystem::path& name) const {
    const std::filesystem::path folder = open_files_.back().parent_path();
    const std::filesystem::path inner = name.relative_path();
    for (auto first = inner.begin(); first != inner.end(); ++first) {
      std::filesystem::path place = folder;
      std::for_each(first, inner.end(), [&](const auto& part) { place /= part; });
      const std::vector<std::filesystem::path> files = files_matching(place);
      const bool is_guess = name.is_absolute() || first != inner.begin();
      const auto leads_back = [&](const auto& file) { return is_guess && is_open(file); };
      if (!files.empty() && std::ranges::none_of(files, leads_back)) return files;
    }
    return files_matching(folder / name);
  }

  bool is_open(const std::filesystem::path& file) const {
    std::error_code absent;
    return std::ranges::any_of(open_files_,
                               [&](const auto& open) { return equivalent(open, file, absent); });
  }

  const Notify& notify_;
  std::span<const std::string_view> unwanted_;
  std::vector<std::filesystem::path> open_files_;
  std::string cluster_;
  int includes_ = 0;
  std::size_t lines_read_ = 0;
  std::size_t bytes_read_ = 0;
  std::vector<ConfLine> lines_;
};

}  // namespace

bool ConfLine::describes(std::string_view key) const {
  return same_word(pairs.front().key, key);
}

const ConfLine::Pair* ConfLine::find(std::string_view key) const {
  const auto found = std::ranges::find_if(
      pairs.rbegin(), pairs.rend(), [&](const Pair& pair) { return same_word(pair.key, key); });
  return found == pairs.rend() ? nullptr : &*found;
}

void ConfLine::reject(std::string_view problem) const {
  throw InputError(origin, problem);
}

std::vector<ConfLine::Pair> split_conf_line(std::string_view line) {
  std::string text;
  append_conf_text(text, line);
  ConfLine split{.origin = {excerpt(line)}};
  split_conf_pairs(trimmed(text), split);
  return std::move(split.pairs);
}

std::vector<ConfLine> read_conf_file(const std::filesystem::path& path, const Notify& notify,
                                     std::span<const std::string_view> unwanted) {
  ConfReader reader(notify, unwanted);
  reader.read(path);
  return reader.finish();
}

}  // namespace fairwarp
