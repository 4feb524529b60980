#pragma once

// A fixture for short timelines on one Controller, which a reader can check by hand.

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "scheduler/slurm/controller/controller.hpp"

namespace fairwarp::slurm {

using Lines = std::vector<std::string>;

/// Settings are written as `Key=Value`.
Config configured(Site& site, const Lines& settings, std::string_view version = kNewestRelease);

/// Admits jobs, and runs the main scheduler and then backfill. A line is "3 starts on n1-2",
/// "4 backfills on n3" or "1 PREEMPTED". Nodes are named by their keys, with n1 for 0.
Lines run_passes(Controller& controller, Instant now);

/// The plan for the queue as it stands. A line is "3 starts on n1-2", "4 Resources 1:00 n1-4",
/// "5 Priority" for a job without an estimate, or "1 is preempted at 0:05". Jobs that the
/// schedulers do not see come after the others, with their Reason.
Lines plan_lines(Controller& controller, Instant now);

/// What a test says of a job. Its key is its number.
struct Ask {
  /// Without `cpus`, it has them to itself.
  std::uint32_t nodes = 1;
  std::uint32_t cpus = 0;
  int minutes = 60;
  std::string user = "ann";
  Lines partitions = {"batch"};
  std::string qos = "normal";
  /// An array's last task has the job's key, and the others have the keys before it.
  std::uint32_t tasks = 0;
  /// The rest of its request.
  Request request;
  JobDetails details;
};

/// Each test runs on the reference and on cpu. Nodes have 8 CPUs and 8000 MiB, and are all in the
/// partition `batch`. The account `lab` holds ann and bob, and `other` holds cy. All priorities are
/// equal, so jobs go by their submission and then their number. The clock begins at 0:00.
class Timeline : public ::testing::TestWithParam<Backend> {
 protected:
  static constexpr std::uint32_t kCpus = 8;

  /// Begins anew, with the resources `gres/gpu`, `gres/gpu:a`, `gres/gpu:b` and `license/cad`.
  void begin(std::uint32_t nodes, const Lines& settings = {},
             std::string_view version = kNewestRelease);
  void at(int hours, int minutes, int seconds = 0);

  /// Nodes are numbered from 1, as in their names.
  static KeyRanges nodes(std::uint32_t first, std::uint32_t last) {
    return {{first - 1, last - 1}};
  }
  static NodeList node_list(std::uint32_t first, std::uint32_t last) {
    return {{NodeId{first - 1}, last - first + 1}};
  }
  /// A node like those of begin().
  static NodeRecord plain_node();
  void put_node(std::uint32_t node, NodeRecord record = plain_node());
  void reserve(KeyRanges nodes, int from_minute, int to_minute, Reservation reservation = {},
               ReservationId id = {});

  TresId tres(std::string_view name) const;
  AssocId assoc(std::string_view name) const;
  /// As the controller has it, to be changed and put.
  Association association(std::string_view name) const;
  void put(const Association& association);
  Submission submission(std::uint32_t job, const Ask& ask);

  void submit(std::uint32_t job, const Ask& ask = {});
  /// Puts a job that has just started, on `ask.nodes` from `first_node` on.
  void running(std::uint32_t job, std::uint32_t first_node, const Ask& ask = {});
  void finish(std::uint32_t job, bool has_succeeded = true);
  void remove(std::uint32_t job);

  Lines passes() { return run_passes(controller(), now_); }
  Lines plan() { return plan_lines(controller(), now_); }

  Controller& controller() const { return *controller_; }
  Instant now() const { return now_; }

 private:
  std::unique_ptr<Controller> controller_;
  Instant now_{};
};

inline auto host_backends() {
  return ::testing::Values(Backend::kReference, Backend::kCpu);
}

inline std::string backend_label(const ::testing::TestParamInfo<Backend>& info) {
  return std::string(backend_name(info.param));
}

}  // namespace fairwarp::slurm
