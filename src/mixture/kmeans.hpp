#pragma once

#include <span>

#include <cofacet/core/random.hpp>
#include <cofacet/mixture/chunks.hpp>

#include "factor.hpp"

namespace cofacet::detail {

/// Centres for some rows, which all have weight. NaN is replaced from `fill`. It works on a copy
/// in single precision, which is enough for a start.
class CentreSearch {
 public:
  /// No column spans more than `widest`.
  CentreSearch(const MixtureChunk& rows, std::span<const double> fill, double widest,
               std::uint64_t seed, Monitor& monitor);

  /// Different rows, drawn by weight.
  [[nodiscard]] Matrix random_rows(Index count);

  /// Greedy k-means++ (Arthur and Vassilvitskii 2007).
  [[nodiscard]] Matrix spread_rows(Index count);

  /// k-means. It starts with twice the centres and merges the cheapest pairs, since a group that
  /// the seeds miss is a mistake that neither Lloyd's iteration nor EM can mend.
  [[nodiscard]] Matrix means(Index count);

 private:
  struct Groups {
    Matrix centres;  ///< In the units of the copy.
    std::vector<double> weights;
  };

  [[nodiscard]] const float* first_value(Index row) const {
    return &panels_[(row - row % kernels::kPanel) * cols_ + row % kernels::kPanel];
  }
  [[nodiscard]] Matrix given_rows(std::span<const Index> rows) const;
  [[nodiscard]] Matrix copied_rows(std::span<const Index> rows) const;
  [[nodiscard]] std::vector<Index> seeds(Index count);
  /// Lloyd's iteration, until the centres move by under 1e-4 of the mean variance, squared.
  [[nodiscard]] Groups settle(Matrix centres, Index most_rounds);
  /// Merges by Ward's rule.
  [[nodiscard]] Matrix merge(Groups groups, Index count);
  /// Calls `visit(panels, their first row)` on ranges of kRange rows.
  template <class Visit>
  void sweep(const Matrix& centres, const Visit& visit);

  MatrixView given_;
  std::span<const double> fill_;
  Random random_;
  Monitor& monitor_;
  Index rows_;
  Index cols_;
  Matrix origin_;
  double scale_ = 1;
  double variance_ = 0;
  Buffer<float> panels_;
  Buffer<float> weights_;  // At most 1, and 0 past the last row.
};

}  // namespace cofacet::detail
