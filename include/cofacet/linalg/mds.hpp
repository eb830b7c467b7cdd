#pragma once

#include <span>

#include <cofacet/linalg/matrix.hpp>

namespace cofacet {

struct ClassicalScaling {
  Matrix coordinates;  ///< Shape (n, dimension). An axis without a positive eigenvalue is zero.
  /// The eigenvalues of the axes, over the magnitudes of all eigenvalues: 1 if the distances
  /// between the landmarks are kept exactly.
  double share = 1;
};

/// Classical scaling of m landmarks, with every row placed by its distances to them (de Silva and
/// Tenenbaum 2004). `distances` has shape (m, n), and its row i is measured from the row
/// `landmarks[i]`. With every row a landmark this is classical MDS. O(m^3 + m n dimension) time.
/// @throws std::invalid_argument if the shapes disagree, a landmark is no row, dimension < 1, or a
/// distance is not finite.
[[nodiscard]] ClassicalScaling landmark_mds(MatrixView distances, std::span<const Index> landmarks,
                                            Index dimension);

}  // namespace cofacet
