#include "apps/cli/commands/compare.hpp"

#include <fmt/format.h>

#include <iostream>

#include "apps/cli/output/result_folder.hpp"
#include "apps/cli/results/comparison.hpp"

namespace fairwarp {
namespace {

void warn_of_other_workloads(std::span<const Variant> variants, const Notify& notify) {
  const RunResult& baseline = variants.front().repeats.front();
  for (const Variant& variant : variants) {
    const RunResult& result = variant.repeats.front();
    if (result.workload_digest == baseline.workload_digest) continue;
    notify(fmt::format(
        "{} and {} ran different workloads ({}), so a change may not be the policy's",
        variants.front().label, variant.label,
        result.jobs == baseline.jobs ? "the jobs' times or sizes differ"
                                     : fmt::format("{} and {} jobs", baseline.jobs, result.jobs)));
  }
}

void write_comparison(std::span<const Variant> variants, const std::filesystem::path& out) {
  ResultFolder folder(out, "comparison");
  folder.create("comparison.csv") << render_comparison(variants, TableFormat::kCsv);
  folder.create("report.html") << comparison_report(variants);
  folder.commit();
}

}  // namespace

void run_compare(const CompareOptions& options) {
  std::vector<Variant> variants;
  for (const std::filesystem::path& folder : options.runs) {
    // A shell's completion leaves a slash at the end.
    const std::filesystem::path label = folder.has_filename() ? folder : folder.parent_path();
    variants.push_back({label.string(), {read_run_result(folder)}});
  }
  if (options.out) write_comparison(variants, *options.out);
  warn_of_other_workloads(variants, options.notify);
  std::cout << render_comparison(variants, options.format);
  if (options.out && options.format == TableFormat::kText) {
    std::cout << fmt::format("\nThe report is {}\n", (*options.out / "report.html").string());
  }
}

}  // namespace fairwarp
