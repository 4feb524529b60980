#include "tests/apps/library/engine.hpp"

#include <fmt/format.h>

#include <deque>
#include <fstream>
#include <iterator>

namespace fairwarp::testing {
namespace {

/// Sets the first size, which is the only one that is read.
template <class T>
T* sized(std::vector<T>& records) {
  if (!records.empty()) records.front().size = sizeof(T);
  return records.data();
}

const std::uint64_t* or_null(const Amounts& amounts) {
  return amounts.empty() ? nullptr : amounts.data();
}

std::vector<const char*> c_list(const Lines& lines) {
  std::vector<const char*> list(lines.size() + 1);
  for (std::size_t i = 0; i < lines.size(); ++i) list[i] = lines[i].c_str();
  return list;
}

template <class Record, class Own>
Record with_arrays(const Own& own) {
  Record record = static_cast<const Record&>(own);
  record.partitions = own.in.data();
  record.partition_count = own.in.size();
  record.tres = or_null(own.amounts);
  return record;
}

}  // namespace

fairwarp_status create(const Rules& rules, const fairwarp_options* options,
                       fairwarp_engine** engine) {
  const std::vector<const char*> settings = c_list(rules.settings);
  const fairwarp_config config{sizeof config,     rules.version.c_str(), rules.partitions.c_str(),
                               rules.qos.c_str(), rules.tres.c_str(),    settings.data()};
  return fairwarp_create(&config, options, engine);
}

std::string bytes_in(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator(file), {}};
}

Engine::Engine(const Rules& rules, std::uint32_t backend, unsigned threads) {
  const auto keep = [](void* lines, const char* line) {
    static_cast<Lines*>(lines)->emplace_back(line);
  };
  const fairwarp_options options{sizeof options, backend, threads, keep, &notices};
  EXPECT_OK(create(rules, &options, &engine_));
}

Engine::Engine(const std::filesystem::path& saved) {
  EXPECT_OK(fairwarp_load(saved.c_str(), nullptr, &engine_));
}

void Engine::put(std::vector<fairwarp_association> associations) const {
  EXPECT_OK(fairwarp_put_associations(engine_, sized(associations), associations.size()));
}

void Engine::put(const std::vector<OwnNode>& nodes) const {
  std::vector<fairwarp_node> plain(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) plain[i] = with_arrays<fairwarp_node>(nodes[i]);
  EXPECT_OK(fairwarp_put_nodes(engine_, sized(plain), plain.size()));
}

void Engine::put(const std::vector<OwnJob>& jobs) const {
  EXPECT_OK(try_put(jobs));
}

fairwarp_status Engine::try_put(const std::vector<OwnJob>& jobs) const {
  std::vector<fairwarp_job> plain;
  std::deque<fairwarp_request> requests;
  std::deque<std::vector<fairwarp_share>> shares;
  for (const OwnJob& job : jobs) {
    plain.push_back(with_arrays<fairwarp_job>(job));
    plain.back().ranges = job.on.data();
    plain.back().range_count = job.on.size();
    if (!job.asks) continue;
    fairwarp_request& request = requests.emplace_back(*job.asks);
    request.size = sizeof request;
    request.tres_per_node = or_null(job.asks->per_node);
    request.tres_per_task = or_null(job.asks->per_task);
    request.tres_per_job = or_null(job.asks->per_job);
    plain.back().request = &request;
    if (job.holds.empty()) continue;
    shares.emplace_back();
    for (const auto& [cpus, amounts] : job.holds)
      shares.back().push_back({0, cpus, or_null(amounts)});
    plain.back().shares = sized(shares.back());
  }
  return fairwarp_put_jobs(engine_, sized(plain), plain.size());
}

void Engine::set(const Lines& settings) const {
  EXPECT_OK(fairwarp_set(engine_, c_list(settings).data()));
}

void Engine::set_switches(const std::vector<OwnSwitch>& switches) const {
  std::vector<fairwarp_switch> plain;
  plain.reserve(switches.size());
  for (const auto& [parent, on] : switches) plain.push_back({0, parent, on.data(), on.size()});
  EXPECT_OK(fairwarp_set_switches(engine_, sized(plain), plain.size()));
}

void Engine::reserve(const OwnReservation& reservation) const {
  fairwarp_reservation plain = static_cast<const fairwarp_reservation&>(reservation);
  plain.size = sizeof plain;
  plain.ranges = reservation.on.data();
  plain.range_count = reservation.on.size();
  EXPECT_OK(fairwarp_put_reservations(engine_, &plain, 1));
}

void Engine::set_limit_usage(std::vector<fairwarp_limit_usage> rows) const {
  EXPECT_OK(fairwarp_set_limit_usage(engine_, sized(rows), rows.size()));
}

void Engine::set_usage(std::vector<fairwarp_usage> rows) const {
  EXPECT_OK(fairwarp_set_usage(engine_, sized(rows), rows.size()));
}

