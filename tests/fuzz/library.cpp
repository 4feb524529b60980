// The target of the C interface. An engine is made from the flags `--partitions`, `--qos`, `--tres`
// and `--set`, or from a part `state`: a saved one without its checksum. Each line of `--calls` is
// a call's name and its records, with `;` between them. A record is its fields in the header's
// order, and any list comes last. The fields that were added after the first release follow in
// groups, each after a `/`. The reference and the cpu back end must answer alike.

#include <absl/strings/str_split.h>
#include <fairwarp.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "host/text/input_error.hpp"
#include "tests/fuzz/targets.hpp"

namespace fairwarp::fuzz {
namespace {

constexpr std::size_t kMostAnswers = 64;
/// The work of a plan follows the tasks that start.
constexpr std::uint32_t kMostTasksOfAJob = 300;

/// The numbers of a record. Those that it lacks are 0.
class Fields {
 public:
  explicit Fields(const std::string& text) : words_(absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    std::ranges::reverse(words_);
  }

  /// Of the present group.
  bool empty() const { return words_.empty() || words_.back() == "/"; }
  /// Returns whether there is one.
  bool next_group() {
    while (!empty()) next();
    if (words_.empty()) return false;
    words_.pop_back();
    return true;
  }
  std::string rest() {
    std::string text;
    while (!empty()) text += (text.empty() ? "" : " ") + next();
    return text;
  }
  std::uint64_t u64() { return std::strtoull(next().c_str(), nullptr, 10); }
  std::uint32_t u32() { return static_cast<std::uint32_t>(u64()); }
  std::int64_t i64() { return static_cast<std::int64_t>(u64()); }
  std::int32_t i32() { return static_cast<std::int32_t>(u64()); }
  double real() { return std::strtod(next().c_str(), nullptr); }

  std::string next() {
    if (empty()) return "";
    std::string word = std::move(words_.back());
    words_.pop_back();
    return word;
  }

 private:
  std::vector<std::string> words_;
};

using Records = std::vector<Fields>;

template <class Read>
auto each_of(Records& records, Read read) {
  std::vector<decltype(read(records.front()))> batch;
  for (Fields& fields : records) batch.push_back(read(fields));
  return batch;
}

/// Makes the calls on one back end, and writes down every answer.
class Caller {
 public:
  Caller(const Input& input, std::uint32_t backend)
      : input_(input),
        options_{.size = sizeof options_, .backend = backend, .threads = 1},
        most_tres_(input.text("--tres").size() + input.text("state").size() + 1) {
    if (!(input.has("state") ? load(input.path("sealed")) : create())) {
      throw InputError(fairwarp_error());
    }
    for (const std::string& line : input.values("--calls")) call(line);
  }

  const std::string& answers() const { return answers_; }
  const std::string& refusal() const { return refusal_; }

 private:
  bool succeeds(fairwarp_status status) {
    if (status == FAIRWARP_FAILED) throw std::logic_error(fairwarp_error());
    if (status != FAIRWARP_OK) refusal_ = fairwarp_error();
    answers_ += fmt::format("\n{}:", static_cast<int>(status));
    return status == FAIRWARP_OK;
  }

  bool create() {
    const std::string version = input_.value("--slurm-version");
    const std::string partitions = input_.value("--partitions");
    const std::string qos = input_.value("--qos");
    const std::string tres = input_.value("--tres");
    const std::vector<std::string> settings = input_.values("--set");
    std::vector<const char*> list(settings.size() + 1);
    std::ranges::transform(settings, list.begin(), [](const auto& text) { return text.c_str(); });
    const fairwarp_config config{sizeof config, version.c_str(), partitions.c_str(),
                                 qos.c_str(),   tres.c_str(),    list.data()};
    fairwarp_engine* made = nullptr;
    const bool is_made = succeeds(fairwarp_create(&config, &options_, &made));
    engine_.reset(made);
    return is_made;
  }

  bool load(const std::filesystem::path& file) {
    fairwarp_engine* made = nullptr;
    const bool is_made = succeeds(fairwarp_load(file.c_str(), &options_, &made));
    engine_.reset(made);
    return is_made;
  }

