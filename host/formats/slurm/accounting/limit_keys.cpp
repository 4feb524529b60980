#include "host/formats/slurm/accounting/limit_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/formats/slurm/accounting/accounting_keys.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr auto kLimitKeys = [] {
  using enum LimitKind;
  using enum LimitHolder;
  return std::to_array<LimitKey>({
      {"GrpJobs", kGrpJobs},
      {"GrpJobsAccrue", kGrpJobsAccrue},
      {"GrpSubmit GrpSubmitJobs", kGrpSubmitJobs},
      {"GrpTRES", kGrpTres},
      {"GrpTRESMins", kGrpTresMins},
      {"GrpTRESRunMins", kGrpTresRunMins},
      {"GrpWall", kGrpWall},
      {"MaxTRES MaxTRESPerJob MaxTRESPJ", kMaxTres},
      {"MaxTRESMins MaxTRESMinsPerJob MaxTRESMinsPJ", kMaxTresMins},
      {"MaxTRESPerNode MaxTRESPN", kMaxTresPerNode},
      {"MaxWall MaxWallDurationPerJob MaxWallDuration MaxWallPJ", kMaxWall},
      {"MinPrioThreshold MinPrioThresh MinPrioThres", kMinPrioThreshold},

      {"MaxJobs", kMaxJobs, kAssociation},
      {"MaxJobsAccrue", kMaxJobsAccrue, kAssociation},
      {"MaxSubmit MaxSubmitJobs", kMaxSubmitJobs, kAssociation},

      {"MaxJobsPA MaxJobsPerAccount MaxJobsPerAcct", kMaxJobsPerAccount, kQos},
      {"MaxJobsPU MaxJobsPerUser MaxJobs", kMaxJobsPerUser, kQos},
      {"MaxJobsAccruePA MaxJobsAccruePerAccount MaxJobsAccruePerAcct", kMaxJobsAccruePerAccount,
       kQos},
      {"MaxJobsAccruePU MaxJobsAccruePerUser MaxJobsAccrue", kMaxJobsAccruePerUser, kQos},
      {"MaxSubmitPA MaxSubmitJobsPA MaxSubmitJobsPerAccount MaxSubmitJobsPerAcct",
       kMaxSubmitJobsPerAccount, kQos},
      {"MaxSubmitPU MaxSubmitJobsPU MaxSubmitJobsPerUser MaxSubmitJobs MaxSubmit",
       kMaxSubmitJobsPerUser, kQos},
      {"MaxTRESPA MaxTRESPerAccount MaxTRESPerAcct", kMaxTresPerAccount, kQos},
      {"MaxTRESPU MaxTRESPerUser", kMaxTresPerUser, kQos},
      {"MaxTRESRunMinsPA MaxTRESRunMinsPerAccount MaxTRESRunMinsPerAcct", kMaxTresRunMinsPerAccount,
       kQos},
      {"MaxTRESRunMinsPU MaxTRESRunMinsPerUser", kMaxTresRunMinsPerUser, kQos},
      {"MinTRES MinTRESPerJob MinTRESPJ", kMinTres, kQos},

      {"GrpCPUs", kGrpTres, kEither, kCpuTres},
      {"GrpMem GrpMemory", kGrpTres, kEither, kMemoryTres},
      {"GrpNodes", kGrpTres, kEither, kNodeTres},
      {"GrpCPUMins", kGrpTresMins, kEither, kCpuTres},
      {"GrpCPURunMins", kGrpTresRunMins, kEither, kCpuTres},
      {"MaxCPUs MaxCPUsPerJob", kMaxTres, kEither, kCpuTres},
      {"MaxNodes MaxNodesPerJob", kMaxTres, kEither, kNodeTres},
      {"MaxCPUMins MaxCPUMinsPerJob", kMaxTresMins, kEither, kCpuTres},
      {"MaxCPUsPU MaxCPUsPerUser", kMaxTresPerUser, kQos, kCpuTres},
      {"MaxNodesPU MaxNodesPerUser", kMaxTresPerUser, kQos, kNodeTres},
      {"MinCPUs MinCPUsPerJob", kMinTres, kQos, kCpuTres},
  });
}();

std::uint64_t read_limit_value(std::string_view text, LimitKind kind, TresId tres) {
  if (is_per_tres(kind)) return read_amount(text, tres);
  if (kind == LimitKind::kGrpWall || kind == LimitKind::kMaxWall) {
    return std::chrono::floor<std::chrono::minutes>(read_minutes(text)).count();
  }
  return read_count(text);
}

void set_one_limit(Limits& limits, LimitKind kind, TresId tres, std::string_view value) {
  if (is_unlimited(value)) return limits.unset(kind, tres);
  limits.set({kind, tres, read_limit_value(value, kind, tres)});
}

}  // namespace

std::span<const LimitKey> limit_keys() {
  return kLimitKeys;
}

bool is_spelled(std::string_view key, std::string_view spellings) {
  while (!spellings.empty()) {
    const std::string_view spelling = spellings.substr(0, spellings.find(' '));
    if (same_word(key, spelling)) return true;
    spellings.remove_prefix(std::min(spelling.size() + 1, spellings.size()));
  }
  return false;
}

const LimitKey* find_limit_key(std::string_view key, LimitHolder holder) {
  const auto* const found = std::ranges::find_if(kLimitKeys, [&](const LimitKey& each) {
    return each.applies_to(holder) && is_spelled(key, each.spellings);
  });
  return found == kLimitKeys.end() ? nullptr : found;
}

std::string_view limit_name(LimitKind kind) {
  const std::string_view spellings =
      std::ranges::find(kLimitKeys, kind, &LimitKey::kind)->spellings;
  return spellings.substr(0, spellings.find(' '));
}

void set_limit(Limits& limits, const LimitKey& key, std::string_view value, TresCatalog& catalog) {
  if (key.only || !is_per_tres(key.kind)) {
    return set_one_limit(limits, key.kind, key.only.value_or(kCpuTres), value);
  }
  if (is_unlimited(value)) {
    for (std::size_t i = 0; i < catalog.size(); ++i) limits.unset(key.kind, id_at<TresId>(i));
    return;
  }
  for (const std::string_view item : read_list(value)) {
    const std::size_t equals = item.find('=');
    const std::string_view name = trimmed(item.substr(0, equals));
    // Every resource but the built-in ones has a type before a slash.
    const bool is_resource = name.find('/') != std::string_view::npos || catalog.find(name);
    if (equals == std::string_view::npos || !is_resource) {
      throw InputError(
          fmt::format("expected a resource and a figure, such as cpu=4 or gres/gpu=2, but found {}",
                      excerpt(item)));
    }
    set_one_limit(limits, key.kind, catalog.add(name), trimmed(item.substr(equals + 1)));
  }
}

bool is_inherited(LimitKind kind) {
  return !limit_name(kind).starts_with("Grp");
}

}  // namespace fairwarp
