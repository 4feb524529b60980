#include "host/formats/lsf/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp::lsf {
namespace {

/// What lies between `keyword` with an opening bracket and the closing one at the end.
std::optional<std::string_view> inside_of(std::string_view text, std::string_view keyword,
                                          std::string_view brackets) {
  if (!same_word(text.substr(0, keyword.size()), keyword)) return std::nullopt;
  text = trimmed(text.substr(keyword.size()));
  if (!text.starts_with(brackets.front()) || !text.ends_with(brackets.back())) return std::nullopt;
  return trimmed(text.substr(1, text.size() - 2));
}

ShareEntry read_share_entry(std::string_view text) {
  using enum ShareEntry::Kind;
  const std::vector<std::string_view> parts = read_list(text);
  if (parts.size() != 2 || read_cells(parts.front()).size() != 1) {
    throw InputError(fmt::format("expected [name, shares] in place of {}", excerpt(text)));
  }
  ShareEntry entry{kNamed, std::string(parts.front()),
                   static_cast<std::uint32_t>(read_integer(parts.back(), 1, kMaxProcs))};
  if (entry.name.ends_with('/')) entry.name.pop_back();
  if (entry.name.ends_with('@')) {
    entry.kind = kEachMember;
    entry.name.pop_back();
  } else if (same_word(entry.name, "default") || same_word(entry.name, "others")) {
    entry.name = lower_case(entry.name);
    entry.kind = entry.name == "default" ? kDefault : kOthers;
  }
  return entry;
}

}  // namespace

std::vector<std::string_view> read_cells(std::string_view text) {
  std::vector<std::string_view> cells;
  std::size_t begin = 0;
  int depth = 0;
  for (std::size_t at = 0; at <= text.size() && depth >= 0; ++at) {
    const char letter = at < text.size() ? text[at] : ' ';
    if (letter == '(' || letter == '[') ++depth;
    if (letter == ')' || letter == ']') --depth;
    if (depth != 0 || (letter != ' ' && letter != '\t')) continue;
    if (at > begin) cells.push_back(text.substr(begin, at - begin));
    begin = at + 1;
  }
  if (depth != 0) throw InputError("its brackets do not pair up");
  return cells;
}

bool asks_for_default(std::string_view text) {
  return text.empty() || text == "-" || inside_of(text, "", "()") == "";
}

Names read_names(std::string_view text) {
  Names names;
  for (std::string_view name : read_cells(inside_of(text, "", "()").value_or(text))) {
    if (name.ends_with('/') || name.ends_with(',')) name.remove_suffix(1);
    if (name.empty() || name == "-") continue;
    names.emplace_back(same_word(name, "all") ? "all" : name);
  }
  return names;
}

Shares read_user_shares(std::string_view text) {
  if (asks_for_default(text)) return {};
  text = inside_of(text, "", "()").value_or(text);
  if (const auto list = inside_of(text, "USER_SHARES", "[]")) {
    text = list->starts_with('[') ? *list : text.substr(text.find('['));
  }
  Shares shares;
  std::set<std::string> seen;
  for (; !text.empty(); text = trimmed(text.substr(text.find(']') + 1))) {
    if (!text.starts_with('[') || text.find(']') == std::string_view::npos) {
      throw InputError("expected shares such as USER_SHARES[[physics, 60] [default, 1]]");
    }
    shares.push_back(read_share_entry(text.substr(1, text.find(']') - 1)));
    if (!seen.insert(shares.back().name).second) {
      throw InputError(fmt::format("{} is given shares twice", excerpt(shares.back().name)));
    }
  }
  return shares;
}

std::string write_user_shares(const Shares& shares) {
  std::string text;
  for (const ShareEntry& entry : shares) {
    text += fmt::format("{}[{}{}, {}]", text.empty() ? "" : " ", entry.name,
                        entry.kind == ShareEntry::Kind::kEachMember ? "@" : "", entry.shares);
  }
  return text;
}

std::uint32_t read_slot_limit(std::string_view text) {
  if (asks_for_default(text)) return kUnlimitedCount;
  return static_cast<std::uint32_t>(read_integer(text, 0, kMaxProcs));
}

std::optional<double> read_slots_per_processor(std::string_view text) {
  if (asks_for_default(text)) return std::nullopt;
  return read_real(text);
}

bool read_switch(std::string_view text) {
  return read_choice(text, {"N", "Y", "NO", "YES"}) % 2 == 1;
}

std::optional<Period> read_reserve_time(std::string_view text) {
  if (asks_for_default(text)) return std::nullopt;
  const auto cycles = inside_of(text, "MAX_RESERVE_TIME", "[]");
  if (!cycles) throw InputError("expected MAX_RESERVE_TIME[cycles]");
  const auto count = static_cast<std::uint32_t>(read_integer(*cycles, 0, kMaxProcs));
  return count == 0 ? std::nullopt : std::optional(Period{count});
}

Duration read_run_limit(std::string_view text) {
  constexpr std::int64_t kMostHours = kMaxSeconds / 3600 / 2;
  text = text.substr(0, text.find('/'));
  const std::size_t colon = text.find(':');
  const bool has_hours = colon != std::string_view::npos;
  const std::chrono::hours hours{has_hours ? read_integer(text.substr(0, colon), 0, kMostHours)
                                           : 0};
  const std::chrono::minutes minutes{read_integer(has_hours ? text.substr(colon + 1) : text,
                                                  hours.count() > 0 ? 0 : 1, kMostHours * 60)};
  return hours + minutes;
}

}  // namespace fairwarp::lsf
