#include "host/formats/lsf/keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/formats/lsf/values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"

namespace fairwarp::lsf {
namespace {

using Text = std::string_view;

constexpr Text kNoSuchKey = "the lsf policy has no such setting; the nearest is {nearest}";

/// With the largest times and counts, a load then stays finite in single precision.
double read_factor(Text text) {
  const double factor = read_real(text);
  if (factor > 1e9 || (factor > 0 && factor < 1e-9)) throw InputError("expected 0, or 1e-9 to 1e9");
  return factor;
}

double read_committed_factor(Text text) {
  if (read_real(text) > 1) throw InputError("expected a number from 0 to 1");
  return read_factor(text);
}

std::uint32_t read_whole(Text text) {
  return static_cast<std::uint32_t>(read_integer(text, 0, kMaxProcs));
}

/// Time has whole seconds here, so 0 and what ends in `ms` come to at least one.
std::optional<Duration> read_scheduling_interval(Text text) {
  if (asks_for_default(text)) return std::nullopt;
  const bool is_fine = text.ends_with("ms");
  const std::int64_t count =
      read_integer(text.substr(0, text.size() - (is_fine ? 2 : 0)), 0, 86'400);
  return Duration{std::max<std::int64_t>(is_fine ? count / 1000 : count, 1)};
}

Period read_cycles(Text text) {
  return {read_whole(text)};
}

bool read_dispatch_order(Text text) {
  return !asks_for_default(text) && read_choice(text, {"QUEUE"}) == 0;
}

std::optional<std::uint32_t> read_host_slots(Text text) {
  if (text == "!" || asks_for_default(text)) return std::nullopt;
  return read_whole(text);
}

void set_run_limits(QueueRules& queue, Text text) {
  const std::vector<Text> limits = read_cells(asks_for_default(text) ? "" : text);
  if (limits.size() > 2) throw InputError("expected [default] maximum, each [hours:]minutes");
  queue.run_limit = limits.empty() ? kUnlimitedTime : read_run_limit(limits.back());
  queue.default_run_limit.reset();
  if (limits.size() == 2) queue.default_run_limit = read_run_limit(limits.front());
  if (queue.default_run_limit > queue.run_limit) {
    throw InputError("the default is above the maximum");
  }
}

std::string write_scheduling_interval(std::optional<Duration> interval) {
  return interval ? std::to_string(interval->count()) : "-";
}

/// The keys of the fairshare formula, which lsb.params sets and a queue may set anew.
const KeyTable<Parameters>& formula_keys() {
  const auto formula = [](auto member) { return nested(&Parameters::formula, member); };
  const auto factor = [](auto member) {
    return [member](auto& parameters) -> auto& { return parameters.formula.factors.*member; };
  };
  const auto number = [](auto value) { return fmt::to_string(value); };
  const auto yes_no = [](bool value) { return value ? "Y" : "N"; };
  static const KeyTable<Parameters> keys(
      kNoSuchKey,
      {
          {"CPU_TIME_FACTOR", factor(&LoadFactors::cpu_time), read_factor, number},
          {"RUN_TIME_FACTOR", factor(&LoadFactors::run_time), read_factor, number},
          {"RUN_JOB_FACTOR", factor(&LoadFactors::run_job), read_factor, number},
          {"COMMITTED_RUN_TIME_FACTOR", factor(&LoadFactors::committed_run_time),
           read_committed_factor, number},
          {"FAIRSHARE_ADJUSTMENT_FACTOR", factor(&LoadFactors::adjustment), read_factor, number},
          {"GPU_RUN_TIME_FACTOR", factor(&LoadFactors::gpu_run_time), read_factor, number},
          {"HIST_HOURS", factor(&LoadFactors::hist_hours), read_factor, number},
          {"RUN_TIME_DECAY", factor(&LoadFactors::decays_run_time), read_switch, yes_no},
          {"ENABLE_HIST_RUN_TIME", formula(&ShareFormula::keeps_finished_run_time), read_switch,
           yes_no},
          {"RUN_TIME_PER_SLOT", formula(&ShareFormula::counts_run_time_per_slot), read_switch,
           yes_no},
      });
  return keys;
}

KeyTable<Parameters> make_parameter_keys() {
  KeyTable<Parameters> keys = formula_keys();
  keys.add({
      {"DEFAULT_QUEUE", &Parameters::default_queues, read_names},
      {"MBD_SLEEP_TIME", &Parameters::mbd_sleep_time, integer_from(1, 86'400),
       [](Duration time) { return std::to_string(time.count()); }},
      {"JOB_SCHEDULING_INTERVAL", &Parameters::scheduling_interval, read_scheduling_interval,
       write_scheduling_interval},
      {"JOB_ACCEPT_INTERVAL", &Parameters::accept_interval, read_whole,
       [](std::uint32_t cycles) { return std::to_string(cycles); }},
  });
  return keys;
}

KeyTable<QueueRules> make_queue_keys() {
  KeyTable<QueueRules> keys(kNoSuchKey, {});
  // These are only checked here. formula_of() lays them over the parameters that are then in force.
  for (const KeyNames::Known& key : formula_keys().all()) {
    keys.add({{key.name, [&key](QueueRules&, Text text) {
                 Parameters checked;
                 formula_keys().set(checked, key.name, text);
               }}});
  }
  keys.add({
      {"PRIORITY", &QueueRules::priority, read_whole},
      {"FAIRSHARE", &QueueRules::shares, read_user_shares},
      {"FAIRSHARE_QUEUES", &QueueRules::fairshare_queues, read_names},
      {"DISPATCH_ORDER", &QueueRules::is_dispatched_by_queue, read_dispatch_order},
      {"QJOB_LIMIT", &QueueRules::slots, read_slot_limit},
      {"UJOB_LIMIT", &QueueRules::slots_per_user, read_slot_limit},
      {"HJOB_LIMIT", &QueueRules::slots_per_host, read_slot_limit},
      {"PJOB_LIMIT", &QueueRules::slots_per_processor, read_slots_per_processor},
      {"RUNLIMIT", set_run_limits},
      {"USERS", &QueueRules::users, read_names},
      {"HOSTS", &QueueRules::hosts, read_names},
      {"JOB_ACCEPT_INTERVAL", &QueueRules::accept_interval, read_cycles},
      {"SLOT_RESERVE", &QueueRules::slot_reserve, read_reserve_time},
      {"RESOURCE_RESERVE", &QueueRules::resource_reserve, read_reserve_time},
      {"BACKFILL", &QueueRules::backfills, read_switch},
  });
  return keys;
}

}  // namespace

const KeyTable<Parameters>& keys_of(const Parameters& /*unused*/) {
  static const KeyTable<Parameters> keys = make_parameter_keys();
  return keys;
}

const KeyTable<QueueRules>& keys_of(const QueueRules& /*unused*/) {
  static const KeyTable<QueueRules> keys = make_queue_keys();
  return keys;
}

const KeyTable<UserSlotLimits>& keys_of(const UserSlotLimits& /*unused*/) {
  static const KeyTable<UserSlotLimits> keys(
      kNoSuchKey, {{"MAX_JOBS", &UserSlotLimits::slots, read_slot_limit},
                   {"JL/P", &UserSlotLimits::slots_per_processor, read_slots_per_processor}});
  return keys;
}

const KeyTable<HostSlotLimits>& keys_of(const HostSlotLimits& /*unused*/) {
  static const KeyTable<HostSlotLimits> keys(
      kNoSuchKey, {{"MXJ", &HostSlotLimits::slots, read_host_slots},
                   {"JL/U", &HostSlotLimits::slots_per_user, read_slot_limit}});
  return keys;
}

const KeyTable<UserGroup>& keys_of(const UserGroup& /*unused*/) {
  static const KeyTable<UserGroup> keys(kNoSuchKey,
                                        {{"GROUP_MEMBER", &UserGroup::members, read_names},
                                         {"USER_SHARES", &UserGroup::shares, read_user_shares}});
  return keys;
}

const KeyTable<HostPartition>& keys_of(const HostPartition& /*unused*/) {
  static const KeyTable<HostPartition> keys(
      kNoSuchKey, {{"HOSTS", &HostPartition::hosts, read_names},
                   {"USER_SHARES", &HostPartition::shares, read_user_shares}});
  return keys;
}

bool is_harmless_key(Text key) {
  // They are about logs, queries, or how a job runs, in any section. EXCLUSIVE only admits jobs
  // that ask for whole hosts, and those of a history were admitted.
  static const KeyTable<LsfRules> keys(
      kNoSuchKey,
      {{"ABS_RUNLIMIT ACCT_ARCHIVE_AGE ACCT_ARCHIVE_SIZE ACCT_ARCHIVE_TIME ADMINISTRATORS "
        "CLEAN_PERIOD CONDENSE CORELIMIT DEFAULT_PROJECT DESCRIPTION ENABLE_EVENT_STREAM EXCLUSIVE "
        "GROUP_ADMIN JOB_ARRAY_EVENTS_COMBINE JOB_SPOOL_DIR JOB_STARTER MAX_ACCT_ARCHIVE_FILE "
        "MAX_CONCURRENT_QUERY MAX_JOB_NUM MAX_JOBID MAX_USER_PRIORITY MBD_REFRESH_TIME "
        "NEWJOB_REFRESH NICE PARALLEL_SCHED_BY_SLOT RC_ACCOUNT SBD_SLEEP_TIME STACKLIMIT",
        KeySupport::kWithoutEffect}});
  return keys.find(key) != nullptr;
}

ShareFormula formula_of(const QueueRules& queue, const Parameters& parameters) {
  Parameters own{.formula = parameters.formula};
  for (const auto& [key, value] : queue.given) {
    if (formula_keys().find(key) != nullptr) formula_keys().set(own, key, value);
  }
  return own.formula;
}

}  // namespace fairwarp::lsf
