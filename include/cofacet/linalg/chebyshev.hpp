#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <cofacet/linalg/positive_solver.hpp>

namespace cofacet {

/// The Chebyshev coefficients of a polynomial that follows a function on [0, 1] to `tolerance`
/// times its largest value. Nothing if it is not finite there, or would need a degree over 12,000.
[[nodiscard]] std::optional<std::vector<double>> chebyshev_series(
    const std::function<double(double)>& function, double tolerance, Monitor& monitor);

/// Replaces each channel x of `values` by p(map) x, for the polynomial p of such a series and a map
/// with eigenvalues in [0, 1].
void apply_series(std::span<const double> series, const BlockMap& map, Index channels,
                  std::span<double> values, Monitor& monitor);

}  // namespace cofacet