  void call(const std::string& line) {
    using Call = void (Caller::*)(Records&);
    static const std::map<std::string, Call> calls{
        {"associations", &Caller::put_associations},
        {"nodes", &Caller::put_nodes},
        {"jobs", &Caller::put_jobs},
        {"-associations", &Caller::remove<fairwarp_remove_associations>},
        {"-nodes", &Caller::remove<fairwarp_remove_nodes>},
        {"-jobs", &Caller::remove<fairwarp_remove_jobs>},
        {"settings", &Caller::set},
        {"switches", &Caller::set_switches},
        {"licenses", &Caller::set_licenses},
        {"reservations", &Caller::put_reservations},
        {"-reservations", &Caller::remove<fairwarp_remove_reservations>},
        {"limit-usage", &Caller::set_limit_usage},
        {"reasons", &Caller::get_reasons},
        {"victims", &Caller::get_victims},
        {"charge", &Caller::charge},
        {"set", &Caller::set_usage},
        {"get", &Caller::get_usage},
        {"rank", &Caller::rank},
        {"plan", &Caller::plan},
        {"probe", &Caller::probe},
        {"reload", &Caller::reload}};
    const std::string name = line.substr(0, line.find(' '));
    if (!calls.contains(name)) throw InputError("there is no call " + name);
    const std::vector<std::string> texts = absl::StrSplit(line.substr(name.size()), ';');
    Records records(texts.begin(), texts.end());
    (this->*calls.at(name))(records);
  }

  /// One word, with commas between its amounts. The last stands for all further resources.
  const std::uint64_t* tres_of(Fields& fields) {
    std::vector<std::uint64_t>& amounts = tres_.emplace_back();
    const std::vector<std::string> parts = absl::StrSplit(fields.next(), ',');
    for (const std::string& part : parts) amounts.push_back(Fields(part).u64());
    if (amounts.size() == 1 && amounts[0] == 0) return nullptr;
    amounts.resize(most_tres_, amounts.back());
    return amounts.data();
  }

  const char* text_of(Fields& fields) {
    return fields.empty() ? nullptr : texts_.emplace_back(fields.rest()).c_str();
  }

  template <class Record>
  void add_ranges(Fields& fields, Record& record) {
    std::vector<fairwarp_range>& ranges = ranges_.emplace_back();
    while (!fields.empty()) ranges.push_back({fields.u64(), fields.u64()});
    record.ranges = ranges.data();
    record.range_count = ranges.size();
  }

  template <class Record>
  void add_partitions(Fields& fields, Record& record) {
    std::vector<std::uint32_t>& list = partitions_.emplace_back();
    while (!fields.empty()) list.push_back(fields.u32());
    record.partitions = list.data();
    record.partition_count = list.size();
  }

  void put_associations(Records& records) {
    const auto batch = each_of(records, [&](Fields& f) -> fairwarp_association {
      return {sizeof(fairwarp_association),
              f.u64(),
              f.u64(),
              f.u64(),
              f.u32(),
              f.u32(),
              f.u32(),
              f.u32(),
              f.next_group() ? text_of(f) : nullptr};
    });
    succeeds(fairwarp_put_associations(engine_.get(), batch.data(), batch.size()));
  }

  void put_nodes(Records& records) {
    const auto batch = each_of(records, [&](Fields& f) {
      fairwarp_node node{sizeof node, f.u64(), f.u32(), f.u32(), nullptr, 0, tres_of(f)};
      add_partitions(f, node);
      f.next_group();
      node.weight = f.u32();
      node.cpus_per_core = f.u32();
      node.cpus_per_socket = f.u32();
      node.features = text_of(f);
      return node;
    });
    succeeds(fairwarp_put_nodes(engine_.get(), batch.data(), batch.size()));
  }

  /// A group for the request, with its features last, and one for the array.
  void add_request(Fields& f, fairwarp_job& job) {
    if (!f.next_group()) return;
    fairwarp_request& request = requests_.emplace_back(fairwarp_request{
        sizeof(fairwarp_request), f.u32(), f.u32(), f.u32(), f.u32(), f.u64(), f.u64(), tres_of(f),
        tres_of(f), tres_of(f), nullptr, f.u64(), f.u32(), f.u32(), f.u32(), f.u32()});
    request.features = text_of(f);
    job.request = &request;
    f.next_group();
    job.array = f.u64();
    job.throttle = f.u32();
    job.task_count = std::min(f.u32(), kMostTasksOfAJob);
  }

