#include "apps/cli/flags/workload.hpp"

#include "apps/cli/flags/common.hpp"

namespace fairwarp {

void add_reading_flags(CLI::App& command, WorkloadOptions& options) {
  command
      .add_option("--procs", options.machine.procs,
                  "Processors, each a node [the trace's MaxProcs]")
      ->type_name("P")
      ->transform(a_count());
  add_names(command, "--fields", options.fields, "The columns of sacct output that has no header");
  command.add_option("--column", options.columns, "The column NAME holds this field; repeatable")
      ->type_name("NAME=FIELD")
      ->allow_extra_args(false);
  command
      .add_option("--timezone", options.timezone,
                  "The zone of a history's local times [the site's, else UTC]")
      ->type_name("ZONE")
      ->check(not_empty);
}

void add_workload_flags(CLI::App& command, WorkloadOptions& options) {
  command
      .add_option("workload", options.files,
                  "SWF traces or accounting logs, plain or gzipped [the site's history]")
      ->type_name("FILE")
      ->check(not_empty);
  command.add_option("--site", options.site, "A captured folder, or one file [a flat machine]")
      ->type_name("DIR")
      ->check(not_empty);
  command.add_flag("--queue", options.queue,
                   "Run the site's captured queue forward, not a history");
  command.add_option("--format", options.format, "What the files hold [as their content shows]")
      ->type_name("NAME")
      ->transform(one_of(workload_formats()));
  add_reading_flags(command, options);
  command.add_option("--nodes", options.machine.nodes, "Nodes, where no site lists them")
      ->type_name("N")
      ->transform(a_count())
      ->excludes("--procs");
  command
      .add_option("--cores-per-node", options.machine.cores_per_node,
                  "Processors in a node [a history's, else 1]")
      ->type_name("C")
      ->transform(a_count())
      ->excludes("--procs");
}

}  // namespace fairwarp
