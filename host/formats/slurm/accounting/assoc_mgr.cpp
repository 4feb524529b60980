#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "host/formats/slurm/accounting/limit_keys.hpp"
#include "host/formats/slurm/accounting/usage_rows.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// With -o, a QOS has all its users on its line, at some 500 bytes each.
constexpr std::size_t kLongestQosLine = std::size_t{1} << 29;

enum class ManagerField : std::uint8_t {
  kOther,
  kAccount,
  kUser,
  kPartition,
  kParent,
  kId,
  kPriority,
  kShares,
  kUsage,
  kIsDefault,
  kSubmitted,
  kWall,
  kMinutes,
  kRunMinutes,
};

constexpr auto kManagerFields = std::to_array<std::pair<std::string_view, ManagerField>>({
    {"Account", ManagerField::kAccount},
    {"UserName", ManagerField::kUser},
    {"Partition", ManagerField::kPartition},
    {"ParentAccount", ManagerField::kParent},
    {"ID", ManagerField::kId},
    {"Priority", ManagerField::kPriority},
    {"SharesRaw/Norm/Level/Factor", ManagerField::kShares},
    {"UsageRaw/Norm/Efctv", ManagerField::kUsage},
    {"UsageRaw", ManagerField::kUsage},
    {"DefAssoc", ManagerField::kIsDefault},
    {"GrpSubmitJobs", ManagerField::kSubmitted},
    {"GrpWall", ManagerField::kWall},
    {"GrpTRESMins", ManagerField::kMinutes},
    {"GrpTRESRunMins", ManagerField::kRunMinutes},
});

std::string_view up_to(std::string_view text, char stop) {
  return text.substr(0, text.find(stop));
}

/// The use in `limit(use)`.
std::string_view bracketed(std::string_view text) {
  const std::size_t open = text.find('(');
  if (open == std::string_view::npos || !text.ends_with(')')) {
    throw InputError("expected a figure in brackets; is the line cut off?");
  }
  return text.substr(open + 1, text.size() - open - 2);
}

/// The limits in `N(3)`, `8(3)` or `cpu=8(3),mem=N(0)`, as sacctmgr takes them.
std::string limits_without_use(std::string_view text) {
  std::string limits;
  for (const std::string_view item : read_list(text)) {
    const std::string_view limit = up_to(item, '(');
    if (!limit.ends_with('N')) limits.append(limits.empty() ? "" : ",").append(limit);
  }
  return limits;
}

bool is_unlisted_limit(LimitKind kind) {
  return kind >= LimitKind::kGrpJobsAccrue;
}

/// Reads word by word, so it does not matter how a record is spread over lines.
class AssocMgrReader {
 public:
  AssocMgrReader(const std::filesystem::path& path, TakeLimits of_associations, TakeLimits of_qos,
                 Site& site)
      : lines_(path, kLongestQosLine), site_(site), taken_{of_associations, of_qos} {
    result_.associations.file = lines_.name();
  }

  UsageRows read() && {
    while (const auto line = lines_.next()) take_line(trimmed(*line));
    finish_record();
    if (!submitted_.empty()) site_.counted_jobs = count_jobs();
    return std::move(result_);
  }

 private:
  /// What the key at one position means. Records repeat their keys, so it is looked up once.
  struct KeyMeaning {
    std::string name;
    ManagerField field = ManagerField::kOther;
    /// Null unless it is a limit that is taken.
    const LimitKey* limit = nullptr;
    /// A value that had no limit in it, as most have not.
    std::string unlimited;
  };

  void take_line(std::string_view rest) {
    if (rest.ends_with(" Records")) return finish_record();
    if (rest.starts_with("ClusterName=")) start_association(up_to(rest, ' '));
    if (rest.starts_with("QOS=")) start_qos(up_to(rest, ' '));
    // A comment is free text, and comes last.
    while (holder_ && !rest.empty() && !rest.starts_with("Comment=")) {
      std::string_view word = up_to(rest, ' ');
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
      if (holder_ == LimitHolder::kQos) word = within_member(word, rest);
      const std::size_t equals = word.find('=');
      if (equals == std::string_view::npos) continue;
      try {
        take_field(key_at(fields_++, word.substr(0, equals)), word.substr(equals + 1));
      } catch (const InputError& error) {
        lines_.reject_line(fmt::format("{} is {}: {}", word.substr(0, equals),
                                       excerpt(word.substr(equals + 1)), error.what()));
      }
    }
  }

  /// A QOS goes on with `a1={MaxJobsPA=N(1) ...}` for each account, and then for each user. They
  /// all have the same limits, so after the first of a kind this skips the others.
  std::string_view within_member(std::string_view word, std::string_view& rest) {
    if (word.starts_with("Limits")) {
      fields_ = kFirstMemberField;
      return {};
    }
    if (word.ends_with('}')) {
      word.remove_suffix(1);
      rest.remove_prefix(std::min(rest.find("User Limits"), rest.size()));
    }
    return word.substr(word.find('{') + 1);
  }

  KeyMeaning& key_at(std::size_t position, std::string_view name) {
    KeyMeaning& key = keys_[position % keys_.size()];
    if (key.name == name) return key;
    const auto* const field =
        std::ranges::find(kManagerFields, name, [](auto& f) { return f.first; });
    const LimitKey* const limit = find_limit_key(name, last_holder_);
    const bool is_taken = limit != nullptr && (is_unlisted_limit(limit->kind) || takes_all());
    key = {std::string(name), field == kManagerFields.end() ? ManagerField::kOther : field->second,
           is_taken ? limit : nullptr};
    return key;
  }

