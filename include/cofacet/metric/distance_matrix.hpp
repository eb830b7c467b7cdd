#pragma once

#include <memory>
#include <span>
#include <utility>

#include <cofacet/core/matrix_view.hpp>
#include <cofacet/core/memory.hpp>
#include <cofacet/core/progress.hpp>

namespace cofacet {

/// Checked distances between all pairs. They need not obey the triangle inequality, and infinity
/// means that a pair is never joined. It owns its numbers and never changes, so copies are free.
class DistanceMatrix {
 public:
  /// `distances` is square, or one row that holds the upper triangle in SciPy's condensed order.
  /// Rounding is forgiven: two entries of a pair that agree to about four digits give their mean,
  /// and a diagonal or negative entry under 1e-5 of a typical distance counts as zero.
  /// @throws std::invalid_argument, naming the entry, on NaN, a negative distance, asymmetry, a
  /// non-zero diagonal, or any other shape.
  static DistanceMatrix from_square(MatrixView distances, const ProgressCallback& progress = {});
  static DistanceMatrix from_condensed(MatrixView distances, const ProgressCallback& progress = {});

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] std::span<const double> condensed() const { return *values_; }

  [[nodiscard]] double distance(Index i, Index j) const {
    if (i > j) std::swap(i, j);
    return i == j ? 0 : (*values_)[row_start(i) + j];
  }

  /// Writes the `size()` distances from `row`. Consecutive rows share cache lines.
  void read_row(Index row, double* out) const;

  /// The distances among the given rows, in that order.
  [[nodiscard]] DistanceMatrix select(std::span<const Index> rows) const;

 private:
  DistanceMatrix(Index size, Buffer<double> values);
  [[nodiscard]] Index row_start(Index i) const { return row_start(size_, i); }
  /// The pair (i, j), i < j, lies at `row_start(size, i) + j`.
  static Index row_start(Index size, Index i) { return i * size - (i + 1) * (i + 2) / 2; }

  Index size_;
  std::shared_ptr<const Buffer<double>> values_;
};

/// Whether a table of at least two rows would pass as a square matrix of distances.
[[nodiscard]] bool looks_like_distances(MatrixView table);

}  // namespace cofacet
