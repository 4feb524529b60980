#include "host/formats/history/submit_line.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>

#include "host/formats/slurm/values.hpp"

namespace fairwarp {
namespace {

struct LineOption {
  SbatchOption option;
  /// The cell that it fills.
  std::optional<HistoryField> field;
  bool ends_options = false;
  bool shapes_request = false;
};

class LineOptions {
 public:
  LineOptions() {
    using enum HistoryField;
    const std::map<std::string_view, HistoryField> fields{
        {"account", kAccount},
        {"array", kArray},
        {"begin", kBegin},
        {"constraint", kConstraints},
        {"deadline", kDeadline},
        {"dependency", kDependency},
        {"gid", kGroup},
        {"kill-on-invalid-dep", kKillOnInvalidDep},
        {"hold", kHold},
        {"job-name", kJobName},
        {"nice", kNice},
        {"no-requeue", kNoRequeue},
        {"partition", kPartition},
        {"qos", kQos},
        {"reservation", kReservation},
        {"time", kTimelimit},
        {"time-min", kTimeMin},
        {"uid", kUid}};
    for (const SbatchOption& option : known_sbatch_options()) {
      LineOption& added = all_.emplace_back(LineOption{option});
      if (fields.contains(option.name)) added.field = fields.at(option.name);
      if (option.name == "tasks-per-node") added.option.name = "ntasks-per-node";
      if (option.name == "clusters") added.option.is_unmodelled = false;  // it has been chosen
      added.ends_options = option.name == "wrap";
      // The column gives only the partition in which a job ran, not all that it named.
      added.shapes_request = added.field == kPartition ||
                             (!added.field && (option.is_modelled || added.option.is_unmodelled));
      by_name_[option.name] = all_.size();
      if (option.letter != '\0') by_letter_[option.letter & 0x7f] = all_.size();
    }
  }

  /// Also by an abbreviation that fits no other.
  const LineOption* named(std::string_view name) const {
    if (const auto found = by_name_.find(name); found != by_name_.end()) return at(found->second);
    const auto completes = [&](const LineOption& each) {
      return each.option.name.starts_with(name);
    };
    return std::ranges::count_if(all_, completes) == 1 ? &*std::ranges::find_if(all_, completes)
                                                       : nullptr;
  }
  const LineOption* lettered(char letter) const { return at(by_letter_[letter & 0x7f]); }

 private:
  /// From 1; 0 is none.
  const LineOption* at(std::size_t place) const { return place == 0 ? nullptr : &all_[place - 1]; }

  std::vector<LineOption> all_;
  absl::flat_hash_map<std::string_view, std::size_t, std::hash<std::string_view>, std::equal_to<>>
      by_name_;
  std::array<std::size_t, 128> by_letter_{};
};

std::string_view take_word(std::string_view& line) {
  while (line.starts_with(' ')) line.remove_prefix(1);
  const std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(word.size());
  return word;
}

/// Leaves in `word` the value that is attached to the option.
const LineOption* take_option(std::string_view& word) {
  static const LineOptions known;
  if (word.starts_with("--")) {
    const std::string_view name = word.substr(2, word.find('=') - 2);
    word.remove_prefix(std::min(name.size() + 3, word.size()));
    return known.named(name);
  }
  const LineOption* const option = known.lettered(word[1]);
  word.remove_prefix(2);
  return option;
}

}  // namespace

void apply_submit_line(HistoryRow& row, std::string& options, std::uint32_t component) {
  std::string_view line = row[HistoryField::kSubmitLine];
  line = line.substr(0, line.find('\n'));
  for (; component > 0; --component) {
    const std::size_t colon = line.find(" : ", 1);
    if (colon == std::string_view::npos) return;
    line.remove_prefix(colon);
  }
  // It is the command's name, or that colon.
  take_word(line);
  // Of an option that is given twice the last counts, but a column comes before both.
  std::uint64_t filled = 0;
  static_assert(kHistoryFields <= 64);
  for (auto word = take_word(line); word.size() > 1 && word.front() == '-' && word != "--";
       word = take_word(line)) {
    const LineOption* const found = take_option(word);
    if (found == nullptr) continue;
    if (found->ends_options) break;
    const SbatchOption& option = found->option;
    if (word.empty() && option.needs_value) word = take_word(line);
    if (found->shapes_request) {
      options.append(option.name).append("=").append(option.is_modelled ? word : "").append("\n");
    }
    if (!found->field) continue;
    const std::uint64_t bit = std::uint64_t{1} << static_cast<unsigned>(*found->field);
    if (!row[*found->field].empty() && (filled & bit) == 0) continue;
    filled |= bit;
    row[*found->field] = word.empty() && !option.needs_value ? option.name : word;
  }
}

SbatchWords words_of_options(std::string_view options) {
  SbatchWords words;
  for (const std::string_view item : read_list(options, '\n')) {
    const std::size_t equals = item.find('=');
    words.options[std::string(item.substr(0, equals))] = item.substr(equals + 1);
  }
  return words;
}

}  // namespace fairwarp
