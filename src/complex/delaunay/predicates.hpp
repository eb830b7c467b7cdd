#pragma once

// Exact answers about sites. Each is tried in floating point with a bound on the error, and only
// then in integers.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "sites.hpp"

namespace cofacet::detail {

/// Stands for a column that holds squared lengths.
inline constexpr Index kLifted = -1;

/// The sign of the determinant with a row for each of the m `corners`, less `origin`: first its
/// columns 0 to m - 2, then `last_column`.
[[nodiscard]] int determinant_sign(const Sites& sites, std::span<const Vertex> corners,
                                   Vertex origin, Index last_column);

/// The smallest sphere through the corners of a simplex.
struct Circumsphere {
  double radius;  ///< Correctly rounded.
  /// Bit i says that the centre lies strictly beyond the facet that lacks corner i.
  std::uint16_t beyond;
};

/// Computed in integers. The corners must be affinely independent.
[[nodiscard]] Circumsphere exact_circumsphere(const Sites& sites, std::span<const Vertex> corners);

/// Bounds the rounding error of an n by n determinant by Laplace expansion, over the product of the
/// largest entries of its columns. Entries are differences, or sums of `width` of their squares.
[[nodiscard]] constexpr double determinant_error(int n, Index width) {
  double terms = 1;
  for (int i = 2; i <= n; ++i) terms *= i;
  const Index roundings = n * (n - 1) / 2 + 2 * n + width + 4;
  return terms * static_cast<double>(roundings) * 0x1p-53;
}

/// Covers what underflow can take from a determinant of scaled coordinates.
inline constexpr double kUnderflowError = 1e-290;

/// The minor on the rows in the mask `Rows` and as many of the first columns. It is unrolled, and
/// the compiler computes each smaller minor once.
template <unsigned Rows, unsigned Pending = Rows, class Matrix>
[[gnu::always_inline]] inline double unrolled_minor(const Matrix& matrix) {
  constexpr int kRow = std::bit_width(Pending) - 1;
  constexpr unsigned kBit = 1U << kRow;
  double term = matrix[kRow][std::popcount(Rows) - 1];
  if constexpr (Rows != kBit) term *= unrolled_minor<Rows ^ kBit>(matrix);
  if constexpr (Pending != kBit) term -= unrolled_minor<Rows, Pending ^ kBit>(matrix);
  return term;
}

struct Estimate {
  double value;
  bool sign_is_right;
};

/// The determinant of `determinant_sign` for sites with `Dim` columns: on `Dim` corners, or lifted
/// on `Dim` + 1. The vertex at infinity leaves the sign in doubt.
template <int Dim, int Corners>
[[gnu::always_inline]] inline Estimate estimate_determinant(const double* scaled,
                                                            const Vertex* corners, Vertex origin) {
  std::array<std::array<double, Dim + 1>, Corners> matrix;
  const double* from = scaled + Index{origin} * Dim;
  double longest = 0;
#pragma GCC unroll 8
  for (int i = 0; i < Corners; ++i) {
    const double* to = scaled + Index{corners[i]} * Dim;
    for (int axis = 0; axis < Dim; ++axis) matrix[i][axis] = to[axis] - from[axis];
    matrix[i][Dim] = matrix[i][0] * matrix[i][0];
    for (int axis = 1; axis < Dim; ++axis) matrix[i][Dim] += matrix[i][axis] * matrix[i][axis];
    longest = std::max(matrix[i][Dim], longest);
  }
  constexpr double kError = determinant_error(Corners, Dim);
  double squared_error = kError * kError;
  for (int i = 0; i < (Corners > Dim ? Dim + 2 : Dim); ++i) squared_error *= longest;
  const double value = unrolled_minor<(1U << Corners) - 1>(matrix);
  return {value, value * value > squared_error + kUnderflowError};
}

}  // namespace cofacet::detail
