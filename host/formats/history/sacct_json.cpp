#include "host/formats/history/sacct_json.hpp"

#include <fmt/format.h>

#include <istream>
#include <nlohmann/json.hpp>
#include <streambuf>
#include <string>

#include "host/text/values/nesting.hpp"

namespace fairwarp {
namespace {

using Json = nlohmann::json;

/// Slurm's NO_VAL; its INFINITE is one more.
constexpr std::uint64_t kJsonNoValue = 0xfffffffe;
/// In the old schema this bit of `memory` says that it is for each CPU.
constexpr std::uint64_t kJsonMemoryPerCpu = std::uint64_t{1} << 63;

/// JSON may be one line of any length.
class PieceBuffer final : public std::streambuf {
 public:
  explicit PieceBuffer(LineReader& text) : text_(text) {}

 protected:
  int_type underflow() override {
    piece_ = text_.next_piece();
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_.front());
  }

 private:
  LineReader& text_;
  std::string piece_;
};

/// Null if it is not there.
const Json& json_member(const Json& object, std::initializer_list<const char*> path) {
  static const Json absent;
  const Json* value = &object;
  for (const char* key : path) {
    const auto found = value->find(key);
    if (found == value->end()) return absent;
    value = &*found;
  }
  return *value;
}

std::string json_text(const Json& value) {
  if (value.is_array() && !value.empty()) return json_text(value.front());
  return value.is_string() ? value.get<std::string>() : "";
}

std::optional<std::uint64_t> json_number(const Json& value) {
  if (value.is_object()) {
    if (json_member(value, {"infinite"}) == true) return kJsonNoValue + 1;
    return json_member(value, {"set"}) == true ? json_number(json_member(value, {"number"}))
                                               : std::nullopt;
  }
  if (!value.is_number_integer() || value == kJsonNoValue) return std::nullopt;
  return value.get<std::uint64_t>();
}

std::string json_figure(const Json& value) {
  const auto number = json_number(value);
  if (number == kJsonNoValue + 1) return "UNLIMITED";
  return number ? std::to_string(*number) : "";
}

std::string json_time(const Json& value) {
  const std::uint64_t seconds = json_number(value).value_or(0);
  return seconds > 0 && seconds < kJsonNoValue ? std::to_string(seconds) : "Unknown";
}

std::string json_tres(const Json& list) {
  std::string text;
  for (const Json& item : list) {
    const std::string type = json_text(json_member(item, {"type"}));
    const std::string name = json_text(json_member(item, {"name"}));
    const auto count = json_number(json_member(item, {"count"}));
    if (!count) continue;
    text += fmt::format("{}{}{}={},", type, name.empty() ? "" : "/", name, *count);
  }
  return text;
}

std::string json_memory(const Json& required) {
  for (const auto& [key, suffix] : {std::pair("memory_per_cpu", 'c'),
                                    std::pair("memory_per_node", 'n'), std::pair("memory", 'n')}) {
    const std::uint64_t mib = json_number(json_member(required, {key})).value_or(0);
    if ((mib & ~kJsonMemoryPerCpu) == 0 || mib >= ~std::uint64_t{1}) continue;
    return fmt::format("{}M{}", mib & ~kJsonMemoryPerCpu, mib >= kJsonMemoryPerCpu ? 'c' : suffix);
  }
  return {};
}

std::string json_job_id(const Json& job) {
  const std::uint64_t array = json_number(json_member(job, {"array", "job_id"})).value_or(0);
  const auto task = json_number(json_member(job, {"array", "task_id"}));
  const std::string tasks = json_text(json_member(job, {"array", "task"}));
  if (array > 0 && task) return fmt::format("{}_{}", array, *task);
  if (array > 0 && !tasks.empty()) return fmt::format("{}_[{}]", array, tasks);
  const std::uint64_t whole = json_number(json_member(job, {"het", "job_id"})).value_or(0);
  const auto part = json_number(json_member(job, {"het", "job_offset"}));
  if (whole > 0 && part) return fmt::format("{}+{}", whole, *part);
  return json_figure(json_member(job, {"job_id"}));
}

void add_json_job(const Json& job, HistorySink& sink) {
  using enum HistoryField;
  const auto at = [&](auto... path) -> const Json& { return json_member(job, {path...}); };
  const std::initializer_list<std::pair<HistoryField, std::string>> cells{
      {kJobId, json_job_id(job)},
      {kState, json_text(at("state", "current"))},
      {kReason, json_text(at("state", "reason"))},
      {kNodeList, json_text(at("nodes"))},
      {kSubmitLine, json_text(at("submit_line"))},
      {kSubmit, json_time(at("time", "submission"))},
      {kEligible, json_time(at("time", "eligible"))},
      {kStart, json_time(at("time", "start"))},
      {kEnd, json_time(at("time", "end"))},
      {kElapsed, json_figure(at("time", "elapsed"))},
      {kTimelimit, json_figure(at("time", "limit"))},
      {kCluster, json_text(at("cluster"))},
      {kUser, json_text(at("user").is_string() ? at("user") : at("association", "user"))},
      {kAccount, json_text(at("account"))},
      {kPartition, json_text(at("partition"))},
      {kQos, json_text(at("qos"))},
      {kReservation, json_text(at("reservation", "name"))},
      {kConstraints, json_text(at("constraints"))},
      {kReqCpus, json_figure(at("required", "CPUs"))},
      {kReqMem, json_memory(at("required"))},
      {kReqTres, json_tres(at("tres", "requested"))},
      {kNodes, json_figure(at("allocation_nodes"))},
      {kAllocTres, json_tres(at("tres", "allocated"))}};
  HistoryRow row;
  for (const auto& [field, text] : cells) row[field] = text;
  sink.add(row);
  sink.skip("step", at("steps").size());
}

}  // namespace

void read_sacct_json(LineReader text, HistorySink& sink) {
  using Event = Json::parse_event_t;
  constexpr int kJobDepth = 2;
  bool is_in_jobs = false;
  bool has_jobs = false;
  std::uint64_t count = 0;
  // Returning false drops a value, so the document never holds more than the job being read.
  const auto take = [&](int depth, Event event, Json& value) {
    check_nesting(depth, text.name());
    if (depth == 1 && event == Event::key) {
      is_in_jobs = value == "jobs";
      has_jobs = has_jobs || is_in_jobs;
    }
    if (!is_in_jobs || depth != kJobDepth || event != Event::object_end) return true;
    ++count;
    try {
      add_json_job(value, sink);
    } catch (const InputError& error) {
      throw InputError(FileLine{text.name()},
                       fmt::format("entry {} of jobs: {}", count, error.what()));
    }
    return false;
  };

  text.pass_titles();
  PieceBuffer buffer(text);
  std::istream stream(&buffer);
  try {
    [[maybe_unused]] const Json rest = Json::parse(stream, take);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    text.reject_file(
        fmt::format("is not whole JSON, so it may be cut off: {}",
                    what.substr(0, what.find("; last read")).substr(what.find(' ') + 1)));
  }
  if (!has_jobs) text.reject_file("has no list of jobs; save it with `sacct -a -D --json`");
}

}  // namespace fairwarp
