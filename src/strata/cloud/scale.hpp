#pragma once

#include <cofacet/strata/stratifier_local.hpp>

namespace cofacet::detail {

struct Scale {
  double radius = 0;
  Index neighbors = 0;
  double score = 0;
};

/// Climbs a ladder of radii, and takes the first at which about the most probe points keep their
/// regular signature from the rung below. The radius is 0 if there are not two rungs.
[[nodiscard]] Scale choose_scale(const LocalTest& test, Monitor& monitor);

/// The score of a given shell. The test with an inner radius is judged at that one size.
[[nodiscard]] double score_of(const LocalTest& test, const Shell& shell, Monitor& monitor);

}  // namespace cofacet::detail
