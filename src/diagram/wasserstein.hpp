#pragma once

#include "diagram/transport.hpp"

namespace cofacet::detail {

/// A diagram made ready for any number of Wasserstein distances.
struct WassersteinDiagram {
  WassersteinDiagram(SplitDiagram diagram, Monitor& monitor);

  SplitDiagram split;  ///< Its finite bars are the copies of `piles`.
  Piles piles;
  double magnitude = 0;         ///< Of the largest finite birth or death.
  std::optional<double> birth;  ///< If the finite bars share one. They are then in order of death.
};

void check_options(const WassersteinOptions& options);

/// For a finite order. Fills `partners` unless it is null.
[[nodiscard]] double wasserstein_between(const WassersteinDiagram& a, const WassersteinDiagram& b,
                                         const WassersteinOptions& options, Monitor& monitor,
                                         Partners* partners = nullptr);

}  // namespace cofacet::detail
