#include "host/formats/slurm/queue/job_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/values/slurm_time.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// The most that MaxArraySize allows.
constexpr std::uint32_t kHighestTask = 4'000'000;
constexpr std::int64_t kLargestNice = 2'147'483'645;

/// What comes before and after the first `mark`.
std::pair<std::string_view, std::string_view> cut_at(std::string_view text, char mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

/// Of what is in brackets only a count stays: `scratch(CNT:80)` is `scratch:80`.
std::string without_remarks(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto [before, after] = cut_at(text, '(');
    plain += before;
    const auto [remark, rest] = cut_at(after, ')');
    if (remark.starts_with("CNT:")) plain += remark.substr(3);
    text = rest;
  }
  return plain;
}

/// `2` and `4G` are counts, but `2080ti` and `1g.5gb` are types.
bool is_resource_count(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  return digits > 0 && (digits == text.size() || text.find_last_of("kKmMgGtTpP") == digits) &&
         text.size() <= digits + 1;
}

void add_named_count(std::string_view family, std::string_view item, std::vector<NamedCount>& to) {
  std::uint64_t count = 1;
  const std::size_t mark = item.find_last_of(":=*");
  if (mark != std::string_view::npos && is_resource_count(item.substr(mark + 1))) {
    count = read_amount(item.substr(mark + 1), kCpuTres);
    item = item.substr(0, mark);
  }
  if (item.empty() || item.ends_with(':') || item.find_first_of("= ") != std::string_view::npos) {
    throw InputError("expected names with counts, such as gpu:2 or gpu:a100:2");
  }
  if (count > 0 && item != "cpu") to.push_back({std::string(family) + lower_case(item), count});
}

std::uint32_t read_task_index(std::string_view text, std::uint32_t least = 0) {
  return static_cast<std::uint32_t>(read_integer(text, least, kHighestTask));
}

/// `4`, `4_2`, `4_*` or `4+10`.
Dependency read_dependency_target(Dependency dependency, std::string_view text) {
  const auto [job, delay] = cut_at(text, '+');
  const auto [number, task] = cut_at(job, '_');
  dependency.number = read_job_number(number);
  if (!task.empty() && task != "*") dependency.task = read_task_index(task);
  if (!delay.empty()) dependency.delay = read_minutes(delay);
  return dependency;
}

void add_dependencies(std::string_view item, std::vector<Dependency>& to) {
  using enum Dependency::Kind;
  constexpr std::array kKinds{kAfter,     kAfterAny,  kAfterOk, kAfterNotOk,
                              kAfterCorr, kSingleton, kAfterAny};
  const auto [condition, state] = cut_at(item, '(');
  Dependency dependency{.has_failed = state == "failed)"};
  if (condition.find_first_of("0123456789") == 0) {
    return to.push_back(read_dependency_target(dependency, condition));
  }
  const auto [kind, targets] = cut_at(condition, ':');
  dependency.kind = kKinds[read_choice(kind, {"after", "afterany", "afterok", "afternotok",
                                              "aftercorr", "singleton", "afterburstbuffer"})];
  if (dependency.kind == kSingleton) return to.push_back(dependency);
  const std::vector<std::string_view> jobs = read_list(targets, ':');
  if (jobs.empty()) throw InputError("expected a job after the kind, such as afterok:123");
  for (const std::string_view job : jobs) to.push_back(read_dependency_target(dependency, job));
}

}  // namespace

std::vector<NamedCount> read_gres_counts(std::string_view text) {
  std::vector<NamedCount> counts;
  if (is_blank(text)) return counts;
  const std::string plain = without_remarks(text);
  for (std::string_view item : read_list(plain)) {
    if (item.starts_with("gres:") || item.starts_with("gres/")) item.remove_prefix(5);
    add_named_count("gres/", item, counts);
  }
  return counts;
}

std::vector<NamedCount> read_license_counts(std::string_view text) {
  std::vector<NamedCount> counts;
  for (const std::string_view group : read_list(cut_at(text, '|').first, ';')) {
    for (const std::string_view item : read_list(group)) add_named_count("license/", item, counts);
  }
  return counts;
}

TresAmounts as_tres_amounts(const std::vector<NamedCount>& counts, TresCatalog& catalog) {
  TresAmounts amounts;
  for (const auto& [name, count] : counts) amounts.at(catalog.add(name)) = count;
  return amounts;
}

