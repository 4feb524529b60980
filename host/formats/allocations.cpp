#include "host/formats/allocations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/formats/slurm/values.hpp"
#include "host/text/tables/spreadsheet_values.hpp"
#include "host/text/tables/table_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::string_view kEntitlementColumn = "entitlement|entitlement%|entitlement(%)";
constexpr std::string_view kAmountColumn = "allocation|project allocation";
constexpr std::string_view kStartColumn = "start|start date";
constexpr std::string_view kEndColumn = "end|end date";

std::string read_account_name(std::string_view text) {
  if (text.empty() || same_word(text, "root")) throw InputError("expected a name other than root");
  return lower_case(text);
}

double read_entitlement(std::string_view text) {
  text.remove_suffix(text.ends_with('%') ? 1 : 0);
  const double entitlement = read_real(with_decimal_point(text));
  if (entitlement > 100) throw InputError("expected a percentage from 0 to 100");
  return entitlement;
}

double read_allocated_amount(std::string_view text) {
  const double amount = read_figure<read_real>(text);
  if (amount > 1e18) throw InputError("expected an allocation of at most 1e18");
  return amount;
}

class AllocationReader {
 public:
  explicit AllocationReader(const std::filesystem::path& path)
      : table_(
            path,
            {"institution", kEntitlementColumn, "project", kAmountColumn, kStartColumn, kEndColumn},
            "the columns are institution, entitlement, project, allocation, start and end") {
    result_.file = table_.name();
  }

  Allocations read() && {
    while (table_.next()) take_row();
    if (result_.rows.empty()) throw InputError(result_.file + " lists no allocations");
    for (std::size_t row = 0; row < periods_.size(); ++row)
      settle(result_.rows[row], periods_[row]);
    double total = 0;
    for (const auto& [name, entitlement] : result_.entitlements) total += entitlement;
    // Fractions that were rounded may add up to a little more than 1.
    if (has_percent_sign_ || total > 1.05) {
      for (auto& [name, entitlement] : result_.entitlements) entitlement /= 100;
    }
    return std::move(result_);
  }

 private:
  using Period = std::array<WrittenDay, 2>;

  void take_row() {
    const ProjectAllocation& row = result_.rows.emplace_back(ProjectAllocation{
        table_.line_number(), table_.get(institution_, read_account_name),
        table_.get(project_, read_account_name), table_.get(amount_, read_allocated_amount)});
    const auto read_day = [&](std::string_view text) {
      const WrittenDay day = read_written_day(text);
      date_order_.learn(day);
      return day;
    };
    periods_.push_back({table_.get(start_, read_day), table_.get(end_, read_day)});
    if (const auto entitlement = table_.get_if(entitlement_, read_entitlement)) {
      take_entitlement(row.institution, *entitlement);
    }
  }

  void take_entitlement(const std::string& institution, double entitlement) {
    const bool has_sign = table_[entitlement_].ends_with('%');
    has_percent_sign_ = has_percent_sign_ || has_sign;
    has_fraction_ = has_fraction_ || (!has_sign && 0 < entitlement && entitlement < 1);
    if (has_percent_sign_ && has_fraction_) {
      table_.reject_cell(entitlement_, "percentages are mixed with fractions; give each a % sign");
    }
    const double earlier = result_.entitlements.emplace(institution, entitlement).first->second;
    if (earlier != entitlement) {
      table_.reject_cell(entitlement_, fmt::format("an earlier row gives {} {}; keep one figure",
                                                   excerpt(institution), earlier));
    }
  }

  /// What can be decided only once every row is known.
  void settle(ProjectAllocation& row, const Period& period) const {
    const auto reject = [&](std::string_view problem) {
      throw InputError(FileLine{result_.file, row.line}, problem);
    };
    try {
      row.first_day = date_order_.day_of(period[0]);
      row.last_day = date_order_.day_of(period[1]);
    } catch (const InputError& error) {
      reject(error.what());
    }
    if (row.last_day < row.first_day) reject("the allocation ends before it starts");
    if (!result_.entitlements.contains(row.institution)) {
      reject(fmt::format("no row gives the entitlement of {}", excerpt(row.institution)));
    }
  }

  TableReader table_;
  std::size_t institution_ = table_.column("institution");
  std::size_t entitlement_ = table_.column(kEntitlementColumn);
  std::size_t project_ = table_.column("project");
  std::size_t amount_ = table_.column(kAmountColumn);
  std::size_t start_ = table_.column(kStartColumn);
  std::size_t end_ = table_.column(kEndColumn);

  Allocations result_;
  std::vector<Period> periods_;
  DateOrder date_order_;
  bool has_percent_sign_ = false;
  bool has_fraction_ = false;
};

}  // namespace

Allocations read_allocations(const std::filesystem::path& path) {
  return AllocationReader(path).read();
}

}  // namespace fairwarp
