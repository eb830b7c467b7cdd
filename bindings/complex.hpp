#pragma once

#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>

#include <cofacet/complex/complex.hpp>
#include <cofacet/homology/homology.hpp>

#include "convert.hpp"

namespace cofacet::bindings {

/// Python's cells: all their labels in a row, and their common width or where each starts.
using CellArrays = std::pair<VectorArray<Index>, std::variant<Index, VectorArray<Index>>>;

[[nodiscard]] VertexLists lists_of(const CellArrays& cells);

/// A list of (rank, orders of torsion).
[[nodiscard]] nb::list to_python(std::span<const HomologyGroup> groups);

}  // namespace cofacet::bindings
