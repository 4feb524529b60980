#include "apps/cli/capture/capture.hpp"

#include <absl/time/clock.h>
#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <system_error>

#include "apps/cli/capture/conf_copy.hpp"
#include "apps/cli/capture/history.hpp"
#include "apps/cli/capture/queries.hpp"
#include "apps/cli/capture/slurm_text.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// The name of the zone that this machine's clocks show, or UTC if it has none.
std::string local_zone_name() {
  constexpr std::string_view kZoneFolder = "zoneinfo/";
  const char* const chosen = std::getenv("TZ");
  std::string name = chosen != nullptr ? chosen : "/etc/localtime";
  if (name.starts_with(':')) name.erase(0, 1);
  std::error_code not_a_link;
  if (name.starts_with('/') && name.find(kZoneFolder) == std::string::npos) {
    name = std::filesystem::read_symlink(name, not_a_link);
  }
  if (const std::size_t at = name.find(kZoneFolder); at != std::string::npos) {
    name.erase(0, at + kZoneFolder.size());
  }
  absl::TimeZone zone;
  return !name.empty() && !name.starts_with('/') && absl::LoadTimeZone(name, &zone) ? name : "UTC";
}

std::string own_user_name() {
  const passwd* const entry = getpwuid(geteuid());
  return entry != nullptr ? entry->pw_name : std::to_string(geteuid());
}

/// The state file begins with the time, in 8 bytes, big-endian. Only SlurmUser and root can read
/// it.
std::optional<Instant> last_priority_pass(const std::filesystem::path& state_folder) {
  std::array<char, 8> bytes{};
  std::ifstream file(state_folder / "priority_last_decay_ran", std::ios::binary);
  if (!file.read(bytes.data(), bytes.size())) return std::nullopt;
  std::int64_t seconds = 0;
  for (const char byte : bytes) seconds = seconds << 8 | static_cast<unsigned char>(byte);
  return seconds > 0 ? std::optional(at_second(seconds)) : std::nullopt;
}

class Capturer {
 public:
  Capturer(const CaptureRequest& request, const Notify& notify)
      : request_(request),
        notify_(notify),
        capture_{.time_zone = local_zone_name(), .user = own_user_name()},
        client_(capture_.time_zone, request.time_limit) {}

  Capture take() && {
    ask_for_settings();
    copy_conf_files();
    for (const SlurmQuery& query : database_queries(cluster_)) ask(query);
    ask_controller();
    if (request_.history > Duration::zero()) ask_for_history();
    return std::move(capture_);
  }

 private:
  std::string run_essential(const SlurmCommand& command, std::string_view advice) const {
    try {
      return client_.run(command);
    } catch (const SlurmCommandFailed& error) {
      throw InputError(fmt::format("{}; {}", error.what(), advice));
    }
  }

  /// False, after a notice, if the file cannot be had.
  bool try_to_add(std::string_view name, const std::function<CapturedFile()>& make) {
    try {
      capture_.files.push_back(make());
      return true;
    } catch (const InputError& error) {
      notify_(fmt::format("{} is left out: {}", name, error.what()));
      return false;
    }
  }

  void ask(const SlurmQuery& query) {
    if (request_.parts.*query.part == Need::kSkip) return;
    const auto file_of = [&](std::string output) -> CapturedFile {
      return {std::string(query.file), spelled_out(query.command),
              query.tidy != nullptr ? query.tidy(output) : std::move(output)};
    };
    if (query.is_essential) {
      capture_.files.push_back(file_of(run_essential(query.command, kIfControllerFails)));
    } else {
      try_to_add(query.file, [&] { return file_of(client_.run(query.command)); });
    }
  }

  void ask_for_settings() {
    const std::string version =
        run_essential({"scontrol", "--version"}, "run this on a login node of a Slurm cluster");
    capture_.slurm = client_version_ = version.substr(0, version.find('\n'));
    const SlurmCommand command{"scontrol", "show", "config"};
    config_ = copy_shown_config(run_essential(command, kIfControllerFails));
    cluster_ = shown_setting(config_, "ClusterName");
    is_remote_ = !chosen_cluster().empty() && !same_word(local_cluster(), cluster_);
    // Another cluster may run another release than these commands are of.
    if (const auto release = shown_setting(config_, "SLURM_VERSION");
        is_remote_ && !release.empty()) {
      capture_.slurm = fmt::format("slurm {}", release);
    }
    capture_.files.push_back({"scontrol-config.txt", spelled_out(command), config_});
  }

