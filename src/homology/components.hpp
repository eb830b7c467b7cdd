#pragma once

#include <vector>

#include <cofacet/homology/persistence.hpp>
#include <cofacet/metric/distance_graph.hpp>

#include "homology/prime_field.hpp"

namespace cofacet::detail {

/// Degree 0, from a minimum spanning forest. A component is named by its first row, and where two
/// meet, the one with the later name ends.
class Components {
 public:
  /// `forest` is sorted, shortest edge first.
  Components(Index rows, std::vector<WeightedEdge> forest);

  [[nodiscard]] Index bar_count() const { return std::ssize(bars_); }
  [[nodiscard]] std::vector<Bar> bars() const;
  [[nodiscard]] Diagram diagram() const;
  [[nodiscard]] Chain cycle(Index bar, PrimeField field) const;
  [[nodiscard]] Chain cocycle(Index bar) const;

 private:
  struct Component {
    Vertex name;
    Vertex absorbed_by;  // kNoVertex if it never ends.
    Index edge;          // The position in the forest of the edge that ends it.
    Index size;
  };

  Index rows_;
  std::vector<WeightedEdge> forest_;
  std::vector<Component> bars_;
  /// Each component, at any time, is a run of this list from its name on.
  std::vector<Vertex> next_;
};

}  // namespace cofacet::detail
