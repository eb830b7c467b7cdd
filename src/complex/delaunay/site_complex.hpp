#pragma once

#include <cofacet/complex/complex.hpp>
#include <cofacet/core/errors.hpp>

#include "sites.hpp"

namespace cofacet::detail {

/// The Delaunay complex by degree, numbered as `sites.rows` is. A repeat hangs by an edge.
/// @throws OutOfMemory as soon as it is clear that the complex, with values, will not fit.
[[nodiscard]] std::vector<Complex::Degree> triangulate(const Sites& sites, Monitor& monitor);

/// The closure of the simplices of each degree, with the vertices named by their rows.
[[nodiscard]] Complex closure_on_rows(const Sites& sites, std::vector<Buffer<Vertex>> simplices,
                                      Monitor& monitor);

/// Returns `work()`, and adds a remedy if it runs out of memory.
template <class Work>
auto suggesting_rips(const Work& work) {
  try {
    return work();
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(concat(error.what(), " Use fewer points or dimensions, or cf.rips with a ",
                             "threshold or landmarks."));
  }
}

}  // namespace cofacet::detail
