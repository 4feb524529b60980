#pragma once

#include <string_view>

#include "host/formats/history/workload_format.hpp"
#include "host/text/lines/line_reader.hpp"

namespace fairwarp::lsf {

bool is_like_accounting_log(std::string_view start);

/// Gives a row for each JOB_FINISH record of an lsb.acct. A job's project is its account.
void read_accounting_log(LineReader lines, HistoryReading& with);

}  // namespace fairwarp::lsf
