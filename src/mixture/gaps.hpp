#pragma once

#include <span>
#include <vector>

#include "moments.hpp"

namespace cofacet::detail {

/// The missing values of a block. Rows that lack the same columns share one factorisation.
class RowGaps {
 public:
  void clear() { gaps_.clear(); }
  [[nodiscard]] bool empty() const { return gaps_.empty(); }

  /// Notes where the first `count` rows hold NaN.
  void find(kernels::PaddedRows rows, Index count);

  /// Sets the gaps of each row of nonzero weight to their means given the rest of the row, under
  /// component j. Unless null, `corrections` gets what turns the completed rows' log densities into
  /// those of their observed parts, and the `sums` get the weighted covariances of the gaps.
  void complete(const MixtureDensity& density, Index j, kernels::PaddedRows rows,
                const double* weights, double* corrections, double* sums);

  /// Calls `visit(place in the block, column)` for each gap.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Gap& gap : gaps_) {
      for (const std::int32_t col : columns_of(gap)) visit(gap.place, col);
    }
  }

 private:
  struct Gap {
    std::int32_t place;
    std::int32_t first;  // In `columns_`.
    std::int32_t count;
    bool is_new;  // Whether it lacks other columns than the one before it.
  };

  [[nodiscard]] std::span<const std::int32_t> columns_of(const Gap& gap) const {
    return std::span(columns_).subspan(gap.first, gap.count);
  }
  /// Sets `spread_`, and returns half the log determinant of 2 pi times it if that is wanted.
  double condition(const MixtureDensity& density, Index j, std::span<const std::int32_t> columns,
                   bool wants_determinant);
  void fill(const MixtureDensity& density, Index j, std::span<const std::int32_t> columns,
            double* row);

  std::vector<Gap> gaps_;
  std::vector<std::int32_t> columns_;
  const double* precision_ = nullptr;
  std::vector<double> spread_;  // The covariance of the missing columns, or its diagonal.
  std::vector<double> pulls_;
  Whitening whitening_;
  Monitor unwatched_;
};

}  // namespace cofacet::detail
