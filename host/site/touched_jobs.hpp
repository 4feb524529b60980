#pragma once

// Which jobs the settings in Site::unmodelled touch, and how the user is told.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "host/site/site.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// Whether the setting could change when or where a job of the queue runs.
bool touches(const Unmodelled& setting, const CapturedJob& job, const Site& site);

/// The names of the settings that touch the job, each once.
std::vector<std::string> unmodelled_names_for(const CapturedJob& job, const Site& site);

/// Whom a command's answer is about.
enum class Concern : std::uint8_t {
  kQueue,     ///< Site::jobs
  kRequests,  ///< jobs that ask for one of Site::requests, as in a replay
  kAnyJob,    ///< no jobs were read
};

inline constexpr std::string_view kAskForDetails = "`fairwarp keys --site DIR` has the details";

/// One notice with the names of the settings that touch such a job, if there are any. The fields of
/// jobs are left out, since they have notices of their own.
void note_unmodelled(const Site& site, Concern concern, const Notify& notify);

}  // namespace fairwarp
