#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <cofacet/calculus/hodge.hpp>

namespace cofacet::detail {

using SharedMatrix = std::shared_ptr<const SparseMatrix>;
using Values = std::span<const double>;

/// The cochains of one degree that vanish on some fixed cells. Vectors keep a row for every cell.
/// Matrices and solvers are built on first use.
class FreeCells {
 public:
  FreeCells(Geometry geometry, int degree, std::vector<Cell> fixed, const SolverOptions& options);

  [[nodiscard]] Index rows() const { return geometry_.complex().size(degree_); }
  [[nodiscard]] std::span<const Cell> fixed() const { return fixed_; }
  [[nodiscard]] std::vector<SparseIndex> free() const;

  /// Sets the rows of the fixed cells to zero.
  void clear_fixed(std::span<double> values, Index channels) const;
  /// 0 for the fixed cells and 1 for the others.
  [[nodiscard]] Buffer<double> mask() const;

  [[nodiscard]] const SparseMatrix& mass(Monitor& monitor) const;
  /// d' M d, on all cells.
  [[nodiscard]] const SparseMatrix& up(Monitor& monitor);
  /// A typical ratio of its diagonal to that of the mass; 0 if it has no entries.
  [[nodiscard]] double typical_rate(Monitor& monitor);

  /// M^-1 b on the free cells, in place. The first call tells whether many will follow.
  void solve_mass(std::span<double> b, Index channels, bool reused, Monitor& monitor);

  /// For d' M d + shift M on the free cells.
  [[nodiscard]] std::unique_ptr<PositiveSolver> up_solver(double shift, bool reused,
                                                          Monitor& monitor);

  // The rest are for degree 0, where the kernel of `up` is constant on each floating component: one
  // that has no fixed vertex.

  /// For each vertex the number of its floating component, or -1.
  [[nodiscard]] std::span<const Index> floating();
  [[nodiscard]] Index floating_count();
  /// Replaces the values by their mean on each floating component, and by 0 elsewhere.
  void average(std::span<double> values, Index channels, Monitor& monitor);

 private:
  [[nodiscard]] SharedMatrix restricted(SparseMatrix matrix) const;

  Geometry geometry_;
  int degree_;
  std::vector<Cell> fixed_;
  SolverMethod method_;
  double tolerance_;
  SharedMatrix up_;
  std::optional<PositiveSolver> mass_solver_;
  std::vector<Index> floating_;
  Index floating_count_ = 0;
};

/// What to add to the diagonal of a semidefinite matrix, so that it can be factored and the factor
/// still serves for refinement. `definite` is what it has been given already, or empty.
[[nodiscard]] Buffer<double> regularization(const SparseMatrix& matrix, Values definite = {});

}  // namespace cofacet::detail
