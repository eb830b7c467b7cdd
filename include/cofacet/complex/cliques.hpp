#pragma once

#include <cofacet/complex/complex.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet {

/// The simplices up to `max_dim` whose vertices are all joined by edges of `graph`. Labels and
/// positions are kept. Time follows the size of the result.
/// @throws std::invalid_argument if `max_dim` < 0; OutOfMemory before the cells are stored.
[[nodiscard]] Complex clique_complex(const Complex& graph, Index max_dim,
                                     const ProgressCallback& progress = {});

/// The Vietoris-Rips complex: the cliques of the pairs at most `scale` apart. Vertices are rows.
[[nodiscard]] Complex rips_complex(const MetricSpace& space, double scale, Index max_dim,
                                   const ProgressCallback& progress = {});

}  // namespace cofacet
