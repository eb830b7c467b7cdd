#pragma once

// Seeded inputs that several modules' tests share.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <cofacet/core/random.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet::samples {

enum class Shape : std::uint8_t { gaussian, lattice, heavy_tails, clumps, sphere };
inline constexpr Shape kShapes[] = {Shape::gaussian, Shape::lattice, Shape::heavy_tails,
                                    Shape::clumps, Shape::sphere};

inline PointCloud cloud(Shape shape, Index n, Index d, std::uint64_t seed,
                        Metric metric = Metric::euclidean) {
  Random random(seed);
  std::vector<double> values;
  for (Index i = 0; i < n; ++i) {
    double squares = 0;
    for (Index k = 0; k < d; ++k) {
      const double value = values.emplace_back(random.normal());
      squares += value * value;
    }
    const double tail = random.uniform();
    for (Index k = 0; k < d; ++k) {
      double& value = values[i * d + k];
      if (shape == Shape::lattice)
        value = 0.1 * std::round(2 * value) + 0.01 * static_cast<double>(k + 1);
      if (shape == Shape::heavy_tails) value /= tail;
      if (shape == Shape::clumps) value += 30 * std::cos(static_cast<double>(i % 7 * (k + 1)));
      if (shape == Shape::sphere) value /= std::sqrt(squares);
    }
  }
  return PointCloud(MatrixView(values.data(), n, d), metric);
}

/// Independent distances, which obey no triangle inequality, with `levels` different values.
inline DistanceMatrix random_matrix(Index n, Index levels, std::uint64_t seed) {
  Random random(seed);
  std::vector<double> values(n * (n - 1) / 2);
  for (double& value : values) value = static_cast<double>(random.below(levels));
  return DistanceMatrix::from_condensed(MatrixView(values.data(), 1, std::ssize(values)));
}

/// Every pair at most `radius` apart, by trying them all.
inline std::vector<WeightedEdge> all_edges(const MetricSpace& space, double radius) {
  std::vector<WeightedEdge> edges;
  for (Vertex u = 0; u < size_of(space); ++u) {
    for (Vertex v = u + 1; v < size_of(space); ++v) {
      const double length = distance_in(space, u, v);
      if (length <= radius && std::isfinite(length)) edges.push_back({u, v, length});
    }
  }
  return edges;
}

/// The length below which about `share` of the pairs lie.
inline double quantile(const MetricSpace& space, double share) {
  Random random(0);
  std::vector<double> lengths(4000);
  for (double& length : lengths) {
    const Index i = random.below(size_of(space));
    length = distance_in(space, i, random.below(size_of(space)));
  }
  std::ranges::sort(lengths);
  return lengths[static_cast<std::size_t>(share * static_cast<double>(lengths.size()))];
}

}  // namespace cofacet::samples
