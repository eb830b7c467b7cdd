#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <span>

#include <cofacet/linalg/sparse.hpp>

namespace cofacet {

/// The multifrontal Cholesky factorisation (Duff and Reid 1983) of a sparse symmetric positive
/// definite matrix, ordered by nested dissection above and minimum degree below.
class SparseCholesky {
 public:
  /// Factors `matrix`, which stores both triangles, plus `added` on its diagonal unless that is
  /// empty. A row whose pivot is lost to rounding is held near zero, so check the residual if the
  /// matrix may be singular. Gives nothing if that would take over `max_flops` operations.
  /// @throws std::invalid_argument unless the matrix is square; OutOfMemory.
  [[nodiscard]] static std::optional<SparseCholesky> factor(
      const SparseMatrix& matrix, std::span<const double> added, Monitor& monitor,
      double max_flops = std::numeric_limits<double>::infinity());

  /// Solves for each channel of row-major b and x, which may be the same array. Eight channels cost
  /// little more than one. It keeps its scratch space, so threads must take turns.
  void solve(std::span<const double> b, Index channels, std::span<double> x, Monitor& monitor);

  /// How many numbers the factor stores.
  [[nodiscard]] Index entries() const;

  SparseCholesky(SparseCholesky&& other) noexcept;
  SparseCholesky& operator=(SparseCholesky&& other) noexcept;
  ~SparseCholesky();

 private:
  struct State;
  explicit SparseCholesky(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace cofacet
