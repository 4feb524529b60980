#pragma once

#include <string_view>

namespace fairwarp::slurm {

inline constexpr std::string_view kOldestRelease = "22.05";
inline constexpr std::string_view kNewestRelease = "26.05";

/// What has changed in Slurm since 22.05, one switch for each rule. No other code asks for the
/// version.
struct Release {
  // Defaults and priority.
  /// select/cons_tres, not select/linear, is the default.
  bool cons_tres_by_default = false;
  /// priority/multifactor, not priority/basic, is the default.
  bool multifactor_by_default = false;
  /// Tied siblings are stored by name, not newest first.
  bool siblings_by_name = false;
  /// The size factor leaves out nodes that are only configured.
  bool size_counts_existing_nodes = false;
  /// MaxJobsAccruePU holds beside the same QOS's MaxJobsAccruePA.
  bool accrual_per_user_always_holds = false;

  // Admission.
  /// An account in AllowAccounts or DenyAccounts stands for those below it.
  bool access_lists_cover_subaccounts = false;
  /// AllowGroups turns a job away at submission only under EnforcePartLimits.
  bool groups_are_a_partition_limit = false;

  /// A job that breaks its one partition's limit on time or nodes must still fit the nodes.
  bool barred_jobs_must_fit = false;

  // The main scheduler.
  /// A test of the limits that passes takes away the Reason of any limit, not only of the oldest.
  bool forgets_every_limit = false;
  /// A job that finds no room is held to limits with its own GPUs, not all those of its nodes.
  bool counts_only_wanted_gpus = false;
  /// ReqNodeNotAvail lists only the nodes that are down, not those that are drained or withheld.
  bool lists_only_down_nodes = false;
  /// Licences are tested in node selection, so the limits on TRES give their Reason first.
  bool licenses_tested_in_selection = false;
  /// An array whose task fails under `--prefer` is tried again with its own constraint.
  bool arrays_outlast_preference = false;
  /// A job that finds no room under `--prefer` goes on to its own constraint in the same pass.
  bool preference_closes_no_partition = false;
  /// A blocked job in a FLEX or ANY_NODES reservation closes its partition too.
  bool flexible_job_closes_partition = false;

  /// A component of a heterogeneous job in a partition that is already closed ends the pass.
  bool component_ends_pass = false;

  // Backfill.
  /// A job that fails to start in an exclusive partition is no longer marked as exclusive itself.
  bool exclusive_partition_is_forgotten = false;
  /// Backfill marks it again for its own trials.
  bool backfill_heeds_exclusive_partition = false;
  /// A trial with too few candidates counts as failed too; see Trials::has_growing_clearance().
  bool any_failure_restores_limit = false;
  /// An array shows the earliest start of its planned tasks, not that of the last one tried.
  bool array_shows_earliest_start = false;
  /// A node that other users keep from a job is a candidate again once its jobs have ended.
  bool trials_outlast_owners = false;
  /// The jobs that a trial releases at once include those that end in its very second.
  bool trial_releases_its_own_second = false;
  /// An array's throttle caps the tasks that are planned.
  bool throttle_caps_plans = false;
  /// Under bf_licenses, a trial that lacks licences gives the job that Reason.
  bool backfill_names_licenses = false;
  /// A backfill reservation's end is rounded up to the grid, not down.
  bool reservation_end_rounds_up = false;
  /// Under cons_tres a trial at time t first releases every running job that ends by t.
  bool trial_releases_ended_jobs = false;
  /// Under cons_tres a trial releases no job that ends after the next trial time.
  bool releases_stop_at_next_trial = false;
  /// A search for the next trial time that runs out takes the end of the following slice.
  bool trial_after_search_runs_out = false;
  /// Excluded nodes make no trial time, and nodes that lack the size or features are no candidates.
  bool candidates_are_suitable = false;
  /// Against a limit on a group's nodes, a plan does not count those on which the group has jobs.
  bool plans_count_only_new_nodes = false;
  /// No trial is made after the window's last grid step.
  bool trials_end_with_window = false;
  /// A trial tests for an overlap before it looks at the next trial time and the window.
  bool overlap_tested_first = false;
  /// A planned start waits for the jobs on the chosen nodes, not for the whole batch.
  bool start_waits_for_chosen_nodes = false;
  /// A job with --time-min runs until the first conflicting reservation, not for its minimum.
  bool minimum_time_is_stretched = false;

  // Node selection under cons_tres.
  /// A node offers only the CPUs of whole tasks, and of no more than --ntasks-per-node.
  bool offers_fit_tasks = false;
  /// A node with GPUs for a job gives it all the CPUs that go with them, on their own sockets.
  bool ties_cpus_to_gpus = false;
  /// A choice of nodes fails if their CPUs, though enough, do not hold the job's tasks.
  bool tasks_must_fit = false;
  /// A job of at most one node takes the first that fits.
  bool single_node_takes_first_fit = false;

  /// Where another partition puts several jobs on a core, a job that does not share keeps off all
  /// nodes with a job that asked to or must, and off no others.
  bool willing_jobs_bar_others = false;
  /// That holds only on the nodes on which such a partition has a job.
  bool bars_keep_to_their_partition = false;
  /// No trial of a job with GPUs leaves their nodes lighter for the trials after it.
  bool trials_restore_weights = false;

  /// The GPUs that a job's first try has left out on a node count again in its second.
  bool tries_count_gpus_afresh = false;
  /// A node offers the tasks of only those GPUs that the job wants.
  bool offers_only_wanted_gpus = false;
  /// A node that a failed first try has taken, for devices that are counted for the whole job,
  /// offers no more than that grant in the second.
  bool grants_outlast_a_try = false;
  /// `--ntasks-per-gpu` without a count of nodes does not put all the job's tasks on one.
  bool gpu_tasks_may_spread = false;
  /// After a choice has failed, one of the poorest nodes is left out, not all of them.
  bool drops_poorest_singly = false;
  /// CR_LLN does not cut the offers of the nodes that it compares.
  bool least_loaded_keeps_offers = false;

  // Topology.
  /// A switch has room for a job only if it has the CPUs too. A job with a range of nodes takes
  /// heavier ones to get its most, and gives nodes up to keep to `--switches`.
  bool tree_weighs_cpus_and_ranges = false;
  /// A nearer leaf with room wins even if it fits less tightly, and a switch's count of nodes
  /// falls as the job takes them.
  bool tree_prefers_near_leaves = false;
  /// A segment may be larger than a base block, and its job may name all of its nodes.
  bool segments_span_blocks = false;
  /// A segment that is larger than its job is ignored, not refused.
  bool oversized_segment_is_ignored = false;

  // Layouts.
  /// `sprio -l` has ACCOUNT and QOSNAME, and `-n` prints a priority set by hand with bare zeros.
  bool sprio_has_names = false;
  /// `sshare` goes by Lineage, byte by byte.
  bool sshare_by_lineage = false;
  /// `sshare` gives accounts no FairShare under any algorithm.
  bool accounts_have_no_fairshare = false;
};

/// The rules of a version such as "24.11" or "25.05.1". Without its third number a version has all
/// the changes of its series. Throws InputError for anything else, and for one before 22.05.
Release release_of(std::string_view version);

bool is_older_than_modelled(std::string_view version);
bool is_newer_than_modelled(std::string_view version);

}  // namespace fairwarp::slurm
