#include "host/formats/slurm/queue/read_queue.hpp"

#include <fmt/format.h>

#include "host/formats/slurm/queue/hidden_jobs.hpp"
#include "host/formats/slurm/queue/job_file.hpp"
#include "host/formats/slurm/queue/sprio_file.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {

void read_queue(const SiteFiles& files, Need need, Site& site, const Notify& notify) {
  if (!files.jobs) {
    if (need != Need::kRequired) return;
    throw InputError(
        fmt::format("{} has no queue; save one with: scontrol -a -d -o show job > scontrol-job.txt",
                    files.named.string()));
  }
  const JobFileExtent extent =
      read_job_file(*files.jobs, files.qos || files.commands, site, notify);
  if (files.sprio) read_sprio_file(*files.sprio, site);
  find_hidden_jobs(extent, site, notify);
}

}  // namespace fairwarp
