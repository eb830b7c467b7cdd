#pragma once

#include <cofacet/core/index.hpp>

namespace cofacet {

/// A read-only view of the caller's row-major matrix of floats or doubles.
class MatrixView {
 public:
  MatrixView(const double* data, Index rows, Index cols)
      : doubles_(data), rows_(rows), cols_(cols) {}
  MatrixView(const float* data, Index rows, Index cols) : floats_(data), rows_(rows), cols_(cols) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] double operator()(Index row, Index col) const {
    return visit([&](const auto* data) -> double { return data[row * cols_ + col]; });
  }

  /// Calls `function` with the typed pointer, so that a loop tests the type once.
  template <class Function>
  auto visit(const Function& function) const -> decltype(function(static_cast<double*>(nullptr))) {
    return floats_ != nullptr ? function(floats_) : function(doubles_);
  }

 private:
  const double* doubles_ = nullptr;
  const float* floats_ = nullptr;
  Index rows_;
  Index cols_;
};

}  // namespace cofacet