  bool takes_all() const {
    return taken_[holder_ == LimitHolder::kQos ? 1 : 0] == TakeLimits::kAll;
  }

  void take_field(KeyMeaning& key, std::string_view value) {
    if (key.limit != nullptr && !value.empty() && value != key.unlimited) take_limit(key, value);
    switch (key.field) {
      case ManagerField::kUsage:
        has_usage_ = true;
        usage_.raw = read_raw_usage(up_to(value, '/'));
        return;
      case ManagerField::kWall: usage_.wall_minutes = read_real(bracketed(value)); return;
      case ManagerField::kMinutes: usage_.tres_minutes = read_counters_(value); return;
      case ManagerField::kRunMinutes: usage_.run_minutes = read_counters_(value); return;
      case ManagerField::kPriority:
        if (takes_all() && value != "0") rules_.priority = read_count(value);
        return;
      case ManagerField::kSubmitted:
        if (holder_ == LimitHolder::kQos) submitted_[qos_] = read_count(bracketed(value));
        return;
      default:
        if (holder_ == LimitHolder::kAssociation) take_identity(key.field, value);
    }
  }

  void take_identity(ManagerField field, std::string_view value) {
    AssociationRow& row = result_.associations.rows.back();
    if (field == ManagerField::kAccount) row.account = value;
    if (field == ManagerField::kUser) row.user = up_to(value, '(');
    if (field == ManagerField::kPartition) row.partition = value;
    if (field == ManagerField::kParent) row.parent = up_to(value, '(');
    if (field == ManagerField::kId) row.id = read_count(value);
    if (field == ManagerField::kShares) row.shares = read_shares(up_to(value, '/'));
    if (field == ManagerField::kIsDefault) row.is_default = read_yes_no(value);
  }

  void take_limit(KeyMeaning& key, std::string_view value) {
    const std::string limits = limits_without_use(value);
    if (limits.empty()) {
      key.unlimited = value;
    } else {
      set_limit(rules_.limits, *key.limit, limits, site_.tres);
    }
  }

  void start_record(LimitHolder holder) {
    finish_record();
    if (holder != last_holder_) {
      keys_ = {};
      usual_fields_ = 0;
    }
    holder_ = last_holder_ = holder;
    first_line_ = lines_.line_number();
  }

  void start_association(std::string_view first_word) {
    start_record(LimitHolder::kAssociation);
    AssociationRow& row = result_.associations.add();
    row.line = first_line_;
    row.cluster = first_word.substr(first_word.find('=') + 1);
  }

  void start_qos(std::string_view first_word) {
    start_record(LimitHolder::kQos);
    qos_ = site_.ensure_qos(up_to(first_word.substr(first_word.find('=') + 1), '('));
  }

  void finish_record() {
    if (!holder_) return;
    const std::size_t fields = std::min(std::exchange(fields_, 0), kFirstMemberField);
    if (!std::exchange(has_usage_, false) || fields < usual_fields_) {
      throw InputError(FileLine{lines_.name(), first_line_},
                       "the record lacks some of its fields; is it cut off?");
    }
    usual_fields_ = fields;
    if (std::exchange(holder_, {}) == LimitHolder::kQos) {
      Qos& qos = site_.qos[qos_];
      for (const Limit& limit : rules_.limits) qos.limits.set(limit);
      qos.priority = rules_.priority.value_or(qos.priority);
      qos.usage = std::move(usage_);
    } else {
      if (!rules_.limits.empty() || rules_.priority) {
        result_.associations.rows.back().rules = std::make_shared<AssociationRules>(rules_);
      }
      result_.usage.push_back(std::move(usage_));
    }
    rules_ = {};
    usage_ = {};
  }

  /// A partition's QOS counts its jobs a second time, so with one this is a lower bound.
  std::uint64_t count_jobs() const {
    std::uint64_t in_job_qos = 0;
    std::uint64_t most_in_one = 0;
    for (const auto& [qos, jobs] : submitted_) {
      const std::string& name = site_.qos[qos].name;
      const bool of_partition = std::ranges::any_of(
          site_.partitions, [&](const Partition& each) { return same_word(each.qos, name); });
      in_job_qos += of_partition ? 0 : jobs;
      most_in_one = std::max(most_in_one, jobs);
    }
    return std::max(in_job_qos, most_in_one);
  }

  /// Past a record's own fields.
  static constexpr std::size_t kFirstMemberField = 48;

  LineReader lines_;
  Site& site_;
  std::array<TakeLimits, 2> taken_;
  TresCounterReader read_counters_{site_.tres};
  std::array<KeyMeaning, 64> keys_;
  UsageRows result_;
  std::map<QosId, std::uint64_t> submitted_;
  LimitHolder last_holder_ = LimitHolder::kEither;
  std::size_t usual_fields_ = 0;

  // The record that is being read.
  std::optional<LimitHolder> holder_;
  std::uint64_t first_line_ = 0;
  std::size_t fields_ = 0;
  QosId qos_{};
  AssociationRules rules_;
  Usage usage_;
  bool has_usage_ = false;
};

}  // namespace

UsageRows read_assoc_mgr(const std::filesystem::path& path, TakeLimits of_associations,
                         TakeLimits of_qos, Site& site) {
  return AssocMgrReader(path, of_associations, of_qos, site).read();
}

}  // namespace fairwarp
