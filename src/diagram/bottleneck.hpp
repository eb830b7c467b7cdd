#pragma once

#include "diagram/bar_tree.hpp"

namespace cofacet::detail {

/// A diagram made ready for any number of bottleneck distances.
struct BottleneckDiagram {
  BottleneckDiagram(SplitDiagram diagram, Monitor& monitor);

  SplitDiagram split;
  BarTree tree;  ///< Of `split.finite`, in the same order.
};

/// Fills `partners` unless it is null.
[[nodiscard]] double bottleneck_between(const BottleneckDiagram& a, const BottleneckDiagram& b,
                                        Monitor& monitor, Partners* partners = nullptr);

}  // namespace cofacet::detail
