#pragma once

#include <cofacet/strata/stratifier.hpp>

namespace cofacet::detail {

/// The strata of the points that were tested.
struct Pieces {
  Signatures signatures;
  std::vector<int> local_dims;
  Index neighbors = 0;
  std::vector<Index> labels;
  /// The points of each stratum that passed its test, in rising order. The rest joined later.
  std::vector<std::vector<Index>> cores;
  std::vector<CloudStratum> strata;  ///< In no order, and without sizes or Betti numbers.
  std::vector<std::pair<Index, Index>> order;
};

/// Tests every point, and joins the near ones of each kind. `neighbors` is the typical number of
/// points within the radius, or 0 to count them. `runner` may be empty.
[[nodiscard]] Pieces find_pieces(const LocalTest& test, const Shell& shell, Index neighbors,
                                 const LocalTestRunner& runner, Monitor& monitor);

/// Fills in the Betti numbers: the Rips bars of each thinned core that span `radius` to 1.5 times
/// it.
void estimate_betti(const NeighborSearch& search, double radius, Pieces& pieces, Monitor& monitor);

}  // namespace cofacet::detail
