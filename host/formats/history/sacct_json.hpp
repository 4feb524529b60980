#pragma once

#include "host/formats/history/history_row.hpp"
#include "host/text/lines/line_reader.hpp"

namespace fairwarp {

/// Reads `sacct --json`, both with the plain numbers of Slurm 21.08 and 22.05 and with the
/// `{set, infinite, number}` of later releases. Only one job is in memory at a time.
void read_sacct_json(LineReader text, HistorySink& sink);

}  // namespace fairwarp
