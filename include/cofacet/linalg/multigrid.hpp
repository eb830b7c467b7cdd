#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <cofacet/linalg/cholesky.hpp>

namespace cofacet {

/// Smoothed-aggregation multigrid (Vaněk, Mandel and Brezina 1996), as a preconditioner for
/// symmetric positive definite matrices that nearly vanish on constants, as Laplacians do.
class Multigrid {
 public:
  /// Rows without entries are allowed, and give 0.
  Multigrid(std::shared_ptr<const SparseMatrix> matrix, Monitor& monitor);

  /// One V-cycle from zero. It keeps its scratch space, so threads must take turns.
  void apply(std::span<const double> b, std::span<double> x, Monitor& monitor);

 private:
  struct Level {
    std::shared_ptr<const SparseMatrix> matrix;
    Buffer<double> damping = {};  ///< One over each row's sum of magnitudes.
    SparseMatrix to_fine = {};
    SparseMatrix to_coarse = {};
    Buffer<double> b = {};
    Buffer<double> x = {};
    Buffer<double> residual = {};
    Buffer<double> step = {};

    void smooth(std::span<const double> right, std::span<double> solution, bool from_zero,
                Monitor& monitor);
  };

  std::vector<Level> levels_;
  std::optional<SparseCholesky> coarsest_;
};

}  // namespace cofacet
