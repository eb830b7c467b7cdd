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

  [[nodiscard]] int max_dim() const { return static_cast<int>(degrees_.size()); }

  /// Whether a class of the highest degree is alive. If none is, cells above it change nothing.
  [[nodiscard]] bool top_alive() const {
    return pairing_.classes.back().ended() < pairing_.classes.back().size();
  }

  /// Takes the edge if it joins two components, and returns whether it does.
  bool merge(Edge edge);

  /// Takes one group. The groups of a list must come in turn, from the first.
  void attach(const CriticalCells& cells, std::size_t position);

  /// Takes all groups. Each degree needs only the starts that the one below finds, so it runs on a
  /// thread of its own, behind that one.
  void attach_all(std::span<const CriticalCells> lists);

 private:
  struct alignas(64) Degree {
    Degree(const EdgeFiltration& filtration, const ClassHistory& history, PrimeField field,
           Monitor& monitor)
        : labels(filtration, history, field, monitor) {}

    LabelTable labels;
    std::vector<Vertex> cell;
    Buffer<Term> rest;
  };
  /// For each cell of a list, whether it starts a class; known once the degree below has seen it.
  using Starts = Buffer<std::uint8_t>;

  void attach_degree(int degree, const CriticalCells& cells, std::size_t position, Starts& starts);
  void prefetch(int degree, const CriticalCells& cells, const CriticalCells::Group& group) const;
  bool end_class(int degree, Edge edge);

  const EdgeFiltration& filtration_;
  Pairing& pairing_;
  Monitor& monitor_;
  UnionFind components_;
  std::deque<Degree> degrees_;  // From degree 1.
  Starts starts_;
};

}  // namespace cofacet::detail
