#pragma once

#include <array>
#include <vector>

#include <cofacet/core/random.hpp>
#include <cofacet/kernels/dense_blocks.hpp>
#include <cofacet/linalg/matrix.hpp>
#include <cofacet/linalg/sparse.hpp>

namespace cofacet::detail {

using kernels::kStrip;

/// kStrip vectors side by side, as the columns of a row-major matrix.
using Strip = Buffer<double>;
/// A square of coefficients, by rows.
using Tile = std::array<double, kStrip * kStrip>;

/// The columns from `first` on, padded with zeros.
[[nodiscard]] Strip strip_of(const Matrix& matrix, Index first);
/// The reverse.
void copy_strip(const Strip& strip, Matrix& matrix, Index first);

/// Strips whose columns are orthonormal for a mass matrix, or zero.
class StripBasis {
 public:
  StripBasis(const SparseMatrix& mass, Monitor& monitor) : mass_(mass), monitor_(monitor) {}

  [[nodiscard]] Index size() const { return std::ssize(strips_); }
  [[nodiscard]] const Strip& operator[](Index i) const { return strips_[i]; }

  /// Room for a strip, from those given up earlier if there are any.
  [[nodiscard]] Strip blank();
  [[nodiscard]] Strip random();

  /// Appends the first `width` columns, made orthonormal to each other and to the basis; random
  /// vectors replace those that vanish. They should be nearly orthogonal already to the strips
  /// before `near`. Returns the coefficients of the given columns on each strip, the new one too.
  std::vector<Tile> append(Strip strip, Index near = 0, Index width = kStrip);

  /// Replaces the strips from `first` on that `weights` has rows for by the combinations in its
  /// columns, which are no more.
  void recombine(Index first, const Matrix& weights);

  /// Gives up all scratch space.
  void shrink();

 private:
  std::vector<Tile> overlaps(Index first, const Strip& strip);
  void randomize(Strip& strip, Index column);

  const SparseMatrix& mass_;
  Monitor& monitor_;
  std::vector<Strip> strips_;
  std::vector<Strip> spare_;
  Random random_{1};
};

}  // namespace cofacet::detail
