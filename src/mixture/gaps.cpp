#include "gaps.hpp"

#include <algorithm>
#include <cmath>

#include <cofacet/core/errors.hpp>

namespace cofacet::detail {

void RowGaps::find(kernels::PaddedRows rows, Index count) {
  gaps_.clear();
  columns_.clear();
  for (std::int32_t place = 0; place < count; ++place) {
    const auto first = static_cast<std::int32_t>(columns_.size());
    for (std::int32_t col = 0; col < rows.cols; ++col) {
      double& value = rows.values[place * rows.stride + col];
      if (!std::isnan(value)) continue;
      columns_.push_back(col);
      value = 0;
    }
    const auto missing = static_cast<std::int32_t>(columns_.size()) - first;
    if (missing > 0) gaps_.push_back({place, first, missing, true});
  }
  std::ranges::stable_sort(gaps_, [&](const Gap& a, const Gap& b) {
    return a.count != b.count ? a.count < b.count
                              : std::ranges::lexicographical_compare(columns_of(a), columns_of(b));
  });
  for (std::size_t i = 1; i < gaps_.size(); ++i) {
    gaps_[i].is_new = !std::ranges::equal(columns_of(gaps_[i]), columns_of(gaps_[i - 1]));
  }
}

double RowGaps::condition(const MixtureDensity& density, Index j,
                          std::span<const std::int32_t> columns, bool wants_determinant) {
  const Index m = std::ssize(columns);
  const Index d = density.cols();
  double half_log = kLogTwoPi * m / 2;
  if (const bool is_diagonal = density.mixture().is_diagonal(); is_diagonal || m == 1) {
    spread_.resize(m);
    for (Index a = 0; a < m; ++a) {
      spread_[a] = 1 / precision_[columns[a] * (is_diagonal ? 1 : d + 1)];
      if (wants_determinant) half_log += std::log(spread_[a]) / 2;
    }
    return half_log;
  }
  spread_.resize(m * m);
  for (Index a = 0; a < m; ++a) {
    for (Index b = 0; b <= a; ++b) spread_[a * m + b] = precision_[columns[a] * d + columns[b]];
  }
  if (!whitening_.factor(spread_.data(), m, unwatched_) &&
      !whitening_.factor(spread_.data(), m, unwatched_, 1 + 1e-10)) {
    reject("mixture: component ", j,
           " is too flat to estimate missing values. Increase reg_covar.");
  }
  whitening_.write_inverse(spread_.data());
  return wants_determinant ? half_log + whitening_.log_determinant() : 0;
}

void RowGaps::fill(const MixtureDensity& density, Index j, std::span<const std::int32_t> columns,
                   double* row) {
  const double* mean = density.mixture().means.row(j).data();
  for (const std::int32_t col : columns) row[col] = mean[col];
  if (density.mixture().is_diagonal()) return;
  const Index m = std::ssize(columns);
  const Index d = density.cols();
  pulls_.resize(m);
  for (Index a = 0; a < m; ++a) {
    const double* factors = precision_ + columns[a] * d;
    double sums[4] = {};  // Apart, so that they do not wait for each other.
    Index col = 0;
    for (; col + 4 <= d; col += 4) {
      for (Index i = 0; i < 4; ++i) sums[i] += factors[col + i] * (row[col + i] - mean[col + i]);
    }
    for (; col < d; ++col) sums[0] += factors[col] * (row[col] - mean[col]);
    pulls_[a] = (sums[0] + sums[2]) + (sums[1] + sums[3]);
  }
  for (Index a = 0; a < m; ++a) {
    double shift = 0;
    for (Index b = 0; b < m; ++b) shift += spread_[a * m + b] * pulls_[b];
    row[columns[a]] -= shift;
  }
}

void RowGaps::complete(const MixtureDensity& density, Index j, kernels::PaddedRows rows,
                       const double* weights, double* corrections, double* sums) {
  const MomentLayout layout(density.mixture());
  precision_ = density.precision(j);
  bool is_stale = true;
  double correction = 0;
  for (const Gap& gap : gaps_) {
    is_stale |= gap.is_new;
    const double weight = weights[gap.place];
    if (weight == 0) continue;
    const auto columns = columns_of(gap);
    if (is_stale) correction = condition(density, j, columns, corrections != nullptr);
    is_stale = false;
    fill(density, j, columns, rows.values + gap.place * rows.stride);
    if (corrections != nullptr) corrections[gap.place] = correction;
    if (sums == nullptr) continue;
    for (Index a = 0; a < gap.count; ++a) {
      double* seconds = sums + layout.second(j, columns[a], 0);
      if (layout.is_diagonal()) {
        seconds[columns[a]] += weight * spread_[a];
        continue;
      }
      for (Index b = 0; b <= a; ++b) seconds[columns[b]] += weight * spread_[a * gap.count + b];
    }
  }
}

}  // namespace cofacet::detail
