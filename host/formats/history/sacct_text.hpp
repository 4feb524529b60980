#pragma once

#include <string>
#include <vector>

#include "host/formats/history/history_row.hpp"
#include "host/text/lines/line_reader.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

struct SacctColumns {
  /// The columns of a file that has no header.
  std::vector<std::string> fields;
  /// Each is `NAME=FIELD`: the column NAME holds that field.
  std::vector<std::string> renamed;
};

/// Reads sacct's output with any delimiter or of fixed width, or a CSV made from it. If fields are
/// missing that a replay needs, the InputError names them and the command that gives them. A row
/// whose cells cannot be told apart is skipped as `unreadable`, with a notice.
void read_sacct_text(LineReader lines, const SacctColumns& columns, HistorySink& sink,
                     const Notify& notify);

}  // namespace fairwarp