  fairwarp_job job_of(Fields& f) {
    const std::uint64_t id = f.u64();
    const std::uint32_t state = f.u32();
    if (state != FAIRWARP_RUNNING) {
      fairwarp_job job{sizeof job, id,      state,   f.u32(), f.u64(), f.i64(),
                       f.i64(),    nullptr, 0,       f.u32(), f.u32(), tres_of(f),
                       f.u32(),    f.u32(), f.i32(), f.i32()};
      add_partitions(f, job);
      add_request(f, job);
      return job;
    }
    fairwarp_job job{.size = sizeof job, .id = id, .state = state, .end = f.i64()};
    add_ranges(f, job);
    add_request(f, job);
    if (!f.next_group()) return job;
    job.qos = f.u32();
    job.association = f.u64();
    job.priority = f.u32();
    job.start = f.i64();
    job.grace_end = f.i64();
    add_partitions(f, job);
    if (!f.next_group()) return job;
    std::vector<fairwarp_share>& shares = shares_.emplace_back(job.range_count);
    for (fairwarp_share& share : shares) share = {sizeof share, f.u32(), tres_of(f)};
    job.shares = shares.data();
    return job;
  }

  void put_jobs(Records& records) {
    const auto batch = each_of(records, [&](Fields& f) { return job_of(f); });
    succeeds(fairwarp_put_jobs(engine_.get(), batch.data(), batch.size()));
  }

  void set(Records& records) {
    auto list = each_of(records, [&](Fields& f) { return text_of(f); });
    list.push_back(nullptr);
    succeeds(fairwarp_set(engine_.get(), list.data()));
  }

  void set_switches(Records& records) {
    const auto batch = each_of(records, [&](Fields& f) {
      fairwarp_switch each{sizeof each, f.u32()};
      add_ranges(f, each);
      return each;
    });
    succeeds(fairwarp_set_switches(engine_.get(), batch.data(), batch.size()));
  }

  void set_licenses(Records& records) {
    succeeds(fairwarp_set_licenses(engine_.get(), tres_of(records.front())));
  }

  void put_reservations(Records& records) {
    const auto batch = each_of(records, [&](Fields& f) {
      fairwarp_reservation each{sizeof each, f.u64(), f.i64(), f.i64(), f.i64(), f.u32(), f.u32()};
      add_ranges(f, each);
      return each;
    });
    succeeds(fairwarp_put_reservations(engine_.get(), batch.data(), batch.size()));
  }

  void set_limit_usage(Records& records) {
    const auto rows = each_of(records, [&](Fields& f) -> fairwarp_limit_usage {
      return {sizeof(fairwarp_limit_usage), f.u64(), f.u32(), f.u64(), tres_of(f)};
    });
    succeeds(fairwarp_set_limit_usage(engine_.get(), rows.data(), rows.size()));
  }

  template <auto Remove>
  void remove(Records& records) {
    const auto ids = each_of(records, [](Fields& f) { return f.u64(); });
    succeeds(Remove(engine_.get(), ids.data(), ids.size()));
  }

  void charge(Records& records) {
    const std::int64_t elapsed = records.front().i64();
    const auto batch = each_of(records, [](Fields& f) -> fairwarp_charge {
      return {sizeof(fairwarp_charge), f.u64(), f.i64(), f.real()};
    });
    succeeds(fairwarp_charge_usage(engine_.get(), elapsed, batch.data(), batch.size()));
  }

  static fairwarp_usage usage_of(Fields& f) { return {sizeof(fairwarp_usage), f.u64(), f.real()}; }

  void set_usage(Records& records) {
    const auto rows = each_of(records, usage_of);
    succeeds(fairwarp_set_usage(engine_.get(), rows.data(), rows.size()));
  }

  void get_usage(Records& records) {
    auto rows = each_of(records, usage_of);
    if (!succeeds(fairwarp_get_usage(engine_.get(), rows.data(), rows.size()))) return;
    for (const auto& row : rows) answers_ += fmt::format(" {}/{}", row.usage, row.fairshare);
  }

  void rank(Records& records) {
    const std::int64_t now = records.front().i64();
    const std::size_t limit = std::min<std::size_t>(records.front().u64(), kMostAnswers);
    std::vector entries(limit, fairwarp_entry{sizeof(fairwarp_entry)});
    std::vector factors(limit, fairwarp_factors{sizeof(fairwarp_factors)});
    std::size_t count = 0;
    succeeds(fairwarp_rank(engine_.get(), now, limit, entries.data(), factors.data(), &count));
    for (std::size_t i = 0; i < count; ++i) {
      answers_ += fmt::format(" {}/{}/{}/{}", entries[i].job, entries[i].partition,
                              entries[i].priority, factors[i].fairshare);
    }
  }

