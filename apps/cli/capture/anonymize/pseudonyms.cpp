#include "apps/cli/capture/anonymize/pseudonyms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/text/words.hpp"

namespace fairwarp {
namespace {

using NameKind = Pseudonyms::Kind;

/// In the order of Kind. An id is a 1 and at least five digits, clear of the system's own.
constexpr auto kPseudonymStems = std::to_array<std::string_view>(
    {"user", "account", "group", "job", "reservation", "label", "1", "1"});
constexpr std::size_t kLeastIdDigits = 5;
/// `root` keeps its name, so the users before it need a stem that sorts before it too.
constexpr std::string_view kStemBeforeRoot = "person";

bool is_numeric_id(NameKind kind) {
  return kind == NameKind::kUid || kind == NameKind::kGid;
}

bool reveals_nothing(NameKind kind, std::string_view name) {
  constexpr std::string_view kUnknownId = "4294967294";
  if (name.empty() || name == "(null)" || name == "N/A") return true;
  return is_numeric_id(kind) ? name == "0" || name == kUnknownId : name == "root";
}

std::string name_order_key(NameKind kind, std::string_view name) {
  if (is_numeric_id(kind)) return fmt::format("{:0>10}", name);
  if (kind != NameKind::kUser && kind != NameKind::kAccount) return std::string(name);
  // The database compares paths, in capitals: b-x/, b/, b1/, bz/, b_x/.
  return upper_case(name) + '/';
}

}  // namespace

std::string Pseudonyms::of(Kind kind, std::string_view name) {
  return reveals_nothing(kind, name) ? std::string(name) : names_[kind][name_order_key(kind, name)];
}

void Pseudonyms::number() {
  const std::string root = name_order_key(Kind::kUser, "root");
  for (auto& [kind, names] : names_) {
    // With one width, byte order and the database's agree with the order of the numbers.
    const std::size_t digits =
        std::max(std::to_string(names.size()).size(), is_numeric_id(kind) ? kLeastIdDigits : 1);
    std::size_t count = 0;
    for (auto& [key, pseudonym] : names) {
      const std::string_view stem = kind == Kind::kUser && key < root
                                        ? kStemBeforeRoot
                                        : kPseudonymStems[static_cast<std::size_t>(kind)];
      pseudonym = fmt::format("{}{:0{}}", stem, ++count, digits);
    }
  }
}

}  // namespace fairwarp
