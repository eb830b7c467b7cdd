#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <cofacet/forest/interleaving.hpp>

#include "filtration.hpp"
#include "modules.hpp"
#include "monitored.hpp"
#include "space.hpp"

namespace cofacet::bindings {

void bind_interleaving(nb::module_& module) {
  using namespace nb::literals;
  using Values = std::vector<VectorArray<double>>;
  module.def(
      "interleaving",
      [](const Forest& f, const Forest& g, std::optional<Index> max_dim, double effort,
         double upper_bound, nb::handle progress) {
        return run_released(progress, [&](const ProgressCallback& callback) {
          const auto [lower, upper] = interleaving(f, g, {max_dim, effort, upper_bound, callback});
          return std::pair(lower, upper);
        });
      },
      "f"_a, "g"_a, "max_dim"_a.none(), "effort"_a, "upper_bound"_a, "progress"_a = nb::none());

  module.def("image_shift", [](const Forest& f, const Forest& g) {
    return largest_shift(f.merges.vertex_height, g.merges.vertex_height);
  });
  module.def("complex_shift", [](const Complex& a, const Values& a_values, bool a_is_lower_star,
                                 const Complex& b, const Values& b_values, bool b_is_lower_star) {
    const Released released;
    return largest_shift(a, filtration_of(a, a_values, a_is_lower_star), b,
                         filtration_of(b, b_values, b_is_lower_star));
  });
  module.def("rips_shift", [](const Space& a, const Space& b, double threshold) {
    return run_monitored(nb::none(), [&](Monitor& monitor) {
      return largest_shift(a.space, b.space, threshold, monitor);
    });
  });
}

}  // namespace cofacet::bindings