void Engine::charge(std::int64_t elapsed, std::vector<fairwarp_charge> charges) const {
  EXPECT_OK(fairwarp_charge_usage(engine_, elapsed, sized(charges), charges.size()));
}

std::vector<fairwarp_usage> Engine::usage(const std::vector<std::uint64_t>& ids) const {
  std::vector<fairwarp_usage> rows(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) rows[i].association = ids[i];
  EXPECT_OK(fairwarp_get_usage(engine_, sized(rows), rows.size()));
  return rows;
}

std::vector<fairwarp_entry> Engine::rank(std::int64_t now, std::size_t limit,
                                         std::vector<fairwarp_factors>* factors) const {
  std::vector<fairwarp_entry> entries(limit);
  if (factors != nullptr) factors->resize(limit);
  std::size_t count = 0;
  EXPECT_OK(fairwarp_rank(engine_, now, limit, sized(entries),
                          factors != nullptr ? sized(*factors) : nullptr, &count));
  entries.resize(count);
  return entries;
}

Lines Engine::order(std::int64_t now, std::size_t limit) const {
  Lines lines;
  for (const fairwarp_entry& entry : rank(now, limit)) {
    lines.push_back(fmt::format("{}/{} {}", entry.job, entry.partition, entry.priority));
  }
  return lines;
}

std::vector<fairwarp_start> Engine::starts(std::int64_t now, std::size_t depth) const {
  std::vector<fairwarp_start> room(depth);
  std::size_t count = 0;
  EXPECT_OK(fairwarp_plan(engine_, now, depth, sized(room), &count));
  room.resize(count);
  return room;
}

Lines Engine::plan(std::int64_t now, std::size_t depth) const {
  Lines lines;
  for (const fairwarp_start& start : starts(now, depth)) {
    lines.push_back(fmt::format("{}/{} {}", start.job, start.partition,
                                start.is_now == 1 ? "now" : std::to_string(start.time)));
    for (std::size_t i = 0; i < start.range_count; ++i) {
      lines.back() += fmt::format(" {}-{}", start.ranges[i].first, start.ranges[i].last);
      if (start.shares != nullptr) lines.back() += fmt::format("*{}", start.shares[i].cpus);
    }
    if (start.tasks_now > 1) lines.back() += fmt::format(" x{}", start.tasks_now);
  }
  return lines;
}

Lines Engine::reasons(const std::vector<std::uint64_t>& jobs) const {
  std::vector<fairwarp_reason> rows(jobs.size(), {.reason = ""});
  for (std::size_t i = 0; i < jobs.size(); ++i) rows[i].job = jobs[i];
  EXPECT_OK(fairwarp_get_reasons(engine_, sized(rows), rows.size()));
  Lines lines;
  for (const fairwarp_reason& row : rows) lines.emplace_back(row.reason);
  return lines;
}

Lines Engine::victims() const {
  std::size_t count = 0;
  EXPECT_OK(fairwarp_get_victims(engine_, 0, nullptr, &count));
  std::vector<fairwarp_victim> all(count);
  EXPECT_OK(fairwarp_get_victims(engine_, count, sized(all), &count));
  Lines lines;
  for (const fairwarp_victim& each : all)
    lines.push_back(fmt::format("{} {}", each.job, each.time));
  return lines;
}

std::vector<std::int64_t> Engine::probe(std::vector<fairwarp_shape> shapes) const {
  std::vector<std::int64_t> times(shapes.size());
  EXPECT_OK(fairwarp_probe(engine_, sized(shapes), shapes.size(), times.data()));
  return times;
}

std::string Engine::save(const std::filesystem::path& path) const {
  EXPECT_OK(fairwarp_save(engine_, path.c_str()));
  return bytes_in(path);
}

OwnJob job_of(std::uint64_t id, std::uint32_t nodes, std::uint32_t minutes) {
  return {{.id = id, .association = 11, .nodes = nodes, .time_limit_minutes = minutes}};
}

void put_small_cluster(const Engine& engine) {
  engine.put({{.id = 1, .shares = 1},
              {.id = 2, .shares = 1},
              {.id = 11, .parent = 1, .user = 1, .is_user = 1, .shares = 1},
              {.id = 12, .parent = 1, .user = 2, .is_user = 1, .shares = 1},
              {.id = 21, .parent = 2, .user = 1, .is_user = 1, .shares = 1}});
  for (const std::uint64_t id : {7, 1, 2, 3}) engine.put({OwnNode{{.id = id, .cpus = 4}}});
  engine.put({OwnJob{{.id = 1, .state = FAIRWARP_RUNNING, .end = 3600}, {}, {}, {{1, 2}}},
              job_of(2, 4, 60), job_of(3, 1, 120), job_of(4, 1, 30)});
}

}  // namespace fairwarp::testing
