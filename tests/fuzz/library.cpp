// The target of the C interface. An engine is made from the flags `--partitions`, `--qos`, `--tres`
// and `--set`, or from a part `state`: a saved one without its checksum. Each line of `--calls` is
// a call's name and its records, with `;` between them. A record is its fields in the header's
// order, and any list comes last. The reference and the cpu back end must answer alike.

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

/// The numbers of a record. Those that it lacks are 0.
class Fields {
 public:
  explicit Fields(const std::string& text) : words_(absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    std::ranges::reverse(words_);
  }

  bool empty() const { return words_.empty(); }
  std::uint64_t u64() { return std::strtoull(next().c_str(), nullptr, 10); }
  std::uint32_t u32() { return static_cast<std::uint32_t>(u64()); }
  std::int64_t i64() { return static_cast<std::int64_t>(u64()); }
  std::int32_t i32() { return static_cast<std::int32_t>(u64()); }
  double real() { return std::strtod(next().c_str(), nullptr); }

 private:
  std::string next() {
    if (empty()) return "";
    std::string word = std::move(words_.back());
    words_.pop_back();
    return word;
  }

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

  /// One number stands for each resource.
  const std::uint64_t* tres_of(Fields& fields) {
    const std::uint64_t amount = fields.u64();
    return amount == 0 ? nullptr : tres_.emplace_back(most_tres_, amount).data();
  }

  template <class Record>
  void add_partitions(Fields& fields, Record& record) {
    std::vector<std::uint32_t>& list = partitions_.emplace_back();
    while (!fields.empty()) list.push_back(fields.u32());
    record.partitions = list.data();
    record.partition_count = list.size();
  }

  void put_associations(Records& records) {
    const auto batch = each_of(records, [](Fields& f) -> fairwarp_association {
      return {sizeof(fairwarp_association),
              f.u64(),
              f.u64(),
              f.u64(),
              f.u32(),
              f.u32(),
              f.u32(),
              f.u32()};
    });
    succeeds(fairwarp_put_associations(engine_.get(), batch.data(), batch.size()));
  }

  void put_nodes(Records& records) {
    const auto batch = each_of(records, [&](Fields& f) {
      fairwarp_node node{sizeof node, f.u64(), f.u32(), f.u32(), nullptr, 0, tres_of(f)};
      add_partitions(f, node);
      return node;
    });
    succeeds(fairwarp_put_nodes(engine_.get(), batch.data(), batch.size()));
  }

  fairwarp_job job_of(Fields& f) {
    const std::uint64_t id = f.u64();
    const std::uint32_t state = f.u32();
    if (state != FAIRWARP_RUNNING) {
      fairwarp_job job{sizeof job, id,      state,   f.u32(), f.u64(), f.i64(),
                       f.i64(),    nullptr, 0,       f.u32(), f.u32(), tres_of(f),
                       f.u32(),    f.u32(), f.i32(), f.i32()};
      add_partitions(f, job);
      return job;
    }
    fairwarp_job job{.size = sizeof job, .id = id, .state = state, .end = f.i64()};
    std::vector<fairwarp_range>& ranges = ranges_.emplace_back();
    while (!f.empty()) ranges.push_back({f.u64(), f.u64()});
    job.ranges = ranges.data();
    job.range_count = ranges.size();
    return job;
  }

  void put_jobs(Records& records) {
    const auto batch = each_of(records, [&](Fields& f) { return job_of(f); });
    succeeds(fairwarp_put_jobs(engine_.get(), batch.data(), batch.size()));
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
      answers_ += fmt::format(" {}/{}/{}", start.job, start.partition, start.time);
      for (const auto& [first, last] : std::span(start.ranges, start.range_count)) {
        answers_ += fmt::format(",{}-{}", first, last);
      }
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
