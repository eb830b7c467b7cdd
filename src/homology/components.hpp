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
  [[nodiscard]] Diagram diagram() const;
  [[nodiscard]] Chain cycle(Index bar, PrimeField field) const;
  [[nodiscard]] Chain cocycle(Index bar) const;

 private:
  struct Component {
    Vertex name;
    Vertex absorbed_by;  // kNoVertex if it never ends.
    Index edges_before;  // The position in the forest of the edge that ends it.
    Index size;
  };

  Index rows_;
  std::vector<WeightedEdge> forest_;
  std::vector<Component> bars_;
};

}  // namespace cofacet::detail
