#include "gaps.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace cofacet::detail {
namespace {
using kernels::kMixtureBlock;
constexpr Index kPolledGaps = 32;
}  // namespace

void RowGaps::find(kernels::PaddedRows rows, Index count) {
  clear();
  columns_.resize(count * rows.cols);
  places_.resize(columns_.size());
  for (std::int32_t place = 0; place < count; ++place) {
    double* const row = rows.values + place * rows.stride;
    Index end = cells_;
    for (std::int32_t col = 0; col < rows.cols; ++col) {
      columns_[end] = col;
      end += std::isnan(row[col]) ? 1 : 0;
    }
    if (end == cells_) continue;
    Gap gap{0, cells_, static_cast<std::int32_t>(end - cells_), place};
    for (; cells_ < end; ++cells_) {
      places_[cells_] = place;
      row[columns_[cells_]] = 0;
      gap.pattern = (gap.pattern + columns_[cells_] + 1) * 0x9e3779b97f4a7c15;
    }
    gap.pattern = static_cast<std::uint64_t>(gap.count) << 32 | gap.pattern >> 32;
    gaps_.push_back(gap);
  }
  std::ranges::sort(gaps_, {}, &Gap::pattern);
  // Rows that are passed over get what was there before, which must be finite.
  means_.resize(std::max<Index>(std::ssize(means_), cells_ * kGroup), 0.0);
  corrections_.resize(kMixtureBlock * kGroup, 0.0);
  scratch_.resize(rows.cols * kGroup);
}

void RowGaps::condition_independent(const MixtureDensity& density, Index first,
                                    const double* weights, double* sums) {
  const kernels::ComponentLanes group = density.lanes(first);
  const MomentLayout layout(density.mixture());
  std::ranges::fill(corrections_, 0.0);
  for (Index cell = 0; cell < cells_; ++cell) {
    const Index place = places_[cell];
    const Index col = columns_[cell];
    for (Index lane = 0; lane < kGroup; ++lane) {
      means_[cell * kGroup + lane] = group.means[col * kGroup + lane];
      corrections_[place * kGroup + lane] += group.precisions[(group.cols + col) * kGroup + lane];
    }
    for (Index lane = 0; sums != nullptr && lane < group.count; ++lane) {
      sums[layout.second(first + lane, col, col)] +=
          weights[lane * kMixtureBlock + place] / group.precisions[col * kGroup + lane];
    }
  }
}

void RowGaps::condition(const MixtureDensity& density, Index first, kernels::PaddedRows rows,
                        const double* weights, double* sums) {
  if (empty()) return;
  if (density.mixture().is_diagonal()) return condition_independent(density, first, weights, sums);
  const auto& table = mixture_kernels();
  const kernels::ComponentLanes group = density.lanes(first);
  const MomentLayout layout(density.mixture());
  const Index most = gaps_.back().count;
  factor_.resize(most * most * kGroup);
  spread_.resize(factor_.size());
  const Gap* factored = nullptr;
  for (const Gap& gap : gaps_) {
    const auto weight = [&](Index lane) { return weights[lane * kMixtureBlock + gap.place]; };
    unsigned wanted = 0;
    for (Index lane = 0; weights != nullptr && lane < group.count; ++lane) {
      wanted |= (weight(lane) != 0 ? 1U : 0U) << lane;
    }
    if (weights != nullptr && wanted == 0) continue;
    if (gap.count >= kPolledGaps) monitor_.poll();
    const kernels::GapPattern pattern{&columns_[gap.first], gap.count, factor_.data()};
    double* const correction = &corrections_[gap.place * kGroup];
    if (factored != nullptr && factored->pattern == gap.pattern &&
        std::ranges::equal(columns_of(gap), columns_of(*factored))) {
      std::copy_n(&corrections_[factored->place * kGroup], kGroup, correction);
    } else {
      table.factor_gaps(group, pattern, correction);
      if (sums != nullptr) table.spread_gaps(group, pattern, spread_.data());
      factored = &gap;
    }
    table.fill_gaps(group, pattern, rows.values + gap.place * rows.stride, scratch_.data(),
                    &means_[gap.first * kGroup]);
    for (; sums != nullptr && wanted != 0; wanted &= wanted - 1) {
      const int lane = std::countr_zero(wanted);
      add_spread(gap, layout, first + lane, weight(lane), sums);
    }
  }
}

void RowGaps::add_spread(const Gap& gap, const MomentLayout& layout, Index j, double weight,
                         double* sums) const {
  const auto columns = columns_of(gap);
  for (Index a = 0; a < gap.count; ++a) {
    double* seconds = sums + layout.second(j, columns[a], 0);
    const double* spread = &spread_[a * gap.count * kGroup + j % kGroup];
    for (Index b = 0; b <= a; ++b) seconds[columns[b]] += weight * spread[b * kGroup];
  }
}

void RowGaps::correct(Index j, double* log_densities) const {
  for (const Gap& gap : gaps_) {
    log_densities[gap.place] +=
        corrections_[gap.place * kGroup + j % kGroup] + kLogTwoPi / 2 * gap.count;
  }
}

}  // namespace cofacet::detail
