#include "homology/rips/reduction.hpp"

#include <algorithm>

namespace cofacet::detail {

Reduction::Reduction(const EdgeFiltration& filtration, int max_dim, PrimeField field,
                     Pairing& pairing, Monitor& monitor)
    : filtration_(filtration), pairing_(pairing), components_(filtration.size()) {
  for (int degree = 0; degree <= max_dim; ++degree) pairing.classes.emplace_back(degree);
  for (int degree = 1; degree <= max_dim; ++degree) {
    labels_.emplace_back(filtration, pairing.classes[degree], field, monitor);
  }
}

bool Reduction::merge(Edge edge) {
  if (!components_.join(edge.u, edge.v)) return false;
  pairing_.merges.push_back(edge);
  return true;
}

void Reduction::prefetch(const CriticalCells& cells, const CriticalCells::Group& group) const {
  const Edge edge = group.edge;
  if (cells.first_picks(group).empty()) {
    components_.prefetch(edge.u);
    components_.prefetch(edge.v);
    return;
  }
  filtration_.prefetch(edge.u, edge.v);
  for (const Vertex pick : cells.first_picks(group)) {
    for (const Vertex end : {edge.u, edge.v}) {
      filtration_.prefetch(std::min(pick, end), std::max(pick, end));
    }
  }
}

void Reduction::attach(const CriticalCells& cells, std::size_t position) {
  constexpr std::size_t kAhead = 3;
  if (position + kAhead < cells.groups().size()) prefetch(cells, cells.groups()[position + kAhead]);
  const CriticalCells::Group& group = cells.groups()[position];
  const Edge edge = group.edge;
  cells.for_each(group, [&](std::span<const Vertex> picks) {
    const int dimension = static_cast<int>(picks.size()) + 1;
    if (dimension > max_dim() && !top_alive()) return;
    cell_ = {edge.u, edge.v};
    for (const Vertex pick : picks) cell_.insert(std::ranges::upper_bound(cell_, pick), pick);
    const bool ends = dimension == 1 ? merge(edge) : end_class(edge);
    if (ends || dimension > max_dim()) return;
    pairing_.classes[dimension].start(cell_, edge);
    labels_[dimension - 1].note_start();
  });
}

/// Ends the youngest class on the boundary of `cell_`, and returns whether there is one.
bool Reduction::end_class(Edge edge) {
  const std::size_t degree = cell_.size() - 2;
  LabelTable& labels = labels_[degree - 1];
  const Terms boundary = labels.of_boundary(cell_);
  if (boundary.empty()) return false;
  ClassSums& sums = labels.store().sums();
  ClassId youngest = 0;
  Coefficient pivot = 0;
  sums.for_each(boundary.back(), [&](ClassId id, Coefficient times) {
    youngest = id;
    pivot = times;
  });
  rest_.assign(boundary.begin(), boundary.end());
  rest_.back() &= ~std::uint64_t{sums.mask(youngest)};
  if (low_half(rest_.back()) == 0) rest_.pop_back();
  sums.add(rest_, sums.field().divide(sums.field().negate(1), pivot));
  pairing_.classes[degree].end(youngest, cell_, edge, pivot, sums.take());
  labels.store().catch_up();
  return true;
}

}  // namespace cofacet::detail
