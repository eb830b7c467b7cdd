#pragma once

#include <deque>
#include <vector>

#include <cofacet/core/union_find.hpp>

#include "homology/rips/critical_cells.hpp"
#include "homology/rips/label_table.hpp"

namespace cofacet::detail {

/// What the reduction finds.
struct Pairing {
  std::vector<Edge> merges;           ///< The edges that join components, in order.
  std::vector<ClassHistory> classes;  ///< By degree; that of degree 0 stays empty.
};

/// Pairs up critical cells, which must come in the order of their edges.
class Reduction {
 public:
  /// Writes to `pairing`. `max_dim` is at least 1.
  Reduction(const EdgeFiltration& filtration, int max_dim, PrimeField field, Pairing& pairing,
            Monitor& monitor);

  [[nodiscard]] int max_dim() const { return static_cast<int>(labels_.size()); }

  /// Whether a class of the highest degree is alive. If none is, cells above it change nothing.
  [[nodiscard]] bool top_alive() const {
    return pairing_.classes.back().ended() < pairing_.classes.back().size();
  }

  /// Takes the edge if it joins two components, and returns whether it does.
  bool merge(Edge edge);

  /// Takes one group, and starts loading what a later one will need.
  void attach(const CriticalCells& cells, std::size_t position);

 private:
  void prefetch(const CriticalCells& cells, const CriticalCells::Group& group) const;
  bool end_class(Edge edge);

  const EdgeFiltration& filtration_;
  Pairing& pairing_;
  UnionFind components_;
  std::deque<LabelTable> labels_;  // From degree 1.
  std::vector<Vertex> cell_;
  Buffer<Term> rest_;
};

}  // namespace cofacet::detail
