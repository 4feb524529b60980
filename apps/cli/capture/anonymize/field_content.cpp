#include "apps/cli/capture/anonymize/field_content.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "apps/cli/capture/slurm_text.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

using enum Pseudonyms::Kind;

constexpr auto kPlainWords = std::to_array<std::string_view>(
    {"yes", "no", "true", "false", "all", "inf", "parent", "sec", "min", "usec", "percent"});

bool is_plain_word(std::string_view word) {
  // An address has more dots than a number.
  const bool is_figure = word.find_first_not_of("0123456789+-.,:*%KMGTP") == std::string::npos &&
                         word.find_first_of("KMGTP") != 0 && std::ranges::count(word, '.') <= 1;
  return is_figure || is_blank(word) || is_unlimited(word) ||
         std::ranges::count(kPlainWords, lower_case(word)) > 0;
}

/// Replaces each piece between separators.
template <class Replace>
std::string replace_pieces(std::string_view text, char separator, Replace replace) {
  std::string result;
  for (const std::string_view piece : split_at(text, separator))
    result += replace(piece) + separator;
  result.pop_back();
  return result;
}

/// A list of `name`, `-name` or `name(id)`. sshare's indentation stays.
std::string replace_names(std::string_view list, Pseudonyms::Kind kind,
                          std::optional<Pseudonyms::Kind> id_kind, Pseudonyms& pseudonyms) {
  // The database spells an account called `all` in lower case.
  if (list == "ALL") return std::string(list);
  return replace_pieces(list, ',', [&](std::string_view item) {
    const std::string lead(item.substr(0, item.find_first_not_of(" -")));
    item.remove_prefix(lead.size());
    const std::size_t open = item.find_last_not_of("0123456789", item.size() - 2);
    if (!item.ends_with(')') || open == std::string::npos || item[open] != '(') {
      return lead + pseudonyms.of(kind, item);
    }
    const std::string_view id = item.substr(open + 1, item.size() - open - 2);
    return fmt::format("{}{}({})", lead, pseudonyms.of(kind, item.substr(0, open)),
                       id_kind ? pseudonyms.of(*id_kind, id) : std::string(id));
  });
}

std::string replace_lineage(std::string_view lineage, Pseudonyms& pseudonyms) {
  constexpr std::string_view kUserMark = "0-";
  bool is_past_user = false;
  return replace_pieces(lineage, '/', [&](std::string_view step) {
    if (is_past_user) return std::string(step);
    is_past_user = step.starts_with(kUserMark);
    if (!is_past_user) return pseudonyms.of(kAccount, step);
    return std::string(kUserMark) + pseudonyms.of(kUser, step.substr(kUserMark.size()));
  });
}

/// Names and numbers come after a bracket, a colon or the first digit.
std::string opening_words(std::string_view reason) {
  const auto is_in_sentence = [](unsigned char letter) {
    return absl::ascii_isalpha(letter) || letter == '_' || letter == ',' || letter == '\'';
  };
  return {reason.begin(), std::ranges::find_if_not(reason, is_in_sentence)};
}

std::string replace_canceller(std::string_view state, Pseudonyms& pseudonyms) {
  const std::size_t space = state.rfind(' ');
  if (space == std::string::npos) return std::string(state);
  return std::string(state.substr(0, space + 1)) + pseudonyms.of(kUid, state.substr(space + 1));
}

std::string in_dev_folder(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? std::string(path) : "/dev" + std::string(path.substr(slash));
}

}  // namespace

std::optional<std::string> anonymous_value(FieldContent content, std::string_view value,
                                           Pseudonyms& pseudonyms) {
  using enum FieldContent;
  switch (content) {
    case kUnknown:
      if (!std::ranges::all_of(split_at(value, ' '), is_plain_word)) return std::nullopt;
      return std::string(value);
    case kHarmless: return std::string(value);
    case kText: return std::string(is_blank(value) ? value : "redacted");
    case kUsers: return replace_names(value, kUser, kUid, pseudonyms);
    case kGroups: return replace_names(value, kGroup, kGid, pseudonyms);
    case kAccounts: return replace_names(value, kAccount, std::nullopt, pseudonyms);
    case kLabels: return replace_names(value, kLabel, kGid, pseudonyms);
    case kReservations: return replace_names(value, kReservation, kGid, pseudonyms);
    case kJobName: return pseudonyms.of(kJob, value);
    case kBareUid: return pseudonyms.of(kUid, value);
    case kLineage: return replace_lineage(value, pseudonyms);
    case kWaitReason: return opening_words(value);
    case kEndState: return replace_canceller(value, pseudonyms);
    case kDevices: return replace_pieces(value, ',', in_dev_folder);
  }
  return std::nullopt;
}

}  // namespace fairwarp
