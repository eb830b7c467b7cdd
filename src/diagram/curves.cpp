// Landscapes and Betti curves: functions of the filtration, sampled on a grid.

#include <numeric>

#include "diagram/features.hpp"

namespace cofacet {
namespace {

/// Evenly spaced samples, with the same bits as NumPy's linspace.
class Grid {
 public:
  Grid(Interval range, Index size) : samples_(size) {
    const double step = (range.high - range.low) / static_cast<double>(size - 1);
    for (Index i = 0; i < size; ++i) samples_[i] = range.low + static_cast<double>(i) * step;
    samples_.back() = range.high;
    per_unit_ = 1 / step;
  }

  [[nodiscard]] double operator[](Index i) const { return samples_[i]; }

  /// The number of samples below `value`, or also equal to it if `ties`.
  [[nodiscard]] Index rank(double value, bool ties) const {
    const auto counts = [&](double sample) { return ties ? sample <= value : sample < value; };
    if (!counts(samples_.front())) return 0;
    if (counts(samples_.back())) return std::ssize(samples_);
    const double guess = (value - samples_.front()) * per_unit_;
    const Index below = guess < static_cast<double>(samples_.size() - 1) ? Index(guess) : 0;
    if (counts(samples_[below]) && !counts(samples_[below + 1])) return below + 1;
    return std::ranges::partition_point(samples_, counts) - samples_.begin();
  }

  /// The samples [first, last) at which the bar is alive.
  [[nodiscard]] std::pair<Index, Index> during(Bar bar) const {
    if (bar.birth <= bar.death) return {rank(bar.birth, false), rank(bar.death, false)};
    return {rank(bar.death, true), rank(bar.birth, true)};
  }

 private:
  Buffer<double> samples_;
  double per_unit_;
};

Grid fit_grid(std::span<const Bars> diagrams, CurveOptions& options) {
  detail::check_count(options.resolution, "resolution", 2);
  detail::check_range(options.sample_range, "sample_range");
  const Interval all = detail::fit_bars(diagrams, options.bars);
  // At the very ends of the range, every landscape is zero.
  const double step = (all.high - all.low) / static_cast<double>(options.resolution + 1);
  const Interval range = options.sample_range.value_or(Interval{all.low + step, all.high - step});
  options.sample_range = range.low < range.high ? range : all;
  return {*options.sample_range, options.resolution};
}

/// `tops` holds the layers one after the other, each `size` long.
void raise_landscape(Bar bar, std::pair<Index, Index> samples, const Grid& grid, Index size,
                     std::span<double> tops) {
  const auto [low, high] = std::minmax(bar.birth, bar.death);
  const Index lowest = std::ssize(tops) - size;
  for (Index i = samples.first; i < samples.second; ++i) {
    const double height = std::min(grid[i] - low, high - grid[i]);
    Index place = lowest + i;
    if (height <= tops[place]) continue;
    for (; place >= size && tops[place - size] < height; place -= size) {
      tops[place] = tops[place - size];
    }
    tops[place] = height;
  }
}

}  // namespace

Features<CurveOptions> landscapes(std::span<const Bars> diagrams, Index layers,
                                  CurveOptions options) {
  detail::check_count(layers, "layers", 1);
  const Grid grid = fit_grid(diagrams, options);
  const Index size = options.resolution;
  const auto fill = [&](Bars bars, std::span<double> row, Monitor& monitor) {
    detail::Pacer pacer(monitor);
    const auto tops = row.first(std::min(layers, std::ssize(bars)) * size);
    for (const Bar bar : bars) {
      if (options.bars.drop_infinite && is_infinite(bar)) continue;
      const auto samples = grid.during(bar);
      raise_landscape(bar, samples, grid, size, tops);
      pacer.count((samples.second - samples.first) * layers);
    }
  };
  Buffer<double> values = detail::fill_rows(diagrams, layers * size, options.progress, fill);
  detail::apply_scaling(values, layers * size, options.scaling);
  options.progress = {};
  return {std::move(values), layers * size, options};
}

Features<CurveOptions> betti_curves(std::span<const Bars> diagrams, CurveOptions options) {
  const Grid grid = fit_grid(diagrams, options);
  const Index size = options.resolution;
  const auto fill = [&](Bars bars, std::span<double> row, Monitor& /*monitor*/) {
    for (const Bar bar : bars) {
      if (options.bars.drop_infinite && is_infinite(bar)) continue;
      const auto [first, last] = grid.during(bar);
      if (first == last) continue;
      ++row[first];
      if (last < size) --row[last];
    }
    std::partial_sum(row.begin(), row.end(), row.begin());
  };
  Buffer<double> values = detail::fill_rows(diagrams, size, options.progress, fill);
  detail::apply_scaling(values, size, options.scaling);
  options.progress = {};
  return {std::move(values), size, options};
}

}  // namespace cofacet
