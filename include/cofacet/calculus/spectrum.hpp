#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <cofacet/calculus/hodge.hpp>

namespace cofacet {

struct Spectrum {
  std::vector<double> values;  ///< Rising. As many as the Betti number are exactly zero.
  /// A channel for each value: orthonormal in the metric, with the largest entry positive.
  Cochain vectors;
  /// The worst |S x - value M x|, relative to the size of the terms that cancel in it.
  double residual = 0;
};

/// The `count` lowest eigenpairs of L_k, with all copies of a repeated value. The vectors vanish on
/// the `dirichlet` k-cells. It takes a factorisation (two if k > 0) and some 20 solves of 8
/// channels for 20 pairs; where factors would fill in, it only multiplies.
/// @throws std::invalid_argument unless `count` is from 1 to the number of free cells.
[[nodiscard]] Spectrum spectrum(const Geometry& geometry, int k, Index count,
                                std::span<const Cell> dirichlet = {},
                                const SolverOptions& options = {});

struct FilterOptions {
  /// If set, the result is made of this many of the lowest eigenvectors alone.
  std::optional<Index> eigenpairs = std::nullopt;
  SolverOptions solver = {};
};

/// response(L) a. Unless the complex is small or `eigenpairs` is set, `response` is replaced by a
/// polynomial that is within the tolerance of it, from 0 to a little above the largest eigenvalue.
/// @throws std::invalid_argument if there is no such polynomial, as for a step, or if the response
/// to an eigenvalue is not finite.
[[nodiscard]] Cochain filter(const Geometry& geometry, const Cochain& a,
                             const std::function<double(double)>& response,
                             const FilterOptions& options = {});

/// The sum of coefficients[i] L^i a.
[[nodiscard]] Cochain polynomial_filter(const Geometry& geometry, const Cochain& a,
                                        std::span<const double> coefficients,
                                        const SolverOptions& options = {});

}  // namespace cofacet