  /// The one that this machine's files describe, or empty if its controller does not answer.
  std::string local_cluster() const {
    try {
      const SlurmClient local(capture_.time_zone, request_.time_limit, "");
      return std::string(shown_setting(local.run({"scontrol", "show", "config"}), "ClusterName"));
    } catch (const SlurmCommandFailed&) {
      return {};
    }
  }

  /// A login node need not have these files, and then the output of scontrol serves.
  void copy_conf_files() {
    // The controller reports the path that slurm.conf has on its own host. Here that path may hold
    // another cluster's file, so the variable SLURM_CONF comes first.
    const char* const chosen = std::getenv("SLURM_CONF");
    const std::filesystem::path slurm_conf =
        chosen != nullptr ? chosen : shown_setting(config_, "SLURM_CONF");
    const auto copy = [&](const std::string& name, const std::filesystem::path& path) {
      std::error_code ignored;
      return !is_remote_ && access(path.c_str(), R_OK) == 0 && !is_empty(path, ignored) &&
             try_to_add(
                 name, [&]() -> CapturedFile { return {name, "", copy_conf_file(path, notify_)}; });
    };
    if (is_remote_) {
      notify_(fmt::format(
          "slurm.conf and gres.conf are left out: this machine's are not those of the cluster {}",
          cluster_));
    } else if (shown_setting(config_, "HASH_VAL").starts_with("Different")) {
      notify_("slurm.conf is left out: it differs from the one that the controller has read");
    } else {
      copy("slurm.conf", slurm_conf);
    }
    copy("gres.conf", slurm_conf.parent_path() / "gres.conf");
    const bool has_yaml = copy("topology.yaml", slurm_conf.parent_path() / "topology.yaml");
    if (copy("topology.conf", slurm_conf.parent_path() / "topology.conf") || has_yaml) return;
    const bool sees_slurm_conf = !is_remote_ && access(slurm_conf.c_str(), R_OK) == 0;
    if (const auto query = topology_query(shown_setting(config_, "TopologyPlugin"), capture_.slurm,
                                          sees_slurm_conf)) {
      ask(*query);
    }
  }

  /// Usage and priorities should be of one priority pass. If the next falls among the commands they
  /// are run again, with a whole period before them.
  void ask_controller() {
    const auto last_pass = [&] {
      return is_remote_ ? std::nullopt
                        : last_priority_pass(shown_setting(config_, "StateSaveLocation"));
    };
    const std::size_t files_before = capture_.files.size();
    for (int attempt = 0; attempt < 2; ++attempt) {
      capture_.files.resize(files_before);
      capture_.last_priority_calculation = last_pass();
      capture_.begin = absl::Now();
      for (const SlurmQuery& query : controller_queries(client_version_)) ask(query);
      capture_.end = absl::Now();
      if (capture_.last_priority_calculation == last_pass()) return;
    }
    capture_.last_priority_calculation.reset();
  }

  void ask_for_history() {
    const Instant end = at_second(absl::ToUnixSeconds(capture_.end) + 1);
    const Interval period{end - request_.history, end};
    const std::size_t first = capture_.files.size();
    try_to_add("sacct.psv", [&] { return fetch_job_history(client_, period, notify_); });
    try_to_add("sacctmgr-event.psv", [&] { return fetch_node_events(client_, cluster_, period); });
    try_to_add("sacctmgr-reservation.psv",
               [&] { return fetch_past_reservations(client_, cluster_, period); });
    try_to_add("sdiag.txt", [&] { return fetch_scheduler_figures(client_); });
    for (std::size_t i = first; i < capture_.files.size(); ++i)
      capture_.files[i].is_of_history = true;
  }

  static constexpr std::string_view kIfControllerFails =
      "see whether the controller is up with `scontrol ping`";

  const CaptureRequest& request_;
  const Notify& notify_;
  Capture capture_;
  SlurmClient client_;
  std::string config_;
  std::string cluster_;
  std::string client_version_;
  /// SLURM_CLUSTERS names a cluster whose files are not on this machine.
  bool is_remote_ = false;
};

}  // namespace

Capture capture_cluster(const CaptureRequest& request, const Notify& notify) {
  return Capturer(request, notify).take();
}

}  // namespace fairwarp
