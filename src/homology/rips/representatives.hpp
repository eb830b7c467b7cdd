#pragma once

#include "homology/rips/reduction.hpp"

namespace cofacet::detail {

/// A chain on the filtration's own vertices. No simplex is listed twice.
struct VertexChain {
  Buffer<Vertex> simplices;
  Buffer<Coefficient> coefficients;

  void add(Simplex simplex, Coefficient coefficient) {
    simplices.insert(simplices.end(), simplex.begin(), simplex.end());
    coefficients.push_back(coefficient);
  }
};

/// A class of degree 1 or more, and all that is needed to represent it.
struct ClassView {
  const EdgeFiltration& filtration;
  const Pairing& pairing;
  PrimeField field;
  int degree;
  ClassId id;

  [[nodiscard]] const ClassHistory& history() const { return pairing.classes[degree]; }
  [[nodiscard]] ClassId turn() const { return history().turn(id); }
};

/// A cycle whose label, just before the class ends, is the class less its row. So it holds the
/// class's own cell and none younger, and becomes a boundary exactly when the class ends.
[[nodiscard]] VertexChain find_cycle(const ClassView& view, Monitor& monitor);

/// The class's coefficient in the labels of the simplices that are shorter than its death.
[[nodiscard]] VertexChain find_cocycle(const ClassView& view, Monitor& monitor);

}  // namespace cofacet::detail
