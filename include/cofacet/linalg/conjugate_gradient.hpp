#pragma once

#include <functional>
#include <span>

#include <cofacet/linalg/sparse.hpp>

namespace cofacet {

struct IterationOptions {
  double tolerance = 1e-10;  ///< Stop once |b - A x| <= tolerance * |b|.
  Index max_iterations = 0;  ///< 0 stands for 1000 plus ten times the number of rows.
};

/// How a linear solve went. Over several channels, the worst of each figure.
struct SolveReport {
  double residual = 0;  ///< |b - A x| / |b|, computed anew from the returned x; 0 if b is.
  Index iterations = 0;

  void include(const SolveReport& other);
};

/// Writes the image of its first argument into its second.
using LinearMap = std::function<void(std::span<const double>, std::span<double>)>;

/// Solves A x = b by preconditioned conjugate gradients, starting from the given x. A is symmetric
/// and positive definite, or semidefinite with b in its range. Gives up, with a finite x, where
/// rounding stops the progress: check the report.
SolveReport conjugate_gradient(const LinearMap& matrix, const LinearMap& preconditioner,
                               std::span<const double> b, std::span<double> x,
                               const IterationOptions& options, Monitor& monitor);

/// The same from zero, preconditioned by the diagonal, for each channel of row-major b and x.
/// Where the diagonal is not positive, x stays 0.
SolveReport jacobi_cg(const SparseMatrix& matrix, std::span<const double> b, Index channels,
                      std::span<double> x, const IterationOptions& options, Monitor& monitor);

/// The preconditioner that divides by the positive entries of `diagonal`, and gives 0 elsewhere.
[[nodiscard]] LinearMap jacobi_preconditioner(Buffer<double> diagonal, Monitor& monitor);

/// Calls `solve(b, x)` for each channel of row-major b and x, with x set to zero.
SolveReport solve_channels(
    std::span<const double> b, Index channels, std::span<double> x,
    const std::function<SolveReport(std::span<const double>, std::span<double>)>& solve);

}  // namespace cofacet
