#include "apps/cli/inputs/missing_files.hpp"

#include <fmt/format.h>

namespace fairwarp {
namespace {

void note_lack(const OpenSite& open, std::string_view lack, std::string_view command,
               const Notify& notify) {
  notify(fmt::format("{} has no {}; run `{}`", open.files.named.string(), lack, command));
}

void note_missing_limits(const OpenSite& open, const Notify& notify) {
  const SiteFiles& files = open.files;
  if (files.assoc_mgr || files.dump || files.commands) return;
  const slurm::Config& config = open.config;
  if (!files.associations && (config.enforce_limits || config.multifactor.weight_assoc != 0)) {
    note_lack(open, "limits or priorities of associations, so none apply",
              "scontrol -o show assoc_mgr > assoc_mgr.txt", notify);
  }
  if (!files.qos && (config.enforce_limits || config.multifactor.weight_qos != 0)) {
    note_lack(open, "limits or priorities of QOS, so none apply",
              "sacctmgr -P show qos > sacctmgr-qos.psv", notify);
  }
}

}  // namespace

void note_missing_settings(const OpenSite& open, const Notify& notify) {
  if (open.files.slurm_conf || open.files.config) return;
  note_lack(open, "slurm.conf, so the weights and other settings are fairwarp's defaults",
            "scontrol show config > scontrol-config.txt", notify);
}

void note_missing_files(const OpenSite& open, SiteParts parts, const Notify& notify) {
  const bool has_queue = !open.site.jobs.empty();
  if (parts.queue != Need::kSkip) note_missing_settings(open, notify);
  if (has_queue) note_missing_limits(open, notify);
  const bool weighs_usage = has_queue && open.config.multifactor_priority &&
                            open.config.multifactor.weight_fairshare != 0;
  if ((weighs_usage || parts.accounting == Need::kRequired) && !open.files.assoc_mgr &&
      !open.files.sshare) {
    note_lack(open, "usage, so everyone's is 0", "sshare -a -l -m -P > sshare.psv", notify);
  }
}

}  // namespace fairwarp
