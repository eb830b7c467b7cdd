#include <nanobind/stl/optional.h>

#include <cofacet/forest/clustering.hpp>
#include <cofacet/forest/forest.hpp>
#include <cofacet/homology/significance.hpp>

#include "modules.hpp"
#include "monitored.hpp"
#include "space.hpp"

namespace cofacet::bindings {

using namespace nb::literals;

void bind_clustering(nb::module_& module) {
  module.def("smallest_piece", &smallest_piece, "rows"_a);
  module.def(
      "cluster_forest",
      [](const Space& space, Index min_samples, nb::handle progress) {
        return run_monitored(progress, [&](Monitor& monitor) {
          return Forest{cluster_forest(space.space, min_samples, monitor), {}};
        });
      },
      "space"_a, "min_samples"_a, "progress"_a = nb::none());
  module.def(
      "choose_clusters",
      [](const Forest& forest, std::optional<Index> n_clusters, std::optional<double> height,
         std::optional<double> persistence, Index min_cluster_size, bool flexible_size) {
        const ClusterChoice choice{n_clusters, height, persistence, min_cluster_size,
                                   flexible_size};
        return to_numpy(run_monitored(nb::none(), [&](Monitor& monitor) {
          return choose_clusters(forest.merges, choice, monitor);
        }));
      },
      "forest"_a, "n_clusters"_a.none(), "height"_a.none(), "persistence"_a.none(),
      "min_cluster_size"_a, "flexible_size"_a);
  module.def(
      "cluster_betti",
      [](const Space& space, const VectorArray<Index>& labels, Index max_dim, nb::handle progress) {
        std::vector<Index> betti = run_monitored(progress, [&](Monitor& monitor) {
          return cluster_betti(space.space, span_of(labels), max_dim, monitor);
        });
        return to_numpy(std::move(betti), max_dim + 1);
      },
      "space"_a, "labels"_a, "max_dim"_a, "progress"_a = nb::none());
}

}  // namespace cofacet::bindings
