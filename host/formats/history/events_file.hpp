#pragma once

#include <cstdint>

#include "host/formats/history/history_row.hpp"
#include "host/text/lines/line_reader.hpp"

namespace fairwarp {

/// Reads the `.events` of the University at Buffalo's Slurm simulator:
///
///     -dt 49 -e submit_batch_job | -jid 1002 -sim-walltime 1201 --uid=ann -t 30 -n 4 pseudo.job
///
/// A job's number is its `-jid`, else the N of `-J jobid_N`, else `next_number`, which is kept
/// above all so far. With a negative `-sim-walltime` or none, Elapsed is empty: it runs to its
/// limit. Any other kind of event is skipped as `other_event`.
void read_events_file(LineReader lines, std::int64_t& next_number, HistorySink& sink);

}  // namespace fairwarp
