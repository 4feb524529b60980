#include "host/formats/slurm/queue/job_fields.hpp"

#include <cstdint>
#include <ranges>
#include <vector>

#include "host/formats/slurm/values.hpp"

namespace fairwarp {
namespace {

using Field = ScontrolRecord::Field;

constexpr std::size_t kFirstBodyKey = JobKey("UserId").position;
constexpr std::size_t kFirstTailKey = JobKey("Switches").position;
/// In the order printed. Contiguous is about the last of a body.
constexpr std::array<std::string_view, 6> kNeededJobKeys{"JobState",  "TimeLimit", "SubmitTime",
                                                         "Partition", "NumNodes",  "Contiguous"};

constexpr std::uint8_t job_key_hash(std::string_view key) {
  const int letters = key.front() * 11 + key[key.size() / 2] * 5 + key.back();
  return static_cast<std::uint8_t>(key.size() * 37 + letters);
}

/// Positions in kJobKeys, by open addressing: a large queue has millions of fields.
constexpr auto kJobKeyTable = [] {
  std::array<std::uint8_t, 256> table{};
  table.fill(kJobKeys.size());
  for (std::size_t position = 0; position < kJobKeys.size(); ++position) {
    std::uint8_t slot = job_key_hash(kJobKeys[position]);
    while (table[slot] != kJobKeys.size()) ++slot;
    table[slot] = static_cast<std::uint8_t>(position);
  }
  return table;
}();

/// Past the end of kJobKeys for a key that is not read.
std::size_t job_key_position(std::string_view key) {
  std::uint8_t slot = job_key_hash(key);
  while (kJobKeyTable[slot] != kJobKeys.size() && kJobKeys[kJobKeyTable[slot]] != key) ++slot;
  return kJobKeyTable[slot];
}

constexpr auto kEndsJobBody = [](const Field& field) {
  return field.key == "UserId" || field.key == "Network" || field.key == "Command" ||
         field.key == "WorkDir";
};

bool precedes_job_tail(const Field& field) {
  return field.key == "StdOut" || field.key == "Comment" || field.key == "WorkDir";
}

/// The first of kNeededJobKeys that a body lacks, or empty.
std::string_view missing_job_key(std::span<const Field> body) {
  const auto* const missing = std::ranges::find_if(kNeededJobKeys, [&](std::string_view key) {
    return std::ranges::find(body, key, &Field::key) == body.end();
  });
  return missing == kNeededJobKeys.end() ? std::string_view() : *missing;
}

}  // namespace

bool begins_job_record(std::string_view line) {
  constexpr std::string_view kStart = "JobId=";
  if (!line.starts_with(kStart)) return false;
  line.remove_prefix(std::min(line.find_first_not_of("0123456789", kStart.size()), line.size()));
  // A line that is cut short begins a record too, so that it is reported.
  constexpr std::array<std::string_view, 4> kNext{
      " JobName=", " ArrayJobId=", " HetJobId=", " UserId="};
  return std::ranges::any_of(kNext, [&](std::string_view next) {
    return line.starts_with(next) || next.starts_with(line);
  });
}

JobFields::JobFields(const ScontrolRecord& record) {
  const Fields fields = record.fields;
  const auto name = std::ranges::find_if(
      fields, [](const Field& field) { return field.key == "JobName" || field.key == "UserId"; });
  take({fields.begin(), name}, 0, kFirstBodyKey);
  find_body({name, fields.end()});
  take(body_, kFirstBodyKey, kFirstTailKey);
  if (name != body_.begin()) {
    const auto last =
        std::prev(body_.begin(), has("HetJobId") && name + 1 != body_.begin() ? 2 : 1);
    name_ = {name->value.begin(), last->value.end()};
  }
  take_tail({body_.end(), fields.end()}, record.text);
}

void JobFields::take(Fields fields, std::size_t first_key, std::size_t end_key) {
  for (const auto& [key, text] : fields) {
    const std::size_t position = job_key_position(key);
    if (position < first_key || position >= end_key) continue;
    // A word after the last field, such as a shell's prompt, is not part of it.
    const std::string_view value =
        first_key == kFirstTailKey ? text.substr(0, text.find(' ')) : text;
    // In scontrol's own spelling only: an account or a partition may be called `none`.
    const bool is_unset = value == "(null)" || value == "N/A" || value == "Unknown";
    values_[position] = is_unset ? value.substr(0, 0) : value;
  }
}

void JobFields::find_body(Fields fields) {
  std::string_view missing = "UserId";
  auto first = std::ranges::find(fields, "UserId", &Field::key);
  while (first != fields.end()) {
    const auto last = std::find_if(first + 1, fields.end(), kEndsJobBody);
    missing = missing_job_key({first, last});
    if (missing.empty()) {
      // An earlier body that the paths do not follow was part of the name.
      is_ambiguous_ = !body_.empty() && std::any_of(body_.end(), first, precedes_job_tail);
      if (is_ambiguous_) return;
      body_ = {first, last};
    }
    first = std::ranges::find(last, fields.end(), "UserId", &Field::key);
  }
  if (!body_.empty()) return;
  missing_key_ = missing;
  first = std::ranges::find(fields, "UserId", &Field::key);
  body_ = {first,
           first == fields.end() ? first : std::find_if(first + 1, fields.end(), kEndsJobBody)};
}

void JobFields::take_tail(Fields fields, std::string_view text) {
  const auto last_text = std::ranges::find_if(std::views::reverse(fields), precedes_job_tail);
  has_paths_ = last_text != fields.rend();
  auto first = last_text.base();
  if (name_.find('=') != std::string_view::npos) {
    // `%x` puts the name into StdOut.
    const char* const name_end = text.data() + text.rfind(name_) + name_.size();
    while (first != fields.end() && first->key.data() < name_end) ++first;
  }
  take({first, fields.end()}, kFirstTailKey, kJobKeys.size());

  // A job's flags come in one word, such as `GresEnforceBind=Yes,SpreadJob=Yes`.
  for (const auto& [key, value] : Fields(first, fields.end())) {
    if (!value.starts_with("Yes,") && !value.starts_with("No,")) continue;
    std::vector<Field> flags;
    for (const std::string_view flag : read_list(value.substr(0, value.find(' ')))) {
      const std::size_t equals = flag.find('=');
      if (equals == std::string_view::npos) {
        flags.push_back({key, flag});
      } else if (equals > 0) {
        flags.push_back({flag.substr(0, equals), flag.substr(equals + 1)});
      }
    }
    take(flags, kFirstTailKey, kJobKeys.size());
  }
}

}  // namespace fairwarp