  void plan(Records& records) {
    const std::int64_t now = records.front().i64();
    const std::size_t depth = std::min<std::size_t>(records.front().u64(), kMostAnswers);
    std::vector starts(depth, fairwarp_start{sizeof(fairwarp_start)});
    std::size_t count = 0;
    succeeds(fairwarp_plan(engine_.get(), now, depth, starts.data(), &count));
    for (const fairwarp_start& start : std::span(starts).first(count)) {
      answers_ +=
          fmt::format(" {}/{}/{}/{}", start.job, start.partition, start.time, start.tasks_now);
      for (std::size_t i = 0; i < start.range_count; ++i) {
        answers_ += fmt::format(",{}-{}*{}", start.ranges[i].first, start.ranges[i].last,
                                start.shares == nullptr ? 0 : start.shares[i].cpus);
      }
    }
  }

  void get_reasons(Records& records) {
    auto rows = each_of(
        records, [](Fields& f) -> fairwarp_reason { return {sizeof(fairwarp_reason), f.u64()}; });
    if (!succeeds(fairwarp_get_reasons(engine_.get(), rows.data(), rows.size()))) return;
    for (const auto& row : rows) answers_ += fmt::format(" {}", row.reason);
  }

  void get_victims(Records& records) {
    const std::size_t limit = std::min<std::size_t>(records.front().u64(), kMostAnswers);
    std::vector victims(limit, fairwarp_victim{sizeof(fairwarp_victim)});
    std::size_t count = 0;
    succeeds(fairwarp_get_victims(engine_.get(), limit, victims.data(), &count));
    for (const fairwarp_victim& victim : std::span(victims).first(std::min(limit, count))) {
      answers_ += fmt::format(" {}/{}", victim.job, victim.time);
    }
  }

  void probe(Records& records) {
    const auto shapes = each_of(records, [](Fields& f) -> fairwarp_shape {
      return {sizeof(fairwarp_shape), f.u32(), f.u32(), f.i64()};
    });
    std::vector<std::int64_t> times(shapes.size());
    succeeds(fairwarp_probe(engine_.get(), shapes.data(), shapes.size(), times.data()));
    for (const std::int64_t time : times) answers_ += fmt::format(" {}", time);
  }

  void reload(Records& /*records*/) {
    const std::filesystem::path file = input_.path("saved by the engine");
    if (!succeeds(fairwarp_save(engine_.get(), file.c_str())) || !load(file)) {
      throw std::logic_error(fairwarp_error());
    }
  }

  const Input& input_;
  fairwarp_options options_;
  std::size_t most_tres_;
  std::unique_ptr<fairwarp_engine, void (*)(fairwarp_engine*)> engine_{nullptr, fairwarp_destroy};
  std::deque<std::vector<std::uint32_t>> partitions_;
  std::deque<std::vector<std::uint64_t>> tres_;
  std::deque<std::vector<fairwarp_range>> ranges_;
  std::deque<std::string> texts_;
  std::deque<fairwarp_request> requests_;
  std::deque<std::vector<fairwarp_share>> shares_;
  std::string answers_;
  std::string refusal_;
};

/// Drops the line end that closes the part, and adds the checksum that no fuzzer would guess.
void seal_state(const Input& input) {
  std::string bytes = input.text("state");
  if (!bytes.empty()) bytes.pop_back();
  const auto crc = static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
  bytes.append(reinterpret_cast<const char*>(&crc), sizeof crc);
  std::ofstream(input.path("sealed"), std::ios::binary) << bytes;
}

}  // namespace

void call_library(const Input& input) {
  if (input.has("state")) seal_state(input);
  const Caller reference(input, FAIRWARP_REFERENCE);
  const Caller cpu(input, FAIRWARP_CPU);
  if (cpu.answers() != reference.answers()) {
    throw std::logic_error(fmt::format("the reference answers{}\nand the cpu back end{}",
                                       reference.answers(), cpu.answers()));
  }
  if (!cpu.refusal().empty()) throw InputError(cpu.refusal());
}

}  // namespace fairwarp::fuzz
