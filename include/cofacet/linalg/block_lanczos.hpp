#pragma once

#include <vector>

#include <cofacet/linalg/matrix.hpp>
#include <cofacet/linalg/positive_solver.hpp>

// Eigenpairs of maps that are symmetric for the inner product a' M b of a sparse mass matrix M.
namespace cofacet {

struct LanczosOptions {
  Index count = 1;
  double tolerance = 1e-10;  ///< For each pair's residual, relative to its value.
  Index max_steps = 100000;  ///< Applications of the map to a block.
};

struct Eigenvectors {
  std::vector<double> values;
  Matrix vectors;  ///< An orthonormal column for each value.
  bool converged = true;
};

/// The largest eigenvalues of a positive map, in falling order, among the vectors orthogonal to the
/// orthonormal columns of `known`, which span an invariant subspace. This is the block Lanczos
/// method with thick restarts (Wu and Simon 2000). A block finds as many copies of a repeated value
/// as it has columns, so it is widened until it has more than were found.
/// Memory is that of about 2 * count + 60 vectors. If that is near the dimension of the problem, it
/// gives no pairs: use `all_eigenpairs`.
[[nodiscard]] Eigenvectors largest_eigenpairs(const BlockMap& map, const SparseMatrix& mass,
                                              const Matrix& known, const LanczosOptions& options,
                                              Monitor& monitor);

/// All eigenpairs of M^-1 S for a symmetric map S, in rising order. Dense: O(n^3) time.
[[nodiscard]] Eigenvectors all_eigenpairs(const BlockMap& stiffness, const SparseMatrix& mass,
                                          Monitor& monitor);

/// Makes independent columns orthonormal, keeping their span. Returns the largest factor by which
/// that has magnified a combination of them.
double orthonormalize(Matrix& columns, const SparseMatrix& mass, Monitor& monitor);

}  // namespace cofacet
