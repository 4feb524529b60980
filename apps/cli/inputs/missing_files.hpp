#pragma once

// A view can do without some files, but then its figures are not the controller's.

#include "apps/cli/inputs/open_site.hpp"

namespace fairwarp {

void note_missing_settings(const OpenSite& open, const Notify& notify);

/// A notice for each missing file that bears on those parts, with the command that makes it.
void note_missing_files(const OpenSite& open, SiteParts parts, const Notify& notify);

}  // namespace fairwarp
