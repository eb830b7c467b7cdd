#pragma once

#include <cofacet/kernels/kernels.hpp>

// The sums of multidimensional scaling. Plain data only, as in kernels.hpp.
namespace cofacet::kernels {

/// Rows of pairs are padded to a multiple of this many.
inline constexpr Index kPairLanes = 16;

/// An absolute error below this is rounded off to a parabola, so that its weight stays finite.
inline constexpr double kSmallError = 1e-3;

/// A pair of points a and b, at distance d, with target t and weight w, pulls a by c (a - b).
enum class PairTerm : std::uint8_t {
  squared,    ///< c = w (d - t) / d.
  absolute,   ///< The same, after w is divided by max(|d - t|, kSmallError).
  laplacian,  ///< c = w.
  squares     ///< c = t^2.
};

/// Only the terms `squared` and `absolute` add to these. The weights are those given.
struct PairSums {
  double loss;     ///< Of w (d - t)^2, or of w |d - t|.
  double squares;  ///< Of w d^2.
};

/// The pairs of one point with `count` others. Pulls have a channel for each coordinate, and then
/// one for the sum of the weights (or of t^2), which the term `squared` leaves at zero.
template <class Real>
struct PairRow {
  Index count;
  Index dimension;
  const Real* targets;  ///< Negative for a pair that is left out.
  const Real* weights;  ///< Null for ones. Zero for a pair that is left out.
  Real* new_weights;    ///< Out, for the term `absolute`, unless null.
  const double* own;    ///< The point.
  const Real* others;   ///< Their first coordinates, then their second at `stride`, and so on.
  Real* their_pulls;    ///< Laid out likewise, and added to, unless null.
  Index stride;
  double* own_pull;  ///< Out.
  Real* scratch;     ///< 3 * dimension * kPairLanes numbers, aligned as a Buffer is.
};

struct StressTable {
  PairSums (*float_row)(PairTerm term, const PairRow<float>& row);
  PairSums (*double_row)(PairTerm term, const PairRow<double>& row);
};

}  // namespace cofacet::kernels
