#pragma once

#include <nanobind/stl/string.h>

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

/// Returns `work()`. Its errors about cells call each vertex `name(label)`.
template <class Work>
auto naming_vertices(const nb::callable& name, const Work& work) {
  try {
    return work();
  } catch (const FiltrationError& error) {
    throw std::invalid_argument(
        error.describe([&](Index label) { return nb::cast<std::string>(name(label)); }));
  }
}

}  // namespace cofacet::bindings
