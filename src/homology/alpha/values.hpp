#pragma once

#include <cofacet/homology/filtration.hpp>

#include "complex/delaunay/sites.hpp"

namespace cofacet::detail {

/// For each simplex of `triangulate(sites)`, the radius of its smallest sphere with no site inside.
/// Values are correctly rounded, so equal radii get equal values and none is below a face's.
[[nodiscard]] Filtration alpha_values(const Sites& sites, std::span<const Complex::Degree> degrees,
                                      Monitor& monitor);

}  // namespace cofacet::detail
