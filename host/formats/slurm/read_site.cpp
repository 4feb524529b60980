#include "host/formats/slurm/read_site.hpp"

#include "host/formats/slurm/accounting/read_accounting.hpp"
#include "host/formats/slurm/machine/read_machine.hpp"
#include "host/formats/slurm/queue/read_queue.hpp"

namespace fairwarp {

Site read_site(const SiteFiles& files, SiteParts parts, const Notify& notify,
               Precedence precedence) {
  Site site;
  read_machine(files, parts.machine, site, notify, precedence);
  if (parts.accounting != Need::kSkip) read_accounting(files, parts.accounting, site, notify);
  if (parts.queue != Need::kSkip) read_queue(files, parts.queue, site, notify);
  return site;
}

}  // namespace fairwarp
