#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"
#include "kernels/core/notify.hpp"
#include "kernels/core/types.hpp"

namespace fairwarp {

/// The fields of a Standard Workload Format record that a schedule depends on. Times are seconds,
/// at most kMaxSeconds. A negative value is unknown, and only `number` is never so.
struct SwfRecord {
  std::int64_t number;
  std::int64_t submit;
  std::int64_t wait;
  std::int64_t run_time;
  std::int64_t allocated_procs;
  std::int64_t requested_procs;
  std::int64_t requested_time;
  std::int64_t user;
  std::int64_t group;
  /// Its status, from 2 to 4, makes it one part of a job that was stopped and went on.
  bool is_partial = false;

  bool operator==(const SwfRecord&) const = default;
};

/// Reads the Standard Workload Format of the Parallel Workloads Archive: 18 fields to a line, or
/// more if every line has as many, separated by blanks, or by commas or semicolons as a spreadsheet
/// saves them. Fractions are rounded down in submit times and waits and up elsewhere, with a
/// notice. A few lines of text above the records, such as a title or column names, are passed over
/// with a notice. Any other line that is not blank or a comment throws InputError, and so does a
/// file without records.
class SwfReader {
 public:
  static constexpr std::size_t kFields = 18;

  SwfReader(LineReader lines, Notify notify);

  std::optional<SwfRecord> next();

  /// The header's MaxProcs, if it has been read and is positive.
  std::optional<std::uint64_t> max_procs() const { return max_procs_; }
  /// The header's UnixStartTime, or else the epoch.
  Instant start_time() const {
    return at_second(
        static_cast<std::int64_t>(std::min<std::uint64_t>(start_time_.value_or(0), kMaxSeconds)));
  }

 private:
  struct Field;

  void read_comment(std::string_view text);
  void read_count(std::string_view text, std::string_view key, std::optional<std::uint64_t>& count);
  std::size_t split(std::string_view line);
  void pass_title(std::string_view line);
  SwfRecord parse();
  std::int64_t parse(const Field& field);
  std::int64_t parse_any_number(const Field& field);
  [[noreturn]] void reject_field_count(std::string_view line, std::size_t fields);
  [[noreturn]] void reject_field(const Field& field, std::string_view problem);
  [[noreturn]] void reject_kind() const;
  void finish();

  LineReader lines_;
  Notify notify_;
  std::array<std::string_view, kFields> cells_;
  std::optional<std::uint64_t> max_procs_;
  std::optional<std::uint64_t> max_records_;
  std::optional<std::uint64_t> start_time_;
  std::uint64_t records_ = 0;
  /// Those of the first record.
  std::size_t fields_ = kFields;
  bool has_semicolons_ = false;
  bool has_cells_ = false;

  std::size_t titles_ = 0;
  std::string first_title_;
  std::uint64_t first_title_line_ = 0;
  std::uint64_t first_fraction_line_ = 0;
};

}  // namespace fairwarp
