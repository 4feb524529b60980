#pragma once

#include <span>

#include "apps/cli/forecast/rows.hpp"
#include "apps/cli/output/result_folder.hpp"

namespace fairwarp {

/// Writes forecast.html, and the same as forecast.json. Anyone may read them, so they have no job
/// if the site's PrivateData hides jobs, and no room if it hides nodes or partitions. They never
/// have a job's name.
void write_users_page(const forecast::Forecast& forecast, std::span<const ForecastRow> rows,
                      Instant now, ResultFolder& folder);

}  // namespace fairwarp
