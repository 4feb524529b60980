#include "host/formats/lsf/saved_bqueues.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "host/formats/lsf/config_files.hpp"
#include "host/formats/lsf/keys.hpp"
#include "host/formats/lsf/values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp::lsf {
namespace {

/// The columns of the PARAMETERS/STATISTICS table that are settings, and their keys.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kSettingColumns{
    {{"PRIO", "PRIORITY"},
     {"MAX", "QJOB_LIMIT"},
     {"JL/U", "UJOB_LIMIT"},
     {"JL/P", "PJOB_LIMIT"},
     {"JL/H", "HJOB_LIMIT"}}};

class BqueuesReader {
 public:
  explicit BqueuesReader(const std::filesystem::path& file) : lines_(file) {}

  void read() {
    while (const auto line = lines_.next()) {
      try {
        take(*line);
      } catch (const InputError& error) {
        lines_.reject_line(fmt::format("{}: {}", excerpt(trimmed(*line)), error.what()));
      }
    }
    if (queues.empty()) lines_.reject_file("it has no line `QUEUE: name`; save `bqueues -r`");
  }

  std::vector<QueueRules> queues;
  std::vector<SavedTable> tables;
  std::set<std::string> unmodelled;

 private:
  using Cells = std::map<std::string, std::string_view, std::less<>>;

  void take(std::string_view whole) {
    const std::string_view line = trimmed(whole);
    if (line.starts_with("QUEUE:")) {
      queues.push_back({.name = std::string(trimmed(line.substr(line.find(':') + 1)))});
      headings_.clear();
      due_heading_ = {};
    } else if (queues.empty() || line.empty() || line.starts_with("---")) {
      return;
    } else if (line.starts_with("-- ")) {
      queues.back().description = trimmed(line.substr(2));
    } else if (!due_heading_.empty()) {
      if (!line.starts_with(due_heading_)) {
        throw InputError(fmt::format("expected the headings that begin with {}", due_heading_));
      }
      headings_ = line;
      due_heading_ = {};
    } else if (line == "PARAMETERS/STATISTICS") {
      due_heading_ = "PRIO";
    } else if (!take_sentence(line) && !take_labelled(line)) {
      take_table_line(whole);
    }
  }

  bool take_sentence(std::string_view line) {
    const bool is_accept = line.starts_with("Interval for a host to accept two jobs is ");
    if (!is_accept && !line.starts_with("Maximum slot reservation time: ") &&
        !line.starts_with("Maximum resource reservation time: ")) {
      return false;
    }
    const std::vector<std::string_view> words = read_cells(line);
    const Period period{read_slot_limit(words[words.size() - 2]), true};
    QueueRules& queue = queues.back();
    auto& reserve = words[1] == "slot" ? queue.slot_reserve : queue.resource_reserve;
    if (is_accept || period.count > 0) (is_accept ? queue.accept_interval : reserve) = period;
    return true;
  }

  bool take_labelled(std::string_view line) {
    const std::size_t colon = line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_ ");
    if (colon == 0 || colon == std::string_view::npos || line[colon] != ':') return false;
    const std::string key(line.substr(0, colon));
    const std::string_view value = trimmed(line.substr(colon + 1));
    headings_.clear();
    if (key == "SHARE_INFO_FOR") {
      const std::vector<std::string_view> path = read_list(value, '/');
      tables.push_back(
          {queues.back().name, {path.begin() + (path.empty() ? 0 : 1), path.end()}, {}});
    } else if (key == "SCHEDULING POLICIES") {
      for (const std::string_view policy : read_cells(value)) {
        if (policy == "BACKFILL") set_key(queues.back(), policy, "Y");
      }
    } else if (key.ends_with(" LIMITS")) {
      is_default_limit_ = key == "DEFAULT LIMITS";
    } else if (!set_key(queues.back(), key == "USER_SHARES" ? "FAIRSHARE" : key, value) &&
               !is_harmless_key(key)) {
      unmodelled.insert(key);
    }
    return true;
  }

  void take_table_line(std::string_view whole) {
    const std::string line(trimmed(whole));
    if (line.starts_with("USER/GROUP") || line.starts_with("PRIO ") ||
        (line.ends_with("LIMIT") && line == upper_case(line))) {
      headings_ = whole;
    } else if (trimmed(headings_).starts_with("USER/GROUP")) {
      take_account(cells_of(line));
    } else if (trimmed(headings_).starts_with("PRIO ")) {
      take_statistics(cells_of(line));
      headings_.clear();
    } else if (!headings_.empty()) {
      take_limits(line);
      headings_.clear();
    } else if (line.find("USER/GROUP") != std::string::npos) {
      throw InputError("expected the headings to begin with USER/GROUP");
    }
  }

