#pragma once

#include <cofacet/analysis/analyze_complex.hpp>

namespace cofacet::detail {

/// The connected components, by falling size.
[[nodiscard]] Pieces pieces_of(const Complex& complex);

[[nodiscard]] Gluing find_gluing(const Complex& complex, Monitor& monitor);

/// Empty unless the complex is a surface. It has `pieces` components.
[[nodiscard]] std::optional<Surface> find_surface(const Complex& complex, const Gluing& gluing,
                                                  Index pieces, Monitor& monitor);

/// For each k-cell, the number of cells that it bounds.
[[nodiscard]] std::vector<Cell> count_cofacets(const Complex& complex, int k);

}  // namespace cofacet::detail
