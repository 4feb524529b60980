#pragma once

#include <string>

#include "host/formats/history/history_row.hpp"
#include "host/formats/slurm/queue/sbatch_words.hpp"

namespace fairwarp {

/// Fills the row's empty cells from the options in its SubmitLine, and appends to `options` those
/// that shape a request, such as `--ntasks-per-node`.
///
/// sacct joins a command's words without quotes, and srun and salloc have options of their own. So
/// unknown options are passed over, and the first word that is no option ends the search.
/// Of a heterogeneous job's line, only the options of that `component` count.
void apply_submit_line(HistoryRow& row, std::string& options, std::uint32_t component = 0);

/// What apply_submit_line() appended.
SbatchWords words_of_options(std::string_view options);

}  // namespace fairwarp
