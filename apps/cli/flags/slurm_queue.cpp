#include "apps/cli/slurm/views.hpp"

#include <memory>

#include "apps/cli/commands/policy_views.hpp"
#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/subcommands.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

void add_fields_flag(CLI::App& command, std::string& format, const std::string& example) {
  command.add_option("-o,--format", format, "These fields, by Slurm's letters, such as " + example)
      ->type_name("FIELDS")
      ->excludes("--csv", "--json");
}

void add_all_jobs_flag(CLI::App& command, bool& plans_every_job) {
  command.add_flag("--all-jobs", plans_every_job,
                   "Lift bf_window and backfill's caps, so that every eligible job is planned");
}

}  // namespace

void add_sprio(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<SprioOptions>();
  CLI::App& command =
      *app.add_subcommand("sprio", "Show the factors of each pending job's priority");
  command.footer("Example:\n  fairwarp sprio --site site -S -y --set PriorityWeightAge=0");
  add_site_flags(command, options->site, notify);
  add_filter_flags(command, options->filter);
  command.add_flag("-l,--long", options->is_long, "Show the user, every factor and nice");
  command.add_flag("-n,--norm", options->is_normalized, "Show factors without their weights");
  command.add_flag("-w,--weights", options->shows_weights, "Show only the weights");
  add_noheader_flag(command, options->omits_header);
  command
      .add_option("-S,--sort", options->sort,
                  "Sort by sprio's field letters; -y is highest priority first")
      ->type_name("KEYS");
  add_fields_flag(command, options->format, "'%.10i %u %Y %f'");
  command.add_flag("--compare", options->compares,
                   "Set the controller's own priorities beside these");
  command.callback([options] { run_sprio(*options); });
}

void add_squeue(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<SqueueOptions>();
  CLI::App& command =
      *app.add_subcommand("squeue", "Show the queue after one pass of each scheduler");
  command.footer("Example:\n  fairwarp squeue --site site --start --all-jobs --me");
  add_site_flags(command, options->site, notify);
  add_filter_flags(command, options->filter);
  command.add_flag("--start", options->shows_starts, "Show the planned starts of pending jobs");
  add_all_jobs_flag(command, options->plans_every_job);
  add_noheader_flag(command, options->omits_header);
  command.add_flag("-l,--long", options->is_long, "Show the state in full, and the time limit");
  add_names(command, "-t,--states,--state", options->states,
            "Only jobs in these states, such as PD");
  add_fields_flag(command, options->format, "'%.10i %u %Q %S'");
  add_view_policy_flag(command, options->site);
  command.callback([options] {
    const PolicyViews& views = views_for(options->site);
    if (views.name != "slurm" &&
        (options->is_long || !options->states.empty() || !options->format.empty())) {
      throw InputError("-l, -t and -o are for Slurm's queue; try --csv");
    }
    views.squeue(*options);
  });
}

void add_sbatch(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<SbatchOptions>();
  CLI::App& command = *app.add_subcommand("sbatch", "Say where and when a new job would start");
  command.footer(
      "All other options are sbatch's own, and may be followed by a script.\n\n"
      "Example:\n  fairwarp sbatch --test-only --site site --uid u7 -N 4 -t 2:00:00");
  add_site_flags(command, options->site, notify);
  const CLI::Option* const is_test =
      command.add_flag("--test-only")->description("Required: nothing is ever submitted");
  add_all_jobs_flag(command, options->plans_every_job);
  CLI::Option* const user =
      command.add_option("-u,--user", options->user, "Whose job it is, as with --uid")
          ->type_name("NAME");
  command.add_flag("--me")
      ->description("The job belongs to whoever captured the site [the default]")
      ->excludes(user);
  command.allow_extras();
  command.callback([options, is_test, &command] {
    if (is_test->empty()) throw InputError("fairwarp submits nothing; add --test-only");
    options->arguments = command.remaining();
    run_sbatch(*options);
  });
}

void add_explain(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<ExplainOptions>();
  CLI::App& command = *app.add_subcommand("explain", "Say why a job waits, and what would help");
  command.footer("Example:\n  fairwarp explain 1010 --site site");
  command.add_option("job", options->job, "The job's id")->type_name("JOB")->required();
  add_site_flags(command, options->site, notify);
  add_all_jobs_flag(command, options->plans_every_job);
  add_view_policy_flag(command, options->site);
  command.callback([options] { views_for(options->site).explain(*options); });
}

void add_availability(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<AvailabilityOptions>();
  CLI::App& command = *app.add_subcommand(
      "availability", "Show when a new job would start, by size and time limit");
  command.footer("Example:\n  fairwarp availability --site site -N 1,4 -t 30,12:00:00");
  add_site_flags(command, options->site, notify);
  add_names(command, "-p,--partition", options->filter.partitions, "Only these partitions");
  command.add_option("-N,--nodes", options->nodes, "Sizes, in whole nodes [powers of two]")
      ->type_name("N,...")
      ->delimiter(',')
      ->transform(a_count());
  add_names(command, "-t,--time", options->time_limits, "Time limits [an hour up to MaxTime]")
      ->type_name("TIME,...");
  add_all_jobs_flag(command, options->plans_every_job);
  command.callback([options] { run_availability(*options); });
}

}  // namespace fairwarp
