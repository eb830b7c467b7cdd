#pragma once

#include <cofacet/kernels/kernels.hpp>

// The dense steps of sparse factorisations and eigensolvers. Plain data only, as in kernels.hpp.
namespace cofacet::kernels {

/// A strip is a row-major matrix with this many columns: vectors that are worked on together.
inline constexpr Index kStrip = 8;

/// The lower triangle of a symmetric matrix, by columns. `stride` is a multiple of kStrip, and the
/// kernels read and write every row up to the next such multiple, and 15 rows above the diagonal.
struct Front {
  double* values;
  Index size;
  Index stride;
};

/// Neighbouring columns of a Cholesky factor that share their rows. `values` holds, row after row,
/// the triangle on the diagonal, whose own diagonal is inverted, and then the rows `below` it.
struct Supernode {
  const double* values;
  const std::int32_t* below;
  std::int32_t first;
  std::int32_t width;
  std::int32_t height;  ///< The number of rows below.
};

struct DenseBlockTable {
  /// Factors the columns [begin, end), which have had the updates of all earlier ones, and inverts
  /// their diagonal. A pivot that is not above 1e-15 * scales[column] becomes scales[column].
  void (*factor_columns)(Front front, Index begin, Index end, const double* scales);

  /// Updates the columns [begin, end) by the factored columns [from, to).
  void (*update_columns)(Front front, Index begin, Index end, Index from, Index to);

  /// Solves with the listed supernodes, or backwards with their transposes. `lanes` is 1 or kStrip.
  void (*substitute)(const Supernode* nodes, const std::int32_t* list, Index count, bool backwards,
                     Index lanes, double* x);

  /// out += a' b, for two strips; out has kStrip rows.
  void (*strip_add_overlap)(const double* a, const double* b, Index rows, double* out);

  /// out += strip * factors, where `factors` has kStrip rows.
  void (*strip_add_product)(const double* strip, const double* factors, Index rows, double* out);

  /// out = some compressed sparse rows times a strip.
  void (*strip_sparse_product)(const std::int32_t* starts, const std::int32_t* columns,
                               const double* values, Index rows, const double* strip, double* out);
};

}  // namespace cofacet::kernels
