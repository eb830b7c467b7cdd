#pragma once

#include <cofacet/forest/interleaving.hpp>

#include "forest/interleaving/split_tree.hpp"

namespace cofacet::detail {

/// Bounds the distances between pairs of trees, with one budget for all of them.
class TreeDistance {
 public:
  TreeDistance(int max_dim, double effort, Monitor& monitor);

  /// It stops once the upper bound is at most `enough`.
  [[nodiscard]] Interleaving bounds(const SplitTree& f, const SplitTree& g, double enough);

 private:
  /// Narrows bounds on the distance between the split models.
  [[nodiscard]] Interleaving searched(const SplitTree& f, const SplitTree& g, Interleaving bounds,
                                      double enough);

  int max_dim_;
  double effort_;
  double steps_left_;
  Monitor& monitor_;
};

}  // namespace cofacet::detail
