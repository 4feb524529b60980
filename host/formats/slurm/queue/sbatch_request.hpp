#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "host/formats/slurm/queue/sbatch_words.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// The options are well formed, but slurmctld would not take the job. The message is Slurm's.
class SbatchRefusal : public std::runtime_error {
 public:
  SbatchRefusal(const std::string& message, std::string cause)
      : std::runtime_error(message), cause_(std::move(cause)) {}

  /// In plain words.
  const std::string& cause() const { return cause_; }

 private:
  std::string cause_;
};

/// The first feature in a `--constraint` that no node has, or empty.
std::string missing_feature(const Nodes& nodes, std::string constraint);

/// Makes the required nodes a list to choose from, by excluding all others.
void choose_among_named(const Nodes& nodes, Request& request);

/// Under `--ntasks-per-gpu`, the GPUs give the number of tasks, or without any the tasks give that
/// of GPUs.
void count_gpus_by_tasks(TresCatalog& catalog, Request& request);

/// The part of a request that needs no site: nodes, tasks, memory, devices and licences. Adds new
/// names to the catalog. Throws InputError for a value that sbatch would not take.
Request make_sbatch_size(const SbatchWords& words, TresCatalog& catalog);

/// All of a request but its QOS, which depends on the association. Throws InputError for a value
/// that sbatch would not take, and SbatchRefusal for a name that the site does not know.
Request make_sbatch_request(const SbatchWords& words, Site& site);

}  // namespace fairwarp
