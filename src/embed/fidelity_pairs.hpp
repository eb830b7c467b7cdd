#pragma once

// The measures of fidelity that come from pairs of rows.

#include <span>
#include <vector>

#include <cofacet/embed/affinities.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet::detail {

/// Weights in bins of squared distance, each under 1% wide. With these a sum over all pairs can be
/// had again at any scale.
class SquareHistogram {
 public:
  SquareHistogram();
  /// For squared distances of at most 256.
  void add(double squared, double weight);
  SquareHistogram& operator+=(const SquareHistogram& other);

  struct Bin {
    double squared;
    double weight;
  };
  [[nodiscard]] std::vector<Bin> occupied() const;

 private:
  std::vector<double> weights_;
};

struct PairMeasures {
  double scale = 0;
  double stress = 0;
  double root_mean_square = 0;  ///< Of the data's distances.
  double trustworthiness = 1;
  double continuity = 1;
  std::vector<double> distortion;
  SquareHistogram squares;  ///< Of the image, from each sampled row to all others.
};

/// Compares the distances from the rows of `sample`, which are in random order, to all others.
/// Those of `space` must be finite and at most about `extent`, and those of `image` at most 16.
[[nodiscard]] PairMeasures compare_pairs(const MetricSpace& space, double extent,
                                         const PointCloud& image, std::span<const Index> sample,
                                         Index neighbors, Monitor& monitor);

/// The least Kullback-Leibler divergence of any multiple of `image`, given `PairMeasures::squares`.
[[nodiscard]] double least_divergence(const Affinities& p, const PointCloud& image,
                                      const SquareHistogram& squares, Monitor& monitor);

}  // namespace cofacet::detail
