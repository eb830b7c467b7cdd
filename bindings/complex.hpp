#pragma once

#include <optional>

#include <cofacet/complex/complex.hpp>

#include "convert.hpp"

namespace cofacet::bindings {

/// Python's cells: all their labels in a row, and their common width or where each starts.
inline VertexLists lists_of(const VectorArray<Index>& labels, nb::handle layout) {
  if (nb::isinstance<nb::int_>(layout)) return {span_of(labels), nb::cast<Index>(layout)};
  return {span_of(labels), span_of(nb::cast<VectorArray<Index>>(layout, false))};
}

}  // namespace cofacet::bindings
