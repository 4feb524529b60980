#pragma once

// The parameters of maui.cfg.

#include <string_view>

#include "host/settings/key_table.hpp"
#include "scheduler/maui/config/settings.hpp"

namespace fairwarp::maui {

/// The parameter that is being read, and what the user should know about it, if anything.
struct ParameterReading {
  const Parameter& parameter;
  std::string_view remark;
};

/// Maui 3.3.1's defaults, as lines of maui.cfg with commas between them.
inline constexpr std::string_view kDefaultParameters =
    "RMPOLLINTERVAL 00:01:00, DEFERTIME 1:00:00, NODEACCESSPOLICY SHARED, "
    "JOBPRIOACCRUALPOLICY QUEUEPOLICY, ENABLENEGJOBPRIORITY FALSE, REJECTNEGPRIOJOBS FALSE, "
    "XFMINWCLIMIT 00:02:00, FSPOLICY NONE, FSINTERVAL 12:00:00, FSDEPTH 8, FSDECAY 1.0, "
    "RESERVATIONPOLICY CURRENTHIGHEST, RESERVATIONDEPTH 1, RESERVATIONQOSLIST ALL, "
    "BACKFILLPOLICY FIRSTFIT, BACKFILLMETRIC PROCS, BACKFILLDEPTH 0, QUEUETIMEWEIGHT 1";

/// The modelled ones, with USERCFG and its like.
const KeyTable<Settings, ParameterReading>& parameter_keys();
/// The modelled keys of a USERCFG or its like.
const KeyTable<CredentialRules>& credential_keys(CredentialKind kind);

/// What Maui 3.3.1 calls a parameter that its guide or an older release spells otherwise, or empty.
std::string_view present_name_of(std::string_view name);

/// Whether it is about hosts, logs and such, and cannot change a schedule.
bool is_housekeeping(std::string_view name);

}  // namespace fairwarp::maui