  Cells cells_of(std::string_view line) const {
    const std::vector<std::string_view> names = read_cells(headings_);
    const std::vector<std::string_view> values = read_cells(line);
    if (values.size() != names.size()) {
      throw InputError(
          fmt::format("it has {} values under {} headings", values.size(), names.size()));
    }
    Cells cells;
    for (std::size_t i = 0; i < names.size(); ++i) cells.emplace(names[i], values[i]);
    return cells;
  }

  void take_statistics(const Cells& cells) {
    for (const auto& [column, key] : kSettingColumns) {
      const auto cell = cells.find(column);
      if (cell != cells.end() && cell->second != "-") set_key(queues.back(), key, cell->second);
    }
    if (const auto status = cells.find("STATUS");
        status != cells.end() && status->second != "Open:Active") {
      unmodelled.insert("queues that are closed or inactive");
    }
    const auto count = [&](std::string_view column) {
      return cells.contains(column) ? read_slot_limit(cells.find(column)->second) : 0;
    };
    queues.back().saved_slots = {count("PEND"), count("RUN"), count("RSV")};
  }

  /// Each limit is a number and some words: `2880.0 min of model`.
  void take_limits(std::string_view line) {
    std::vector<std::string_view> numbers = read_cells(line);
    std::erase_if(numbers, [](std::string_view word) {
      return word.find_first_not_of("0123456789.") != std::string_view::npos;
    });
    const std::vector<std::string_view> names = read_cells(headings_);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] != "RUNLIMIT" || i >= numbers.size()) {
        if (!is_harmless_key(names[i])) unmodelled.emplace(names[i]);
        continue;
      }
      const std::string minutes = fmt::format("{:.0f}", std::ceil(read_real(numbers[i])));
      QueueRules& queue = queues.back();
      if (is_default_limit_) {
        queue.default_run_limit = read_run_limit(minutes);
      } else {
        const auto usual = queue.default_run_limit;
        set_key(queue, "RUNLIMIT",
                usual ? fmt::format("{} {}", usual->count() / 60, minutes) : minutes);
      }
    }
  }

  void take_account(const Cells& cells) {
    if (tables.empty())
      throw InputError("expected a line `SHARE_INFO_FOR: queue/` above its table");
    const auto text = [&](std::string_view column) {
      const auto cell = cells.find(column);
      if (cell != cells.end()) return cell->second;
      if (column == "ADJUST" || column == "GPU_RUN_TIME") return std::string_view("0");
      throw InputError(fmt::format("its table has no column {}", column));
    };
    const auto count = [&](std::string_view column) {
      return static_cast<std::uint32_t>(read_integer(text(column), 0, kMaxProcs));
    };
    const auto real = [&](std::string_view column) {
      const double value = read_real(text(column));
      if (value > 1e18) throw InputError(fmt::format("expected {} to be at most 1e18", column));
      return value;
    };
    const bool is_lowered = text("ADJUST").starts_with('-');
    tables.back().accounts.push_back(
        {std::string(text("USER/GROUP")),
         {.cpu = {real("CPU_TIME")},
          .run = {real("RUN_TIME")},
          .gpu_run = {real("GPU_RUN_TIME")},
          .adjustment = is_lowered ? -read_real(text("ADJUST").substr(1)) : real("ADJUST"),
          .slots = count("STARTED") + count("RESERVED"),
          .shares = count("SHARES")},
         count("RESERVED"),
         real("PRIORITY")});
  }

  LineReader lines_;
  /// Of the table whose rows come next, or empty.
  std::string headings_;
  /// How the next line must begin, lest its table be passed over, or empty.
  std::string_view due_heading_;
  bool is_default_limit_ = false;
};

}  // namespace

bool is_like_saved_bqueues(std::string_view start) {
  const auto has = [&](std::string_view text) { return start.find(text) != start.npos; };
  return has("QUEUE: ") && (has("PARAMETERS/STATISTICS") || has("SHARE_INFO_FOR:"));
}

void read_saved_bqueues(const std::filesystem::path& file, LsfRules& rules, const Notify& notify) {
  BqueuesReader reader(file);
  reader.read();
  rules.saved_tables = std::move(reader.tables);
  for (QueueRules& queue : rules.queues) {
    const auto saved = std::ranges::find(reader.queues, queue.name, &QueueRules::name);
    if (saved != reader.queues.end()) queue.saved_slots = saved->saved_slots;
  }
  if (!rules.queues.empty()) return;
  rules.queues = std::move(reader.queues);
  report_unmodelled(file, reader.unmodelled, notify);
}

}  // namespace fairwarp::lsf
