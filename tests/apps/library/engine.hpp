#pragma once

// Calls fairwarp.h for the tests, and turns its answers into lines of text.

#include <fairwarp.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#define EXPECT_OK(call) EXPECT_EQ(call, FAIRWARP_OK) << fairwarp_error()

namespace fairwarp::testing {

using Lines = std::vector<std::string>;
using Amounts = std::vector<std::uint64_t>;
using Ranges = std::vector<fairwarp_range>;

// Records that own their arrays.
struct OwnNode : fairwarp_node {
  std::vector<std::uint32_t> in{0};
  Amounts amounts;
};
struct OwnRequest : fairwarp_request {
  Amounts per_node;
  Amounts per_task;
  Amounts per_job;
};
struct OwnShare {
  std::uint32_t cpus = 1;
  Amounts amounts;
};
struct OwnJob : fairwarp_job {
  std::vector<std::uint32_t> in{0};
  Amounts amounts;
  Ranges on;
  std::optional<OwnRequest> asks;
  std::vector<OwnShare> holds;
};
struct OwnSwitch {
  std::uint32_t parent = FAIRWARP_UNLIMITED;
  Ranges on;
};
struct OwnReservation : fairwarp_reservation {
  Ranges on;
};

struct Rules {
  Lines settings;
  std::string partitions = "batch";
  std::string qos = "normal";
  std::string tres;
  std::string version;
};

/// A call that fails, fails the test. Each fills in the records' sizes.
class Engine {
 public:
  explicit Engine(const Rules& rules, std::uint32_t backend = FAIRWARP_CPU, unsigned threads = 1);
  explicit Engine(const std::filesystem::path& saved);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() { fairwarp_destroy(engine_); }

  operator fairwarp_engine*() const { return engine_; }

  void put(std::vector<fairwarp_association> associations) const;
  void put(const std::vector<OwnNode>& nodes) const;
  void put(const std::vector<OwnJob>& jobs) const;
  /// As put(), but the call may fail.
  fairwarp_status try_put(const std::vector<OwnJob>& jobs) const;
  void set(const Lines& settings) const;
  void set_switches(const std::vector<OwnSwitch>& switches) const;
  void reserve(const OwnReservation& reservation) const;
  void set_limit_usage(std::vector<fairwarp_limit_usage> rows) const;
  void set_usage(std::vector<fairwarp_usage> rows) const;
  void charge(std::int64_t elapsed, std::vector<fairwarp_charge> charges) const;

  std::vector<fairwarp_usage> usage(const std::vector<std::uint64_t>& ids) const;
  std::vector<fairwarp_entry> rank(std::int64_t now, std::size_t limit,
                                   std::vector<fairwarp_factors>* factors = nullptr) const;
  /// `JOB/PARTITION PRIORITY`, for each entry.
  Lines order(std::int64_t now, std::size_t limit = 10'000) const;
  std::vector<fairwarp_start> starts(std::int64_t now, std::size_t depth = 1'000) const;
  /// `JOB/PARTITION now|TIME FIRST-LAST...`, for each start. A share adds `*CPUS` to its range, and
  /// several tasks that start add `xTASKS` to the line.
  Lines plan(std::int64_t now, std::size_t depth = 1'000) const;
  Lines reasons(const std::vector<std::uint64_t>& jobs) const;
  /// `JOB TIME`, for each.
  Lines victims() const;
  std::vector<std::int64_t> probe(std::vector<fairwarp_shape> shapes) const;
  /// The bytes of the file.
  std::string save(const std::filesystem::path& path) const;

  Lines notices;

 private:
  fairwarp_engine* engine_ = nullptr;
};

fairwarp_status create(const Rules& rules, const fairwarp_options* options,
                       fairwarp_engine** engine);
std::string bytes_in(const std::filesystem::path& path);

/// A queued job of user 11.
OwnJob job_of(std::uint64_t id, std::uint32_t nodes, std::uint32_t minutes);
/// Accounts 1 and 2, with users 11 and 12, and 21. Nodes 1 to 3 and 7, of which job 1 has the first
/// two until 3600. Jobs 2, 3 and 4 want four nodes for an hour, one for two, and one for a half.
void put_small_cluster(const Engine& engine);

}  // namespace fairwarp::testing