void read_switches(std::string_view text, Request& request) {
  if (text.empty()) return;
  const auto [count, wait] = cut_at(text, '@');
  request.max_switches = read_job_count(count);
  const std::optional<Duration> time = wait.empty() ? kUnlimitedTime : parse_slurm_duration(wait);
  if (!time) throw InputError("expected a count and perhaps a time, such as 2 or 2@10:00");
  request.switch_wait = *time;
}

std::int64_t read_job_number(std::string_view text) {
  return read_integer(text, 1, kUnlimitedCount);
}

std::uint32_t read_job_count(std::string_view text) {
  return static_cast<std::uint32_t>(read_integer(text, 0, kMaxProcs));
}

std::int32_t read_nice(std::string_view text) {
  return static_cast<std::int32_t>(read_integer(text, -kLargestNice, kLargestNice));
}

CountRange read_count_range(std::string_view text) {
  // Counts that are multiples of 1024 may be written as 2K.
  const auto read = [](std::string_view count) {
    const std::uint64_t value = is_resource_count(count) ? read_amount(count, kNodeTres) : ~0ULL;
    if (value > kMaxProcs) throw InputError("expected a count or a range, such as 4 or 2-8");
    return static_cast<std::uint32_t>(value);
  };
  const auto [least, most] = cut_at(text, '-');
  return {read(least), least.size() == text.size() ? 0 : read(most)};
}

void read_node_counts(std::string_view text, Request& request) {
  std::set<std::uint32_t> counts;
  for (const std::string_view item : read_list(text)) {
    const auto [span, stride] = cut_at(item, ':');
    const CountRange range = read_count_range(span);
    const std::uint32_t step = stride.empty() ? 1 : std::max(read_job_count(stride), 1U);
    const std::uint32_t last =
        std::min<std::uint32_t>(std::max(range.least, range.most), kMaxNodes);
    for (std::uint32_t count = range.least; count <= last; count += step) counts.insert(count);
  }
  counts.erase(0);
  if (counts.empty()) throw InputError("expected counts of nodes, such as 2,4,8 or 2-16:2");
  request.node_counts.assign(counts.begin(), counts.end());
  request.min_nodes = request.node_counts.front();
  request.max_nodes = request.node_counts.back();
  request.prefers_max_nodes = request.max_nodes > request.min_nodes;
}

void add_gres_per_socket(const TresAmounts& counts, Request& request) {
  for (const auto& [tres, count] : counts) {
    request.gres_per_node.at(tres) =
        std::min<std::uint64_t>(count, kMaxProcs) * std::max(request.sockets_per_node, 1U);
    request.has_gpus_per_socket = true;
  }
}

void read_dependencies(std::string_view text, Submission& job) {
  job.details.edit().needs_any_dependency = text.find('?') != std::string_view::npos;
  if (job.details->needs_any_dependency && text.find(',') != std::string_view::npos) {
    throw InputError("expected either , or ? between dependencies, not both");
  }
  for (const std::string_view item :
       read_list(text, job.details->needs_any_dependency ? '?' : ',')) {
    add_dependencies(item, job.details.edit().dependencies);
  }
}

void read_array_tasks(std::string_view text, Submission& job) {
  auto [list, throttle] = cut_at(text, '%');
  if (!throttle.empty()) job.details.edit().throttle = read_job_count(throttle);
  if (list.ends_with("...")) list = list.substr(0, list.rfind(','));
  for (const std::string_view item : read_list(list)) {
    const auto [range, stride] = cut_at(item, ':');
    const auto [low, high] = cut_at(range, '-');
    const std::uint32_t first = read_task_index(low);
    const std::uint32_t last = low == range ? first : read_task_index(high, first);
    const std::uint32_t step = stride.empty() ? 1 : read_task_index(stride, 1);
    for (std::uint32_t task = first; task <= last; task += step) job.tasks.push_back(task);
    if (job.tasks.size() > kHighestTask + 1) {
      throw InputError(fmt::format("expected at most {} tasks", kHighestTask + 1));
    }
  }
  if (job.tasks.empty()) throw InputError("expected tasks, such as 1-9:2,15%4");
  std::ranges::sort(job.tasks);
  job.tasks.erase(std::ranges::unique(job.tasks).begin(), job.tasks.end());
}

}  // namespace fairwarp
