#pragma once

#include <mutex>
#include <span>
#include <vector>

#include <cofacet/mixture/mixture.hpp>

#include "factor.hpp"

namespace cofacet::detail {

inline constexpr double kLogTwoPi = 1.8378770664093454836;

/// @throws std::invalid_argument unless the sizes of its parts agree and its values are usable.
void check_mixture(const Mixture& mixture);

/// @throws std::invalid_argument unless there are none, or one finite number >= 0 a row.
void check_row_weights(std::span<const double> weights, Index rows);

[[nodiscard]] MixtureScore score_of(const Mixture& mixture, double log_likelihood, double weight);

/// A mixture, which must outlive it, made ready to be evaluated.
class MixtureDensity {
 public:
  explicit MixtureDensity(const Mixture& mixture);
  /// Its log densities are minus half the squared distances. NaN is replaced from `fill`.
  MixtureDensity(const Matrix& centres, std::span<const double> fill);

  [[nodiscard]] const Mixture& mixture() const { return *mixture_; }
  [[nodiscard]] Index gaussians() const { return means_.rows(); }
  /// The Gaussians and the noise.
  [[nodiscard]] Index outcomes() const { return std::ssize(peaks_); }
  [[nodiscard]] Index cols() const { return means_.cols(); }
  [[nodiscard]] std::span<const double> fill() const { return fill_; }
  /// The log of the weight times the density at the mean.
  [[nodiscard]] double peak(Index outcome) const { return peaks_[outcome]; }

  /// Whether each component costs a triangular product, and not only a pass over the columns.
  [[nodiscard]] bool is_costly() const { return type_ == CovarianceType::full; }

  /// Writes component j's log densities. `scratch` has the size of a panel.
  void evaluate(Index j, kernels::RowPanels x, double* scratch, double* out) const;
  /// The same for all, kMixtureBlock apart. It may overwrite the panels.
  void evaluate_all(kernels::RowPanels x, double* scratch, double* out) const;

  /// Component j's inverse covariance: a matrix, or for the diagonal types d numbers.
  [[nodiscard]] const double* precision(Index j) const;
  /// The components from `first`, a multiple of kMixturePad. For the diagonal types the precisions
  /// are the diagonal, and after it the logarithms of the deviations.
  [[nodiscard]] kernels::ComponentLanes lanes(Index first) const;

 private:
  void interleave() const;

  const Mixture* mixture_ = nullptr;
  const Matrix& means_;
  CovarianceType type_;
  std::span<const double> fill_;
  std::vector<double> peaks_;
  Matrix whitened_means_;  // For a tied covariance, about the first mean.
  mutable std::once_flag inverted_;
  mutable std::vector<double> precisions_;
  mutable std::once_flag interleaved_;
  mutable Buffer<double> mean_lanes_;
  mutable Buffer<double> precision_lanes_;
};

}  // namespace cofacet::detail
