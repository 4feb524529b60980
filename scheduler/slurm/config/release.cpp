#include "scheduler/slurm/config/release.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <array>
#include <limits>
#include <string>
#include <vector>

#include "host/text/input_error.hpp"

namespace fairwarp::slurm {
namespace {

using Version = std::array<unsigned, 3>;

constexpr Version kOldest{22, 5, 0};

struct Change {
  Version since;
  bool Release::* rule;
};

constexpr std::array kChanges{
    Change{{22, 5, 9}, &Release::arrays_outlast_preference},
    Change{{23, 2, 0}, &Release::size_counts_existing_nodes},
    Change{{23, 2, 0}, &Release::sprio_has_names},
    Change{{23, 2, 0}, &Release::tree_weighs_cpus_and_ranges},
    Change{{23, 2, 0}, &Release::access_lists_cover_subaccounts},
    Change{{23, 2, 0}, &Release::groups_are_a_partition_limit},
    Change{{23, 2, 0}, &Release::licenses_tested_in_selection},
    Change{{23, 2, 0}, &Release::array_shows_earliest_start},
    Change{{23, 2, 3}, &Release::gpu_tasks_may_spread},
    Change{{23, 2, 4}, &Release::throttle_caps_plans},
    Change{{23, 2, 5}, &Release::offers_fit_tasks},
    Change{{23, 2, 5}, &Release::tries_count_gpus_afresh},
    Change{{23, 11, 0}, &Release::cons_tres_by_default},
    Change{{23, 11, 0}, &Release::multifactor_by_default},
    Change{{23, 11, 0}, &Release::siblings_by_name},
    Change{{23, 11, 0}, &Release::ties_cpus_to_gpus},
    Change{{23, 11, 0}, &Release::sshare_by_lineage},
    Change{{23, 11, 0}, &Release::trials_restore_weights},
    Change{{23, 11, 2}, &Release::trials_end_with_window},
    Change{{23, 11, 6}, &Release::exclusive_partition_is_forgotten},
    Change{{23, 11, 7}, &Release::willing_jobs_bar_others},
    Change{{24, 5, 0}, &Release::offers_only_wanted_gpus},
    Change{{24, 5, 0}, &Release::grants_outlast_a_try},
    Change{{24, 5, 0}, &Release::forgets_every_limit},
    Change{{24, 5, 0}, &Release::counts_only_wanted_gpus},
    Change{{24, 5, 3}, &Release::tree_prefers_near_leaves},
    Change{{24, 5, 0}, &Release::backfill_names_licenses},
    Change{{24, 5, 4}, &Release::accrual_per_user_always_holds},
    Change{{24, 11, 0}, &Release::flexible_job_closes_partition},
    Change{{24, 11, 0}, &Release::any_failure_restores_limit},
    Change{{24, 11, 0}, &Release::reservation_end_rounds_up},
    Change{{24, 11, 0}, &Release::trial_releases_ended_jobs},
    Change{{24, 11, 0}, &Release::releases_stop_at_next_trial},
    Change{{24, 11, 0}, &Release::trial_after_search_runs_out},
    Change{{24, 11, 0}, &Release::candidates_are_suitable},
    Change{{24, 11, 0}, &Release::overlap_tested_first},
    Change{{24, 11, 0}, &Release::plans_count_only_new_nodes},
    Change{{24, 11, 0}, &Release::tasks_must_fit},
    Change{{24, 11, 0}, &Release::trials_outlast_owners},
    Change{{24, 11, 0}, &Release::barred_jobs_must_fit},
    Change{{24, 11, 0}, &Release::component_ends_pass},
    Change{{24, 11, 2}, &Release::lists_only_down_nodes},
    Change{{24, 11, 4}, &Release::drops_poorest_singly},
    Change{{25, 5, 0}, &Release::trial_releases_its_own_second},
    Change{{25, 5, 1}, &Release::start_waits_for_chosen_nodes},
    Change{{25, 5, 3}, &Release::minimum_time_is_stretched},
    Change{{25, 11, 0}, &Release::accounts_have_no_fairshare},
    Change{{25, 11, 0}, &Release::segments_span_blocks},
    Change{{25, 11, 0}, &Release::least_loaded_keeps_offers},
    Change{{25, 11, 0}, &Release::bars_keep_to_their_partition},
    Change{{25, 11, 1}, &Release::preference_closes_no_partition},
    Change{{25, 11, 5}, &Release::backfill_heeds_exclusive_partition},
    Change{{26, 5, 0}, &Release::single_node_takes_first_fit},
    Change{{26, 5, 0}, &Release::oversized_segment_is_ignored},
};

Version parse_version(std::string_view text) {
  const std::vector<std::string> parts = absl::StrSplit(std::string(text), '.');
  Version version{0, 0, std::numeric_limits<unsigned>::max()};
  bool valid = parts.size() == 2 || parts.size() == 3;
  for (std::size_t i = 0; valid && i < parts.size(); ++i) {
    valid = absl::SimpleAtoi(parts[i], &version[i]);
  }
  // Apart from 23.02, a series comes out in May or November.
  const bool is_series =
      version[1] == 5 || version[1] == 11 || (version[0] == 23 && version[1] == 2);
  if (!valid || version < kOldest || version[0] > 99 || !is_series) {
    throw InputError(fmt::format("'{}' is not a Slurm version from 22.05 on; try 24.11.7 or {}",
                                 text, kNewestRelease));
  }
  return version;
}

}  // namespace

bool is_older_than_modelled(std::string_view version) {
  unsigned year = 0;
  return absl::SimpleAtoi(std::string(version.substr(0, version.find('.'))), &year) &&
         year < kOldest[0];
}

bool is_newer_than_modelled(std::string_view version) {
  return parse_version(version) > parse_version(kNewestRelease);
}

Release release_of(std::string_view version) {
  const Version parsed = parse_version(version);
  Release release;
  for (const Change& change : kChanges) release.*change.rule = parsed >= change.since;
  return release;
}

}  // namespace fairwarp::slurm
