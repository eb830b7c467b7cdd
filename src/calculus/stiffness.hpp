#pragma once

#include <span>

#include <cofacet/calculus/geometry.hpp>
#include <cofacet/calculus/laplacians.hpp>

namespace cofacet::detail {

/// D - A, for edges in lexicographic order.
[[nodiscard]] SparseMatrix graph_laplacian(const Complex& complex, std::span<const double> weights,
                                           Monitor& monitor);

/// A part of S_k from the masses, of which M_{k-1} must be diagonal unless the part is up.
[[nodiscard]] SparseMatrix stiffness_from_masses(const Geometry& geometry, int k,
                                                 LaplacianPart part, Monitor& monitor);

/// The reciprocals of the diagonal entries of M_k, which must be positive.
[[nodiscard]] Buffer<double> reciprocal_masses(const Geometry& geometry, int k, Monitor& monitor);

}  // namespace cofacet::detail
