#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "host/formats/history/sacct_text.hpp"
#include "host/text/values/local_time.hpp"

namespace fairwarp {

/// What the readers of one workload's files share.
struct HistoryReading {
  HistorySink& sink;
  /// Of local times in the files.
  const LocalTime& clock;
  const Notify& notify;
  SacctColumns columns;
  /// For a job that comes without a number.
  std::int64_t next_number = 1;
};

struct WorkloadFormat {
  /// As the option `format` takes it.
  std::string_view name;
  /// Null for SWF, whose records are not the rows of a history.
  void (*read)(LineReader, HistoryReading&) = nullptr;
  /// By the first lines of a file. Null for a format that is told only by its shape.
  bool (*recognises)(std::string_view start) = nullptr;
  /// Whether such files in a site's folder, under any name, are its history.
  bool is_log = false;

  bool is_swf() const { return read == nullptr; }
};

std::span<const WorkloadFormat> workload_formats();
/// Or null.
const WorkloadFormat* find_workload_format(std::string_view name);

/// By the first lines of a file. What is like no other is taken for SWF.
const WorkloadFormat& recognise_workload(std::string_view start);

/// What a file that begins so is, and what to do, if it is of a kind that is taken for a workload
/// by mistake. Otherwise empty.
std::string_view other_kind_of_file(std::string_view start);

}  // namespace fairwarp
