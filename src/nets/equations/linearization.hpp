#pragma once

#include <optional>
#include <span>
#include <vector>

#include "nets/equations/residuals.hpp"

namespace cofacet::detail {

/// The Jacobian J of residuals, as Gauss-Newton needs it.
///
/// A small one comes from a reverse pass for each row. Otherwise it comes from central differences,
/// and entries of unknown cochains on which no residual depends together are moved at once (Curtis,
/// Powell and Reid 1974). With local operators, the passes then do not grow with the complex.
class Linearization {
 public:
  Linearization(Residuals& residuals, Monitor& monitor);

  /// False if J would be too large.
  [[nodiscard]] bool is_affordable() const { return is_exact_ || !groups_.empty(); }
  /// J' M J at x, with every entry of its diagonal stored.
  [[nodiscard]] SparseMatrix normal_matrix(std::span<const double> x);

 private:
  void plan_differences(const std::optional<SparseMatrix>& reach);
  void take_differences(std::span<const double> x);

  Residuals& residuals_;
  Monitor& monitor_;
  bool is_exact_ = false;
  SparseMatrix slopes_;  // J'.
  std::vector<std::vector<SparseIndex>> groups_;
};

}  // namespace cofacet::detail
