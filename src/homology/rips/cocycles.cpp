#include <limits>

#include "homology/rips/representatives.hpp"

namespace cofacet::detail {

// Two facets of one simplex share a ridge, so the part of a cocycle that is connected through
// ridges to the class's own cell is a cocycle too. Searching outwards visits little else.
VertexChain find_cocycle(const ClassView& view, Monitor& monitor) {
  const EdgeFiltration& filtration = view.filtration;
  LabelTable labels(filtration, view.history(), view.field, monitor, view.turn(), view.id);
  const bool ends = view.turn() != kNoClass;
  const Edge end = ends ? view.history().ending(view.turn()).edge : kEndOfEdges;
  const double death =
      ends ? filtration.length(end.u, end.v) : std::numeric_limits<double>::infinity();
  // Edges whose lengths round to the same number lie at most one key apart.
  const auto shorter_than_death = [&](Simplex simplex) {
    const Edge last = filtration.last_edge(simplex);
    return Index{last.key} + 1 < end.key || filtration.length(last.u, last.v) < death;
  };

  SimplexKeys keys(filtration.size());
  WordMap<bool> seen;
  Buffer<Vertex> waiting;
  std::vector<Vertex> face(view.degree);
  const auto note_ridges = [&](Simplex simplex) {
    for (Index i = 0; i <= view.degree; ++i) {
      facet(simplex, i, face.data());
      if (seen.emplace(keys(face), true).second) {
        waiting.insert(waiting.end(), face.begin(), face.end());
      }
    }
  };

  VertexChain cocycle;
  std::vector<Vertex> ridge(view.degree);
  std::vector<Vertex> simplex(view.degree + 1);
  for (note_ridges(view.history().birth_cell(view.id)); !waiting.empty();) {
    monitor.poll();
    ridge.assign(waiting.end() - view.degree, waiting.end());
    waiting.resize(waiting.size() - view.degree);
    for (Vertex next = 0; (next = filtration.next_common(ridge, next, end)) != kNoVertex; ++next) {
      const Index position = extend(ridge, next, simplex.data());
      if (!shorter_than_death(simplex)) continue;
      const Terms label = labels.of(simplex);
      if (label.empty()) continue;
      note_ridges(simplex);
      // Each simplex is met from all its ridges, and listed from one.
      if (position != view.degree) continue;
      labels.store().sums().for_each(
          label[0], [&](ClassId /*id*/, Coefficient value) { cocycle.add(simplex, value); });
    }
  }
  return cocycle;
}

}  // namespace cofacet::detail
