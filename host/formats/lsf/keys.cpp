#include "host/formats/lsf/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/formats/lsf/values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"

namespace fairwarp::lsf {
namespace {

using Text = std::string_view;

template <class Record>
struct Key {
  Text name;
  void (*set)(Record&, Text);
};

template <class Record, class Field>
Record record_with(Field Record::*);

/// The key whose value goes, as `Read` takes it, into one field.
template <auto Field, auto Read>
constexpr auto field_key(Text name) {
  using Record = decltype(record_with(Field));
  return Key<Record>{name, [](Record& record, Text text) { record.*Field = Read(text); }};
}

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

Duration read_sleep_time(Text text) {
  return Duration{read_integer(text, 1, 86'400)};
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

constexpr std::array kFactorKeys{
    field_key<&LoadFactors::cpu_time, read_factor>("CPU_TIME_FACTOR"),
    field_key<&LoadFactors::run_time, read_factor>("RUN_TIME_FACTOR"),
    field_key<&LoadFactors::run_job, read_factor>("RUN_JOB_FACTOR"),
    field_key<&LoadFactors::committed_run_time, read_committed_factor>("COMMITTED_RUN_TIME_FACTOR"),
    field_key<&LoadFactors::adjustment, read_factor>("FAIRSHARE_ADJUSTMENT_FACTOR"),
    field_key<&LoadFactors::gpu_run_time, read_factor>("GPU_RUN_TIME_FACTOR"),
    field_key<&LoadFactors::hist_hours, read_factor>("HIST_HOURS"),
    field_key<&LoadFactors::decays_run_time, read_switch>("RUN_TIME_DECAY"),
};

constexpr std::array kFormulaKeys{
    field_key<&ShareFormula::keeps_finished_run_time, read_switch>("ENABLE_HIST_RUN_TIME"),
    field_key<&ShareFormula::counts_run_time_per_slot, read_switch>("RUN_TIME_PER_SLOT"),
};

constexpr std::array kParameterKeys{
    field_key<&Parameters::default_queues, read_names>("DEFAULT_QUEUE"),
    field_key<&Parameters::mbd_sleep_time, read_sleep_time>("MBD_SLEEP_TIME"),
    field_key<&Parameters::scheduling_interval, read_scheduling_interval>(
        "JOB_SCHEDULING_INTERVAL"),
    field_key<&Parameters::accept_interval, read_whole>("JOB_ACCEPT_INTERVAL"),
};

constexpr std::array kQueueKeys{
    field_key<&QueueRules::priority, read_whole>("PRIORITY"),
    field_key<&QueueRules::shares, read_user_shares>("FAIRSHARE"),
    field_key<&QueueRules::fairshare_queues, read_names>("FAIRSHARE_QUEUES"),
    field_key<&QueueRules::is_dispatched_by_queue, read_dispatch_order>("DISPATCH_ORDER"),
    field_key<&QueueRules::slots, read_slot_limit>("QJOB_LIMIT"),
    field_key<&QueueRules::slots_per_user, read_slot_limit>("UJOB_LIMIT"),
    field_key<&QueueRules::slots_per_host, read_slot_limit>("HJOB_LIMIT"),
    field_key<&QueueRules::slots_per_processor, read_slots_per_processor>("PJOB_LIMIT"),
    Key<QueueRules>{"RUNLIMIT", set_run_limits},
    field_key<&QueueRules::users, read_names>("USERS"),
    field_key<&QueueRules::hosts, read_names>("HOSTS"),
    field_key<&QueueRules::accept_interval, read_cycles>("JOB_ACCEPT_INTERVAL"),
    field_key<&QueueRules::slot_reserve, read_reserve_time>("SLOT_RESERVE"),
    field_key<&QueueRules::resource_reserve, read_reserve_time>("RESOURCE_RESERVE"),
    field_key<&QueueRules::backfills, read_switch>("BACKFILL"),
};

constexpr std::array kUserKeys{
    field_key<&UserSlotLimits::slots, read_slot_limit>("MAX_JOBS"),
    field_key<&UserSlotLimits::slots_per_processor, read_slots_per_processor>("JL/P"),
};

constexpr std::array kHostKeys{
    field_key<&HostSlotLimits::slots, read_host_slots>("MXJ"),
    field_key<&HostSlotLimits::slots_per_user, read_slot_limit>("JL/U"),
};

constexpr std::array kGroupKeys{
    field_key<&UserGroup::members, read_names>("GROUP_MEMBER"),
    field_key<&UserGroup::shares, read_user_shares>("USER_SHARES"),
};

constexpr std::array kHostPartitionKeys{
    field_key<&HostPartition::hosts, read_names>("HOSTS"),
    field_key<&HostPartition::shares, read_user_shares>("USER_SHARES"),
};

/// They are about logs, queries, or how a job runs. EXCLUSIVE only admits jobs that ask for whole
/// hosts, and those of a history were admitted.
constexpr Text kHarmlessKeys =
    " ABS_RUNLIMIT ACCT_ARCHIVE_AGE ACCT_ARCHIVE_SIZE ACCT_ARCHIVE_TIME ADMINISTRATORS CLEAN_PERIOD"
    " CONDENSE CORELIMIT DEFAULT_PROJECT DESCRIPTION ENABLE_EVENT_STREAM EXCLUSIVE GROUP_ADMIN"
    " JOB_ARRAY_EVENTS_COMBINE JOB_SPOOL_DIR JOB_STARTER MAX_ACCT_ARCHIVE_FILE MAX_CONCURRENT_QUERY"
    " MAX_JOB_NUM MAX_JOBID MAX_USER_PRIORITY MBD_REFRESH_TIME NEWJOB_REFRESH NICE"
    " PARALLEL_SCHED_BY_SLOT RC_ACCOUNT SBD_SLEEP_TIME STACKLIMIT ";

template <class Keys, class Record>
bool set_from(const Keys& keys, Record& record, Text key, Text value) {
  const auto found = std::ranges::find(keys, key, &Key<Record>::name);
  if (found != keys.end()) found->set(record, trimmed(value));
  return found != keys.end();
}

bool set_formula_key(ShareFormula& formula, Text key, Text value) {
  return set_from(kFactorKeys, formula.factors, key, value) ||
         set_from(kFormulaKeys, formula, key, value);
}

template <class... Tables>
std::vector<Text> names_in(const Tables&... tables) {
  std::vector<Text> names;
  (std::ranges::for_each(tables, [&](const auto& key) { names.push_back(key.name); }), ...);
  return names;
}

}  // namespace

bool set_key(Parameters& parameters, Text key, Text value) {
  return set_formula_key(parameters.formula, key, value) ||
         set_from(kParameterKeys, parameters, key, value);
}

bool set_key(QueueRules& queue, Text key, Text value) {
  ShareFormula checked;
  if (!set_formula_key(checked, key, value) && !set_from(kQueueKeys, queue, key, value))
    return false;
  queue.given[std::string(key)] = trimmed(value);
  return true;
}

bool set_key(UserSlotLimits& user, Text key, Text value) {
  return set_from(kUserKeys, user, key, value);
}

bool set_key(HostSlotLimits& host, Text key, Text value) {
  return set_from(kHostKeys, host, key, value);
}

bool set_key(UserGroup& group, Text key, Text value) {
  return set_from(kGroupKeys, group, key, value);
}

bool set_key(HostPartition& partition, Text key, Text value) {
  return set_from(kHostPartitionKeys, partition, key, value);
}

std::vector<Text> keys_of(const Parameters& /*unused*/) {
  return names_in(kFactorKeys, kFormulaKeys, kParameterKeys);
}

std::vector<Text> keys_of(const QueueRules& /*unused*/) {
  return names_in(kFactorKeys, kFormulaKeys, kQueueKeys);
}

std::vector<Text> keys_of(const UserSlotLimits& /*unused*/) {
  return names_in(kUserKeys);
}

std::vector<Text> keys_of(const HostSlotLimits& /*unused*/) {
  return names_in(kHostKeys);
}

std::vector<Text> keys_of(const UserGroup& /*unused*/) {
  return names_in(kGroupKeys);
}

std::vector<Text> keys_of(const HostPartition& /*unused*/) {
  return names_in(kHostPartitionKeys);
}

bool is_harmless_key(Text key) {
  return kHarmlessKeys.find(fmt::format(" {} ", key)) != Text::npos;
}

ShareFormula formula_of(const QueueRules& queue, const Parameters& parameters) {
  ShareFormula formula = parameters.formula;
  for (const auto& [key, value] : queue.given) set_formula_key(formula, key, value);
  return formula;
}

std::vector<std::pair<Text, std::string>> values_of(const Parameters& parameters) {
  const LoadFactors& factors = parameters.formula.factors;
  const auto number = [](auto value) { return fmt::to_string(value); };
  const auto yes_no = [](bool value) { return std::string(value ? "Y" : "N"); };
  const std::optional<Duration> interval = parameters.scheduling_interval;
  return {{"CPU_TIME_FACTOR", number(factors.cpu_time)},
          {"RUN_TIME_FACTOR", number(factors.run_time)},
          {"RUN_JOB_FACTOR", number(factors.run_job)},
          {"COMMITTED_RUN_TIME_FACTOR", number(factors.committed_run_time)},
          {"FAIRSHARE_ADJUSTMENT_FACTOR", number(factors.adjustment)},
          {"GPU_RUN_TIME_FACTOR", number(factors.gpu_run_time)},
          {"HIST_HOURS", number(factors.hist_hours)},
          {"RUN_TIME_DECAY", yes_no(factors.decays_run_time)},
          {"ENABLE_HIST_RUN_TIME", yes_no(parameters.formula.keeps_finished_run_time)},
          {"RUN_TIME_PER_SLOT", yes_no(parameters.formula.counts_run_time_per_slot)},
          {"MBD_SLEEP_TIME", number(parameters.mbd_sleep_time.count())},
          {"JOB_SCHEDULING_INTERVAL", interval ? number(interval->count()) : "-"},
          {"JOB_ACCEPT_INTERVAL", number(parameters.accept_interval)}};
}

}  // namespace fairwarp::lsf
