#include "apps/cli/capture/anonymize/anonymize.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "apps/cli/capture/anonymize/field_rules.hpp"
#include "apps/cli/capture/conf_copy.hpp"
#include "apps/cli/capture/slurm_text.hpp"
#include "host/formats/slurm/machine/conf_file.hpp"
#include "host/formats/slurm/scontrol_records.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// Makes one field of a job's name, which may itself look like fields. It ends where the fields
/// that always follow it begin.
void gather_job_name(ScontrolRecord& record) {
  constexpr auto kAfterName = std::to_array<std::string_view>({"UserId", "GroupId", "MCS_label"});
  auto& fields = record.fields;
  const auto name = std::ranges::find(fields, "JobName", &ScontrolRecord::Field::key);
  if (name == fields.end()) return;
  const auto after = std::ranges::search(name, fields.end(), kAfterName.begin(), kAfterName.end(),
                                         {}, &ScontrolRecord::Field::key)
                         .begin();
  name->value = {name->value.begin(), std::prev(after)->value.end()};
  fields.erase(std::next(name), after);
}

/// Rewrites the files of a capture, a line at a time. A line that is of no known form is a comment,
/// a title or the rest of someone's text, and becomes empty.
class Anonymizer {
 public:
  Pseudonyms pseudonyms;

  std::string rewrite(const CapturedFile& file) {
    if (file.name == "sacctmgr-qos.psv" || file.name == "sacctmgr-tres.psv") return file.text;
    // It was saved with only the keys that name nodes, switches and blocks.
    if (file.name == "topology.yaml") return file.text;
    // It was saved with only its figures.
    if (file.name == "sdiag.txt") return file.text;
    if (file.name == "sacctmgr-reservation.psv") return table(file.text, past_reservation_);
    if (file.name == "sacctmgr-event.psv") return table(file.text, machine_);
    if (file.name.ends_with(".psv")) return table(file.text, accounting_);
    const auto rewrite_line = file.name.ends_with(".conf")         ? &Anonymizer::conf_line
                              : file.name == "scontrol-config.txt" ? &Anonymizer::config_line
                                                                   : &Anonymizer::scontrol_line;
    std::string text;
    for (const std::string_view line : lines_of(file.text)) {
      const std::string rewritten = (this->*rewrite_line)(line);
      if (!rewritten.empty()) text += rewritten + '\n';
    }
    // "No jobs in the system", and the like.
    return text.empty() && file.text.starts_with("No ") ? file.text : text;
  }

 private:
  std::string conf_line(std::string_view line) {
    std::string result;
    for (const auto& [key, value] : split_conf_line(line)) {
      // Here `AllowAccounts=all` names no account.
      const FieldContent content =
          same_word(value, "all") ? FieldContent::kHarmless : machine_.content_of(key);
      const auto kept = anonymous_value(content, value, pseudonyms);
      if (kept) append_conf_pair(result, key, *kept);
    }
    return result;
  }

  std::string config_line(std::string_view line) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) {
      return std::string(line.starts_with("Configuration data as of") ? line : "");
    }
    const std::string_view key = line.substr(0, equals);
    const auto kept = anonymous_value(machine_.content_of(trimmed(key)),
                                      trimmed(line.substr(equals + 1)), pseudonyms);
    return kept ? fmt::format("{}= {}", key, *kept) : "";
  }

  std::string scontrol_line(std::string_view line) {
    const std::string_view first_key = line.substr(0, line.find('='));
    if (first_key == "JobId") return record_line(line, job_);
    if (first_key == "ClusterName") return record_line(line, accounting_);
    if (first_key == "QOS") return qos_line(line);
    if (first_key == "NodeName" || first_key == "PartitionName" || first_key == "LicenseName" ||
        first_key == "ReservationName") {
      return record_line(line, machine_);
    }
    const bool is_title = line == "Current Association Manager state" ||
                          line == "Association Records" || line == "QOS Records";
    return std::string(is_title ? line : "");
  }

  std::string record_line(std::string_view line, FieldRules& rules) {
    ScontrolRecord record = split_scontrol_record(line);
    gather_job_name(record);
    std::string result;
    bool is_after_text = false;
    for (auto [key, value] : record.fields) {
      const FieldContent content = (is_after_text ? after_text_ : rules).content_of(key);
      if (is_after_text && content == FieldContent::kUnknown) continue;
      if (is_after_text) value = value.substr(0, value.find(' '));
      is_after_text |= content == FieldContent::kText;
      const auto kept = anonymous_value(content, value, pseudonyms);
      if (kept) result += fmt::format("{}{}={}", result.empty() ? "" : " ", key, *kept);
    }
    return result;
  }

  /// `QOS=... Account Limits= a1={...} a2={...} User Limits= u1(60001)={...}`, where an older Slurm
  /// gives only the uid.
  std::string qos_line(std::string_view line) {
    std::string result;
    FieldContent content = FieldContent::kAccounts;
    for (std::size_t brace = 0; (brace = line.find("={")) != std::string_view::npos;) {
      const std::string_view before = line.substr(0, brace);
      const std::string_view lead = before.substr(0, before.find_last_of("=}") + 1);
      const std::string_view name = trimmed(before.substr(lead.size()));
      if (lead.ends_with("User Limits=")) content = FieldContent::kUsers;
      const bool is_uid = content == FieldContent::kUsers && !name.ends_with(')');
      const auto kept =
          anonymous_value(is_uid ? FieldContent::kBareUid : content, name, pseudonyms);
      result += fmt::format("{} {}={{", lead, kept.value_or(""));
      line.remove_prefix(brace + 2);
    }
    return result.append(line);
  }

  /// The last column takes the rest of its line, with any `|`.
  std::string table(std::string_view psv, FieldRules& rules) {
    const std::vector<std::string_view> lines = lines_of(psv);
    if (lines.empty()) return "";
    const std::vector<std::string_view> columns = split_at(lines.front(), '|');
    std::string text = std::string(lines.front()) + '\n';
    for (const std::string_view line : std::span(lines).subspan(1)) {
      std::vector<std::string_view> cells = split_at(line, '|');
      if (cells.size() < columns.size()) continue;
      cells[columns.size() - 1] = {cells[columns.size() - 1].begin(), line.end()};
      for (std::size_t i = 0; i < columns.size(); ++i) {
        text += anonymous_value(rules.content_of(columns[i]), cells[i], pseudonyms).value_or("");
        text += i + 1 < columns.size() ? '|' : '\n';
      }
    }
    return text;
  }

  FieldRules machine_ = machine_field_rules();
  FieldRules past_reservation_{{FieldContent::kReservations, "Name"},
                               {FieldContent::kHarmless, "Flags TRES NodeName"}};
  FieldRules job_ = job_field_rules();
  FieldRules accounting_ = accounting_field_rules();
  FieldRules after_text_ = after_text_field_rules();
};

}  // namespace

void anonymize(Capture& capture) {
  Anonymizer anonymizer;
  // The first pass only collects the names, so that they can be numbered in order.
  for (const CapturedFile& file : capture.files) anonymizer.rewrite(file);
  anonymizer.pseudonyms.of(Pseudonyms::Kind::kUser, capture.user);
  anonymizer.pseudonyms.number();

  for (CapturedFile& file : capture.files) file.text = anonymizer.rewrite(file);
  capture.user = anonymizer.pseudonyms.of(Pseudonyms::Kind::kUser, capture.user);
  capture.is_anonymized = true;
}

}  // namespace fairwarp
