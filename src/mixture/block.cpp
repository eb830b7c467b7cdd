#include "block.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <cofacet/core/errors.hpp>

namespace cofacet::detail {
namespace {

constexpr double kImpossible = -std::numeric_limits<double>::infinity();
/// Smaller responsibilities are left out of the moments.
constexpr double kNegligible = 1e-12;
/// With fewer columns, picking out a component's candidates costs more than it saves.
constexpr Index kPickedColumns = 12;

bool holds(const std::uint64_t* sets, Index words, Index place, Index j) {
  return (sets[place * words + (j >> 6)] >> (j & 63) & 1) != 0;
}

}  // namespace

void check_no_infinity(const MixtureChunk& chunk) {
  for (Index row = 0; row < chunk.rows.rows(); ++row) {
    for (Index col = 0; col < chunk.rows.cols(); ++col) {
      if (!std::isinf(chunk.rows(row, col))) continue;
      reject("mixture: row ", row, chunk.number > 0 ? concat(" of chunk ", chunk.number) : "",
             " has an infinity in column ", col, ". Remove the row, or put NaN for missing.");
    }
  }
}

void MixtureBlock::load(const MixtureChunk& chunk, const MixtureDensity& density,
                        const Index* listed, Index begin, Index end) {
  density_ = &density;
  size_ = end - begin;
  if (cols_ != density.cols()) {
    cols_ = density.cols();
    stride_ = padded_stride(cols_);
    values_.assign(kBlockRows * stride_, 0.0);
    for (Index place = 0; place < kBlockRows; ++place) values_[place * stride_ + cols_] = 1;
    panels_.resize(kBlockRows * stride_);
    scratch_.resize(kernels::kPanel * stride_);
  }
  if (std::ssize(shares_) < density.outcomes() * kBlockRows) {
    shares_.resize(density.outcomes() * kBlockRows, 0.0);
  }
  if (listed != nullptr) {
    std::copy_n(listed + begin, size_, rows_.begin());
  } else {
    std::iota(rows_.begin(), rows_.end(), begin);
  }
  if (chunk.weights.empty()) {
    weights_.fill(1);
  } else {
    for (Index place = 0; place < size_; ++place) weights_[place] = chunk.weights[rows_[place]];
  }
  std::fill(weights_.begin() + size_, weights_.end(), 0.0);

  gaps_.clear();
  const bool is_finite = chunk.rows.visit([&]<class Real>(const Real* matrix) {
    if constexpr (std::is_same_v<Real, float>) {
      return mixture_kernels().load_floats(matrix, rows_.data(), size_, padded());
    } else {
      return mixture_kernels().load_doubles(matrix, rows_.data(), size_, padded());
    }
  });
  if (is_finite) return;
  const auto loaded = std::span(values_).first(size_ * stride_);
  if (std::ranges::count_if(loaded, [](double x) { return std::isinf(x); }) > 0) {
    check_no_infinity(chunk);
  }
  if (density.fill().empty()) return gaps_.find(padded(), size_);
  for (Index place = 0; place < size_; ++place) {
    double* row = &values_[place * stride_];
    for (Index col = 0; col < cols_; ++col) {
      row[col] = std::isnan(row[col]) ? density.fill()[col] : row[col];
    }
  }
}

kernels::RowPanels MixtureBlock::transpose(Index count) {
  mixture_kernels().transpose(padded(), places_.data(), count, panels_.data());
  return {panels_.data(), ceil_div(count, kernels::kPanel), cols_, stride_};
}

void MixtureBlock::complete(Index j) {
  gaps_.for_each_mean(
      j, [&](Index place, Index col, double mean) { values_[place * stride_ + col] = mean; });
}

void MixtureBlock::measure_some(Index j, const std::uint64_t* candidates) {
  const Index words = candidate_words(density_->outcomes());
  Index count = 0;
  for (std::int32_t place = 0; place < size_; ++place) {
    places_[count] = place;
    count += holds(candidates, words, place, j) ? 1 : 0;
  }
  double* out = shares(j);
  std::fill_n(out, kBlockRows, kImpossible);
  if (j % RowGaps::kGroup == 0) gaps_.condition(*density_, j, padded());
  if (count == 0) return;
  complete(j);
  density_->evaluate(j, transpose(count), scratch_.data(), top_.data());
  for (Index i = 0; i < count; ++i) out[places_[i]] = top_[i];
  gaps_.correct(j, out);
}

void MixtureBlock::measure_with_gaps() {
  constexpr auto kPanel = static_cast<std::size_t>(kernels::kPanel);
  const kernels::RowPanels panels = transpose(size_);
  for (Index j = 0; j < density_->gaussians(); ++j) {
    if (j % RowGaps::kGroup == 0) gaps_.condition(*density_, j, padded());
    gaps_.for_each_mean(j, [&](std::size_t place, std::size_t col, double mean) {
      panels.values[(place / kPanel * panels.stride + col) * kPanel + place % kPanel] = mean;
    });
    density_->evaluate(j, panels, scratch_.data(), shares(j));
    gaps_.correct(j, shares(j));
  }
}

void MixtureBlock::measure(const std::uint64_t* candidates) {
  const Index k = density_->gaussians();
  const bool picks = candidates != nullptr && density_->is_costly() && cols_ >= kPickedColumns;
  std::iota(places_.begin(), places_.end(), 0);
  if (picks) {
    for (Index j = 0; j < k; ++j) measure_some(j, candidates);
  } else if (gaps_.empty()) {
    density_->evaluate_all(transpose(size_), scratch_.data(), shares_.data());
  } else {
    measure_with_gaps();
  }
  if (density_->outcomes() > k) {
    double* noise = shares(k);
    std::fill_n(noise, kBlockRows, density_->peak(k));
    const std::vector<double>& widths = density_->mixture().noise_widths;
    gaps_.for_each([&](Index place, Index col) { noise[place] += std::log(widths[col]); });
  }
  const Index words = candidate_words(density_->outcomes());
  for (Index j = picks ? k : 0; candidates != nullptr && j < density_->outcomes(); ++j) {
    constexpr double kPenalties[] = {kImpossible, 0};  // A branch here could not be predicted.
    double* out = shares(j);
    for (Index place = 0; place < size_; ++place) {
      out[place] += kPenalties[holds(candidates, words, place, j) ? 1 : 0];
    }
  }
}

void MixtureBlock::expect(const std::uint64_t* candidates) {
  measure(candidates);
  const auto& table = mixture_kernels();
  const Index outcomes = density_->outcomes();
  table.find_winners(shares_.data(), outcomes, panels(), top_.data(), winners_.data());
  table.normalize(shares_.data(), outcomes, panels(), winners_.data(), top_.data(), rest_.data());
}

void MixtureBlock::assign() {
  measure();
  const Index outcomes = density_->outcomes();
  mixture_kernels().find_winners(shares_.data(), outcomes, panels(), top_.data(), winners_.data());
  std::fill_n(shares_.begin(), outcomes * kBlockRows, 0.0);
  for (Index place = 0; place < size_; ++place) shares(winners_[place])[place] = 1;
}

void MixtureBlock::condition_by_weight(Index first, const BlockValues& weights, double* sums) {
  group_weights_.resize(RowGaps::kGroup * kBlockRows);
  for (Index j = first; j < std::min(first + RowGaps::kGroup, density_->gaussians()); ++j) {
    const double* own = shares(j);
    double* out = &group_weights_[(j - first) * kBlockRows];
    for (Index place = 0; place < size_; ++place) {
      out[place] = own[place] * weights[place] * (std::abs(own[place]) > kNegligible ? 1 : 0);
    }
  }
  gaps_.condition(*density_, first, padded(), group_weights_.data(), sums);
}

void MixtureBlock::add_moments(const MomentLayout& layout, const Matrix& centres,
                               const BlockValues& weights, double* sums) {
  const auto& table = mixture_kernels();
  kernels::WeightedRows chosen{places_.data(), chosen_weights_.data(), 0};
  double* const centre = scratch_.data();
  std::fill_n(centre, stride_, 0.0);
  for (Index j = 0; j < density_->outcomes(); ++j) {
    if (!gaps_.empty() && j % RowGaps::kGroup == 0 && j < density_->gaussians()) {
      condition_by_weight(j, weights, sums);
    }
    chosen.count = table.select_rows(shares(j), weights.data(), panels(), kNegligible, chosen);
    if (chosen.count == 0) continue;
    if (j == density_->gaussians()) {
      sums[layout.noise()] += std::accumulate(chosen.weights, chosen.weights + chosen.count, 0.0);
      continue;
    }
    complete(j);
    std::ranges::copy(centres.row(j), centre);
    if (layout.is_diagonal()) {
      table.add_squares(padded(), chosen, centre, sums + layout.start(j));
    } else {
      table.add_products(padded(), chosen, centre, panels_.data(), sums + layout.start(j));
    }
  }
}

void MixtureBlock::impute(double* out) {
  for (Index place = 0; place < size_; ++place) {
    std::copy_n(&values_[place * stride_], cols_, out + place * cols_);
  }
  gaps_.for_each([&](Index place, Index col) { out[place * cols_ + col] = 0; });
  for (Index j = 0; j < density_->outcomes() && !gaps_.empty(); ++j) {
    const auto add = [&](Index place, Index col, double mean) {
      out[place * cols_ + col] += shares(j)[place] * mean;
    };
    if (j == density_->gaussians()) {
      const std::vector<double>& centre = density_->mixture().noise_centre;
      gaps_.for_each([&](Index place, Index col) { add(place, col, centre[col]); });
      continue;
    }
    if (j % RowGaps::kGroup == 0) gaps_.condition(*density_, j, padded());
    gaps_.for_each_mean(j, add);
  }
}

double MixtureBlock::log_likelihood(const BlockValues& weights) const {
  double sum = 0;
  for (Index place = 0; place < size_; ++place) sum += weights[place] * top_[place];
  return sum;
}

}  // namespace cofacet::detail
