#pragma once

#include <cofacet/complex/mesh_files.hpp>

namespace cofacet::detail {

/// Drops each corner that equals the one before it in its cycle, and closes the gaps.
void collapse_repeats(Elements& polygons);

/// The complex of a mesh that has solids. `options` has its points.
[[nodiscard]] Complex solid_complex(Elements polygons, const Elements& solids,
                                    const ComplexOptions& options);

}  // namespace cofacet::detail
