#pragma once

// Poisson and heat problems in any degree k. L is the Hodge Laplacian, which is minus the
// analyst's. Where nothing is prescribed the boundary is free: in degree 0, nothing flows through
// it.

#include <memory>
#include <optional>
#include <vector>

#include <cofacet/calculus/hodge.hpp>

namespace cofacet {

struct BoundaryConditions {
  /// The k-cells whose values are given, which may lie anywhere. For k > 0 the codifferential of
  /// the solution vanishes on their facets.
  std::vector<Cell> dirichlet_cells = {};
  /// A row for each of those and a column for each channel, or empty for zeros.
  Matrix dirichlet_values = {};
  /// Cells of the boundary, one degree below the top.
  std::vector<Cell> neumann_facets = {};
  /// For k = 0, the outward derivative on each of those facets. For k > 0, a row for each k-cell of
  /// the complex, which is read on the facets: d x contracted with the outward normal.
  Matrix neumann_values = {};
};

/// Solves L x = f, keeping its factorisations. Threads may share it, and take turns.
class PoissonSolver {
 public:
  PoissonSolver(Geometry geometry, int k, std::span<const Cell> dirichlet_cells = {},
                const SolverOptions& options = {});

  /// As `poisson`. The Dirichlet cells must be those of the solver, or be left empty.
  [[nodiscard]] Solution solve(const Cochain& f, const BoundaryConditions& conditions = {},
                               const ProgressCallback& progress = {}) const;

 private:
  std::shared_ptr<detail::HodgeSystem> system_;
};

/// The x with L x = f on the cells that are not given. If L has a kernel there, the part of the
/// data in it is dropped and reported, and x has no such part.
/// @throws std::invalid_argument as in hodge.hpp, and on conditions of the wrong shape.
[[nodiscard]] Solution poisson(const Geometry& geometry, const Cochain& f,
                               const BoundaryConditions& conditions = {},
                               const SolverOptions& options = {});

struct HeatOptions {
  /// The number of equal steps. Without it, the result is exact in time, to the tolerance.
  std::optional<Index> steps = std::nullopt;
  double theta = 1;  ///< Of each step: from 1/2 (Crank-Nicolson) to 1 (backward Euler).
  SolverOptions solver = {};
};

/// Advances dx/dt = source - L x by a fixed time, keeping its factorisations.
class HeatSolver {
 public:
  HeatSolver(Geometry geometry, int k, double time, std::span<const Cell> dirichlet_cells = {},
             const HeatOptions& options = {});

  [[nodiscard]] Solution solve(const Cochain& initial, const BoundaryConditions& conditions = {},
                               const std::optional<Cochain>& source = std::nullopt,
                               const ProgressCallback& progress = {}) const;

 private:
  std::shared_ptr<detail::HodgeSystem> system_;
  double time_;
  HeatOptions options_;
};

/// The state after `time`, for conditions and a source that stay the same. Without `steps` it takes
/// a factorisation and about 25 solves, however long the time. The residual is the worst of those.
/// @throws std::invalid_argument also unless `time` is finite and 0 or more.
[[nodiscard]] Solution heat(const Geometry& geometry, const Cochain& initial, double time,
                            const BoundaryConditions& conditions = {},
                            const std::optional<Cochain>& source = std::nullopt,
                            const HeatOptions& options = {});

}  // namespace cofacet
