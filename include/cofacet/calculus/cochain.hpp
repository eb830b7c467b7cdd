#pragma once

#include <string>
#include <vector>

#include <cofacet/complex/complex.hpp>

namespace cofacet {

/// What a cochain lives on. A primal k-cochain has a row for each k-cell, and a dual one for each
/// (n - k)-cell, where n is the dimension of the complex. Degrees outside 0..n have no rows.
struct CochainType {
  Complex complex;
  int degree = 0;
  bool dual = false;

  /// The degree of the cells that its rows belong to.
  [[nodiscard]] int cell_degree() const { return dual ? complex.dim() - degree : degree; }
  [[nodiscard]] Index rows() const { return complex.size(cell_degree()); }

  /// Complexes count as equal if they have the same cells, whatever their positions.
  friend bool operator==(const CochainType& a, const CochainType& b);
};

/// Types whose rows are stacked, in this order.
using CochainTypes = std::vector<CochainType>;

[[nodiscard]] Index total_rows(const CochainTypes& types);

/// Such as "primal 1-cochain (5 rows)".
[[nodiscard]] std::string describe(const CochainTypes& types);

/// @throws std::invalid_argument unless the types are equal, saying "`expects` a ..., but `got`
/// a ...", as in "the operator takes a primal 1-cochain (5 rows), but got a dual ...".
void require_same_type(std::string_view expects, const CochainTypes& expected, std::string_view got,
                       const CochainTypes& actual);

/// Values on cells, which are integrals over them: a row for each cell, a column for each channel.
class Cochain {
 public:
  /// Rows are in the order and orientation of the complex.
  /// @throws std::invalid_argument on another number of rows, on a value that is not finite, or if
  /// `require_type` does.
  Cochain(CochainType type, Matrix values);

  /// Row i of `values` belongs to `cells[i]`, given by labels in any order and orientation. Cells
  /// that are not listed get 0, and those listed several times the signed sum.
  /// @throws std::invalid_argument, naming it, on a cell that the complex does not have.
  Cochain(CochainType type, VertexLists cells, MatrixView values);

  [[nodiscard]] const CochainType& type() const { return type_; }
  [[nodiscard]] int degree() const { return type_.degree; }
  [[nodiscard]] Index channels() const { return values_.cols(); }
  [[nodiscard]] const Matrix& values() const& { return values_; }
  [[nodiscard]] Matrix values() && { return std::move(values_); }

  /// The values on the caller's cells, in their order and orientation.
  /// @throws std::invalid_argument, naming it, on a cell that the complex does not have.
  [[nodiscard]] Matrix on(VertexLists cells) const;

 private:
  CochainType type_;
  Matrix values_;
};

/// @throws std::invalid_argument if the type is dual and the complex has no dual cells, because
/// some cell other than a vertex lies in no cell of the top degree.
void require_type(const CochainType& type);

/// @throws std::invalid_argument, saying that `what` takes it, unless `type` is primal, of this
/// degree and on this complex.
void require_primal(std::string_view what, const Complex& complex, const CochainType& type,
                    int degree);

/// @throws std::invalid_argument unless the values could be those of a cochain of this type.
void require_values(const CochainType& type, MatrixView values);

/// @throws std::invalid_argument, with `name` and the row, on a value that is not finite.
void require_finite(std::string_view name, MatrixView values);

}  // namespace cofacet
