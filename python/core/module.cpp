// fairwarp._core: the engine's objects as Python sees them. _core.pyi has their contracts.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <stdexcept>
#include <utility>

#include "apps/cli/flags/simulate.hpp"
#include "apps/cli/inputs/input_flags.hpp"
#include "host/formats/history/history_row.hpp"
#include "host/text/input_error.hpp"
#include "kernels/gpu.hpp"
#include "python/core/episodes.hpp"
#include "python/core/session.hpp"

namespace nb = nanobind;

namespace fairwarp::python {
namespace {

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using Integers = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Reals = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// A file's name, and so a message, need not be UTF-8.
nb::object text_of(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

template <class Texts>
nb::list texts_of(const Texts& texts) {
  nb::list list;
  for (const auto& text : texts) list.append(text_of(text));
  return list;
}

std::vector<std::string> words_of(const std::vector<nb::bytes>& arguments) {
  std::vector<std::string> words;
  words.reserve(arguments.size());
  for (const nb::bytes& each : arguments) words.emplace_back(each.c_str(), each.size());
  return words;
}

/// The array owns the values, so nothing is copied.
template <class Value>
nb::object array_of(std::vector<Value> values, std::initializer_list<std::size_t> shape) {
  auto* const owned = new std::vector<Value>(std::move(values));
  const nb::capsule owner(
      owned, [](void* kept) noexcept { delete static_cast<std::vector<Value>*>(kept); });
  return nb::ndarray<nb::numpy, Value>(owned->data(), shape, owner).cast();
}

nb::dict table_of(JobColumns table) {
  nb::dict columns;
  for (std::size_t i = 0; i < JobRows::kColumns.size(); ++i) {
    auto& [numbers, texts, places] = table.columns()[i];
    const std::size_t rows = numbers.size();
    columns[text_of(JobRows::kColumns[i])] =
        nb::make_tuple(array_of(std::move(numbers), {rows}), texts_of(texts));
  }
  return columns;
}

template <JobColumns (Session::*kRuns)()>
nb::dict table_by(Session& session) {
  std::optional<nb::gil_scoped_release> released(std::in_place);
  JobColumns table = (session.*kRuns)();
  released.reset();
  return table_of(std::move(table));
}

void call_order(nb::handle order, std::span<const JobToOrder> jobs, std::span<double> values) {
  constexpr std::size_t kVariables = kOrderNames.size();
  const std::size_t size = jobs.size();
  std::vector<double> variables(kVariables * size);
  std::vector<std::int64_t> ids(2 * size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t k = 0; k < kVariables; ++k) variables[k * size + i] = jobs[i].variables[k];
    ids[i] = jobs[i].number;
    ids[size + i] = index(jobs[i].assoc);
  }
  const nb::gil_scoped_acquire held;
  const auto given = nb::cast<Reals>(order(array_of(std::move(variables), {kVariables, size}),
                                           array_of(std::move(ids), {2, size})));
  // The package has checked that there is a finite value for each job.
  if (given.size() != size) throw std::logic_error("an order has the values of another queue");
  std::copy_n(given.data(), size, values.begin());
}

std::int64_t submit_to(Session& session, const std::vector<nb::bytes>& arguments, std::string user,
                       std::string account, std::int64_t submit, std::int64_t run_time,
                       std::optional<std::int64_t> time_limit) {
  NewJob job{words_of(arguments), std::move(user), std::move(account), at_second(submit),
             Duration{run_time}};
  if (time_limit) job.time_limit = Duration{*time_limit};
  return session.submit(job);
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* type, std::string_view message) {
    PyErr_SetObject(nb::module_::import_("fairwarp.errors").attr(type).ptr(),
                    text_of(message).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise("InputError", with_flags(error.message()));
  } catch (const MessageError& error) {
    raise("Error", with_flags(error.message()));
  } catch (const DeviceError& error) {
    raise("DeviceError", error.what());
  } catch (const std::runtime_error& error) {
    raise("Error", error.what());
  }
}

void bind_workload(nb::module_& module) {
  module.def("is_history_field",
             [](const std::string& heading) { return find_history_field(heading).has_value(); });
  module.def("workload_flags", [](const std::vector<nb::bytes>& arguments) {
    return texts_of(input_flags(read_simulate_flags(words_of(arguments), {}).workload));
  });
  nb::class_<SharedWorkload>(module, "Workload")
      .def("__init__",
           [](SharedWorkload* self, const std::vector<nb::bytes>& arguments) {
             const std::vector<std::string> words = words_of(arguments);
             const nb::gil_scoped_release released;
             std::construct_at(self, words);
           })
      .def("take_notices", [](SharedWorkload& self) { return texts_of(self.notices.take()); });
}

void bind_session(nb::module_& module) {
  const auto second_or_none = [](Instant time) {
    return time == kNever ? std::nullopt : std::optional(epoch_seconds(time));
  };
  nb::class_<Session>(module, "Session")
      .def(
          "__init__",
          [](Session* self, const std::vector<nb::bytes>& arguments, const SharedWorkload* workload,
             bool has_order_function, bool keeps_runs, bool has_columns) {
            const std::vector<std::string> words = words_of(arguments);
            const nb::gil_scoped_release released;
            std::construct_at(self, words, workload,
                              Session::Options{has_order_function, keeps_runs, has_columns});
          },
          nb::arg("arguments"), nb::arg("workload").none(), nb::arg("has_order_function"),
          nb::arg("keeps_runs"), nb::arg("has_columns"))
      .def(
          "advance",
          [](Session& self, std::optional<std::int64_t> until, std::optional<std::uint64_t> steps,
             nb::handle order) {
            return self.advance(
                {until ? at_second(*until) : kNever,
                 steps.value_or(std::numeric_limits<std::uint64_t>::max())},
                [order](auto jobs, auto values) { call_order(order, jobs, values); });
          },
          nb::arg("until").none(), nb::arg("steps").none(), nb::arg("order").none(), WithoutGil())
      .def("submit", submit_to, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none())
      .def("abandon", &Session::abandon)
      .def("scenario_facts", [](Session& self) { return texts_of(self.scenario_facts()); })
      .def_prop_ro("steps", &Session::steps)
      .def_prop_ro("done", [](Session& self) { return self.simulation().done(); })
      .def_prop_ro("finished", [](Session& self) { return self.simulation().finished(); })
      .def_prop_ro("jobs", [](Session& self) { return self.simulation().workload().jobs.size(); })
      .def_prop_ro("now", [](Session& self) { return epoch_seconds(self.simulation().now()); })
      .def_prop_ro(
          "next_second",
          [=](Session& self) { return second_or_none(self.simulation().loop().next_second()); })
      .def("ended", table_by<&Session::ended>)
      .def("running", table_by<&Session::running>)
      .def("waiting", table_by<&Session::waiting>)
      .def("owners",
           [](Session& self) {
             const AssociationTree& tree = self.simulation().workload().site.associations;
             nb::list owners;
             for (std::uint32_t i = 0; i < tree.size(); ++i) {
               const AssocId assoc{i};
               owners.append(nb::make_tuple(text_of(tree.is_user(assoc) ? tree.name(assoc) : ""),
                                            text_of(tree.account_of(assoc))));
             }
             return owners;
           })
      .def("fairshare",
           [](Session& self) {
             const std::span<const double> factors = self.simulation().policy().fairshare();
             return array_of(std::vector(factors.begin(), factors.end()), {factors.size()});
           })
      .def("summary", &Session::summary, WithoutGil())
      .def("report",
           [](Session& self) {
             std::optional<nb::gil_scoped_release> released(std::in_place);
             const std::string page = self.report();
             released.reset();
             return text_of(page);
           })
      .def("take_notices", [](Session& self) { return texts_of(self.notices().take()); });
}

nb::object observations_of(const Episodes& episodes) {
  constexpr std::size_t kFeatures = sizeof(ShownJob) / sizeof(float);
  const std::initializer_list<std::size_t> shape{episodes.ensemble().members.size(), kShownJobs,
                                                 kFeatures};
  const nb::object owner = nb::find(episodes);
  if (const ShownJob* const resident = episodes.steered().shown_on_device()) {
    // PyTorch takes no read-only array.
    auto* const data = const_cast<ShownJob*>(resident);
    return nb::ndarray<nb::array_api, float>(data, shape, owner, {}, nb::dtype<float>(),
                                             nb::device::cuda::value, cuda::current_device())
        .cast();
  }
  return nb::ndarray<nb::numpy, const float>(episodes.steered().shown().data(), shape, owner)
      .cast();
}

void bind_episodes(nb::module_& module) {
  nb::class_<Episodes>(module, "Episodes")
      .def("__init__",
           [](Episodes* self, const std::vector<nb::bytes>& arguments, std::int64_t members,
              std::int64_t jobs) {
             const std::vector<std::string> words = words_of(arguments);
             const nb::gil_scoped_release released;
             std::construct_at(self, words, members, jobs);
           })
      .def("move",
           [](Episodes& self, const Integers& choices, const Integers& firsts) {
             std::optional<nb::gil_scoped_release> released(std::in_place);
             std::vector<double> rows =
                 self.move({choices.data(), choices.size()}, {firsts.data(), firsts.size()});
             released.reset();
             return array_of(std::move(rows), {Episodes::kRows, choices.size()});
           })
      .def("observations", observations_of)
      .def_prop_ro("workload_jobs",
                   [](const Episodes& self) { return self.ensemble().jobs.size(); })
      .def_prop_ro("jobs", [](const Episodes& self) { return self.ensemble().members[0].jobs; })
      .def_prop_ro("nodes", [](const Episodes& self) { return self.ensemble().members[0].nodes; })
      .def("take_notices", [](Episodes& self) { return texts_of(self.notices().take()); });
}

}  // namespace
}  // namespace fairwarp::python

NB_MODULE(_core, module) {
  namespace python = fairwarp::python;
  // Objects that a notebook still holds at its exit are no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(python::raise_in_python);
  module.attr("version") = FAIRWARP_VERSION;
  module.attr("shown_jobs") = fairwarp::kShownJobs;
  module.attr("order_variables") = python::texts_of(fairwarp::kOrderNames);
  module.attr("episode_rows") = python::texts_of(python::Episodes::kRowNames);
  module.attr("unknown") = python::JobColumns::kUnknown;
  python::bind_workload(module);
  python::bind_session(module);
  python::bind_episodes(module);
}
