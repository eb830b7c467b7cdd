#pragma once

// Conversions to Eigen. No other header includes this one, so only its users need Eigen.

#include <Eigen/SparseCore>

#include <cofacet/calculus/operator.hpp>

namespace cofacet {

using EigenSparseView = Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor, SparseIndex>>;

/// A view, valid as long as `matrix` is.
[[nodiscard]] inline EigenSparseView eigen_view(const SparseMatrix& matrix) {
  return {matrix.rows,          matrix.cols,           matrix.entries(),
          matrix.starts.data(), matrix.columns.data(), matrix.values.data()};
}

[[nodiscard]] inline Eigen::SparseMatrix<double> to_eigen(const SparseMatrix& matrix) {
  return eigen_view(matrix);
}

/// @throws std::invalid_argument unless the operator is sparse.
[[nodiscard]] inline Eigen::SparseMatrix<double> to_eigen(const Operator& map) {
  return to_eigen(map.matrix());
}

}  // namespace cofacet
