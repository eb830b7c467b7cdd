#pragma once

#include "diagram/entropic.hpp"

namespace cofacet::detail {

/// A diagram made ready for Sinkhorn divergences at one epsilon.
struct SinkhornDiagram {
  SinkhornDiagram(SplitDiagram diagram, double epsilon, const SinkhornOptions& options,
                  Monitor& monitor);

  SplitDiagram split;
  EntropicCost with_itself;
};

void check_options(const SinkhornOptions& options);

/// The epsilon for these diagrams. @throws std::invalid_argument if it is out of range for them.
[[nodiscard]] double choose_epsilon(std::span<const SplitDiagram> diagrams,
                                    const SinkhornOptions& options);

/// The divergence, with gradients by the finite bars.
[[nodiscard]] EntropicCost sinkhorn_between(const SinkhornDiagram& a, const SinkhornDiagram& b,
                                            double epsilon, const SinkhornOptions& options,
                                            Monitor& monitor);

}  // namespace cofacet::detail
