#pragma once

#include <cofacet/core/progress.hpp>
#include <cofacet/linalg/matrix.hpp>

namespace cofacet {

/// Something about n rows that an embedding can keep (Hajij et al. 2021). It is built once from the
/// data, and then says of any output how much it loses and how to lose less.
class Structure {
 public:
  virtual ~Structure() = default;

  /// The loss of a finite `output` of shape (n, k). Writes its derivative by each coordinate into
  /// `gradient`, which arrives as zeros of the same shape. A structure may keep scratch space, so
  /// one thread calls it at a time; the result depends on `output` alone.
  virtual double loss(const Matrix& output, Matrix& gradient, Monitor& monitor) = 0;
};

}  // namespace cofacet
