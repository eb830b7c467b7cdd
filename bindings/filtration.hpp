#pragma once

#include <vector>

#include <cofacet/homology/filtration.hpp>

#include "convert.hpp"

namespace cofacet::bindings {

/// From an array for each degree, or from one for the vertices.
[[nodiscard]] inline Filtration filtration_of(const Complex& complex,
                                              const std::vector<VectorArray<double>>& values,
                                              bool vertices_only) {
  if (vertices_only) return lower_star(complex, span_of(values.at(0)));
  Filtration filtration;
  for (const auto& array : values)
    filtration.emplace_back(array.data(), array.data() + array.size());
  return filtration;
}

}  // namespace cofacet::bindings
