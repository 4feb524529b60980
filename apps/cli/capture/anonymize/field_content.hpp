#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "apps/cli/capture/anonymize/pseudonyms.hpp"

namespace fairwarp {

/// What a field holds, which decides what becomes of it.
enum class FieldContent {
  kUnknown,   ///< kept only if it is a number, a time, a size, or a word such as YES
  kHarmless,  ///< kept
  kText,      ///< whatever someone typed
  kUsers,     ///< `u1`, `u1(60001)` or `u1,-u2`
  kGroups,
  kAccounts,  ///< likewise, where `a1(3)` is an association's number
  kLabels,    ///< wckeys, MCS labels and submit hosts
  kReservations,
  kJobName,
  kBareUid,
  kLineage,     ///< `/a1/a2/0-u1/partition/`
  kWaitReason,  ///< a word, or a sentence that may go on to name accounts
  kEndState,    ///< `CANCELLED by 60001`
  kDevices,     ///< paths, of which only the number matters
};

/// The value with nothing personal in it, or nothing if the field is to be left out.
std::optional<std::string> anonymous_value(FieldContent content, std::string_view value,
                                           Pseudonyms& pseudonyms);

}  // namespace fairwarp
