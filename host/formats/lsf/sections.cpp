#include "host/formats/lsf/sections.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "host/formats/lsf/values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp::lsf {
namespace {

/// The rest of a line whose first word is `word`.
std::optional<std::string_view> after_word(std::string_view line, std::string_view word) {
  const std::string_view first = line.substr(0, line.find_first_of(" \t"));
  if (!same_word(first, word)) return std::nullopt;
  return trimmed(line.substr(first.size()));
}

class StanzaReader {
 public:
  StanzaReader(const std::filesystem::path& file, const Notify& notify)
      : lines_(file), notify_(notify) {}

  std::vector<Stanza> read() && {
    while (next_statement()) {
      if (lines_.line_number() > kMaxSettingsLines) {
        lines_.reject_file(fmt::format("is over the limit of {} lines", kMaxSettingsLines));
      }
      try {
        take(statement_);
      } catch (const InputError& error) {
        throw InputError(origin_, excerpt(statement_) + ": " + error.message());
      }
    }
    if (open_ifs_ > 0) lines_.reject_file("an `#if` has no `#endif`");
    if (!open_.section.empty()) {
      throw InputError(
          open_.origin,
          fmt::format("the section {} has no End; is the file cut short?", excerpt(open_.section)));
    }
    if (!stray_.empty() && !has_section_) {
      throw InputError(stray_ + " is in no section; expected a line such as `Begin Queue`");
    }
    if (!stray_.empty()) notify_(stray_ + " is in no section; such lines are not read");
    return std::move(stanzas_);
  }

 private:
  FileLine here() const { return {lines_.name(), lines_.line_number()}; }

  void follow_directive(std::string_view line) {
    if (after_word(line, "#if").value_or("").starts_with("time")) {
      notify_(here().text() +
              ": `#if time(...)` is not modelled; only what is outside such windows counts");
      ++open_ifs_;
      if (skipping_from_ == 0) skipping_from_ = open_ifs_;
    } else if (after_word(line, "#include").value_or("").starts_with('"')) {
      notify_(here().text() + ": `#INCLUDE` is not followed; put that file's text in its place");
    } else if (open_ifs_ > 0 && (after_word(line, "#else") || after_word(line, "#endif"))) {
      if (skipping_from_ == open_ifs_) skipping_from_ = 0;
      if (after_word(line, "#endif")) --open_ifs_;
    }
  }

  /// Joins continued lines, without their comments.
  bool next_statement() {
    statement_.clear();
    while (const auto whole = lines_.next()) {
      const std::string_view line = trimmed(*whole);
      if (line.starts_with('#')) follow_directive(line);
      if (line.starts_with('#') || line.empty() || skipping_from_ > 0) continue;
      if (statement_.empty()) origin_ = here();
      statement_ += trimmed(line.substr(0, line.find('#')));
      if (!statement_.ends_with('\\')) return true;
      statement_.pop_back();
      if (!statement_.ends_with(' ')) statement_ += ' ';
    }
    return !statement_.empty();
  }

  void take(std::string_view statement) {
    if (const auto section = after_word(statement, "Begin")) return begin(*section);
    if (const auto section = after_word(statement, "End")) return end(*section);
    if (open_.section.empty()) {
      if (stray_.empty()) stray_ = fmt::format("{}: {}", origin_.text(), excerpt(statement));
    } else if (!headings_.empty()) {
      add_row(statement);
    } else if (const std::size_t equals = statement.find('='); equals != std::string_view::npos) {
      open_.fields.push_back({upper_case(trimmed(statement.substr(0, equals))),
                              std::string(trimmed(statement.substr(equals + 1))), origin_});
    } else if (open_.fields.empty() && !same_word(open_.section, "Parameters")) {
      for (const std::string_view cell : read_cells(statement))
        headings_.push_back(upper_case(cell));
    } else {
      throw InputError("expected KEY = value; a line that goes on must end in a backslash");
    }
  }

  void begin(std::string_view section) {
    if (!open_.section.empty()) {
      throw InputError(fmt::format("the section begun at {} has no End", open_.origin.text()));
    }
    if (section.empty()) throw InputError("expected the section's name, such as Queue");
    open_ = {std::string(section), origin_, {}};
    headings_.clear();
    has_section_ = true;
  }

  void end(std::string_view section) {
    if (open_.section.empty()) throw InputError("no section has begun");
    if (!same_word(section, open_.section)) {
      throw InputError(fmt::format("expected the end of {}", excerpt(open_.section)));
    }
    if (!open_.fields.empty()) stanzas_.push_back(std::move(open_));
    open_ = {};
  }

  /// Columns at the end may be left out.
  void add_row(std::string_view statement) {
    const std::vector<std::string_view> cells = read_cells(statement);
    if (cells.size() > headings_.size()) {
      throw InputError(fmt::format("it has {} values under {} headings; put a list in parentheses",
                                   cells.size(), headings_.size()));
    }
    Stanza& row = stanzas_.emplace_back(Stanza{open_.section, origin_, {}});
    for (std::size_t i = 0; i < cells.size(); ++i) {
      row.fields.push_back({headings_[i], std::string(cells[i]), origin_});
    }
  }

  LineReader lines_;
  const Notify& notify_;
  std::string statement_;
  FileLine origin_;
  int open_ifs_ = 0;
  /// The depth of the `#if` whose branch is being left out, or 0.
  int skipping_from_ = 0;

  Stanza open_;
  std::vector<std::string> headings_;
  bool has_section_ = false;
  /// The first line outside any section.
  std::string stray_;
  std::vector<Stanza> stanzas_;
};

}  // namespace

const StanzaField& Stanza::required(std::string_view key) const {
  const auto found = std::ranges::find(fields, key, &StanzaField::key);
  if (found == fields.end() || found->value.empty()) {
    throw InputError(origin, fmt::format("this {} has no {}", section, key));
  }
  return *found;
}

std::vector<Stanza> read_stanzas(const std::filesystem::path& file, const Notify& notify) {
  return StanzaReader(file, notify).read();
}

}  // namespace fairwarp::lsf
