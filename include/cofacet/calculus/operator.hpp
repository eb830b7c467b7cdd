#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <cofacet/calculus/cochain.hpp>
#include <cofacet/linalg/sparse.hpp>

namespace cofacet {

/// A linear map between cochains that knows what it takes and what it gives. It is a sparse matrix
/// or, where that would be dense, a pair of functions. It never changes, copies are cheap, and
/// threads may share it.
///
/// Sums, products and blocks of sparse operators are assembled at once, and are sparse.
/// Each throws std::invalid_argument, naming both sides, if the types do not fit.
class Operator {
 public:
  /// From stacked values of shape (rows, channels) to others with as many channels.
  using Map = std::function<Matrix(MatrixView, Monitor&)>;

  /// @throws std::invalid_argument unless `matrix` has the rows of `target` and a column for each
  /// row of `source`.
  Operator(CochainTypes source, CochainTypes target, SparseMatrix matrix);
  Operator(CochainTypes source, CochainTypes target, std::shared_ptr<const SparseMatrix> matrix);
  /// `transposed` is the adjoint of `map` for the plain dot product.
  Operator(CochainTypes source, CochainTypes target, Map map, Map transposed);

  [[nodiscard]] static Operator identity(const CochainTypes& types);
  [[nodiscard]] static Operator zero(const CochainTypes& source, const CochainTypes& target);

  /// Rows of blocks. An empty block is zero; each row and each column needs one that is not.
  [[nodiscard]] static Operator blocks(
      const std::vector<std::vector<std::optional<Operator>>>& rows);

  [[nodiscard]] const CochainTypes& source() const;
  [[nodiscard]] const CochainTypes& target() const;
  [[nodiscard]] Index rows() const { return total_rows(target()); }
  [[nodiscard]] Index cols() const { return total_rows(source()); }

  [[nodiscard]] bool is_sparse() const;
  /// @throws std::invalid_argument unless it is sparse.
  [[nodiscard]] const SparseMatrix& matrix() const;

  /// Applies it to each channel.
  /// @throws std::invalid_argument unless `cochain` has the type of the source, and the target is
  /// a single type.
  [[nodiscard]] Cochain operator()(const Cochain& cochain,
                                   const ProgressCallback& progress = {}) const;
  /// The same for bare values of shape (cols(), channels).
  [[nodiscard]] Matrix apply(MatrixView values, Monitor& monitor) const;
  /// Applies the transpose, which carries a gradient from the target back to the source.
  [[nodiscard]] Matrix apply_transposed(MatrixView values, Monitor& monitor) const;

  /// The adjoint for the plain dot product. `adjoint` in primitives.hpp is that for a metric.
  [[nodiscard]] Operator transposed() const;

 private:
  struct Parts;
  friend struct OperatorAlgebra;
  std::shared_ptr<const Parts> parts_;
};

[[nodiscard]] Operator operator+(const Operator& a, const Operator& b);
[[nodiscard]] Operator operator-(const Operator& a, const Operator& b);
[[nodiscard]] Operator operator*(double factor, const Operator& a);
/// Applies `first`, then `second`.
[[nodiscard]] Operator operator*(const Operator& second, const Operator& first);
/// The same, for a product that may take long.
[[nodiscard]] Operator compose(const Operator& second, const Operator& first, Monitor& monitor);

}  // namespace cofacet
