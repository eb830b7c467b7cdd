#include <cofacet/linalg/chebyshev.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

#include <cofacet/linalg/vectors.hpp>

namespace cofacet {

std::optional<std::vector<double>> chebyshev_series(const std::function<double(double)>& function,
                                                    double tolerance, Monitor& monitor) {
  // Starting with many samples makes it hard to miss a narrow peak.
  for (Index count = 1024; count <= 16384; count *= 2) {
    std::vector<double> cosines(2 * count);
    for (Index i = 0; i < 2 * count; ++i) {
      cosines[i] = std::cos(std::numbers::pi * static_cast<double>(i) / static_cast<double>(count));
    }
    std::vector<double> samples(count + 1);
    double largest = 0;
    for (Index i = 0; i <= count; ++i) {
      samples[i] = function((1 + cosines[i]) / 2);
      if (!std::isfinite(samples[i])) return std::nullopt;
      largest = std::max(largest, std::abs(samples[i]));
    }
    samples.front() /= 2;
    samples.back() /= 2;
    std::vector<double> series(count);
    parallel_ranges(count, 64, monitor, [&](Index begin, Index end) {
      for (Index k = begin; k < end; ++k) {
        double total = 0;
        for (Index i = 0; i <= count; ++i) total += samples[i] * cosines[i * k & (2 * count - 1)];
        series[k] = total * (k == 0 ? 1 : 2) / static_cast<double>(count);
      }
    });
    for (double dropped = 0; series.size() > 1; series.pop_back()) {
      const double size = std::abs(series.back());
      if (size > 4e-16 * largest) dropped += size;  // The rest is rounding.
      if (dropped > tolerance * largest) break;
    }
    if (4 * std::ssize(series) <= 3 * count) return series;
  }
  return std::nullopt;
}

void apply_series(std::span<const double> series, const BlockMap& map, Index channels,
                  std::span<double> values, Monitor& monitor) {
  Buffer<double> current(values.begin(), values.end());
  Buffer<double> previous(values.size(), 0.0);
  Buffer<double> image(values.size());
  for (double& value : values) value *= series[0];
  for (Index k = 1; k < std::ssize(series); ++k) {
    map(current, channels, image);
    const double factor = k == 1 ? 1 : 2;
    for_each_index(std::ssize(values), monitor, [&](Index i) {
      previous[i] = factor * (2 * image[i] - current[i]) - previous[i];
      values[i] += series[k] * previous[i];
    });
    current.swap(previous);
    monitor.advance(1);
  }
}

}  // namespace cofacet
