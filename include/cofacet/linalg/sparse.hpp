#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <cofacet/core/index.hpp>
#include <cofacet/core/memory.hpp>
#include <cofacet/core/progress.hpp>

namespace cofacet {

/// A column number, or a position among the entries. SciPy takes arrays of these without a copy.
using SparseIndex = std::int32_t;

/// Compressed sparse rows. Columns rise strictly within a row, and a stored entry may be zero.
struct SparseMatrix {
  Index rows = 0;
  Index cols = 0;
  Buffer<SparseIndex> starts = {0};  ///< Row i holds the entries [starts[i], starts[i + 1]).
  Buffer<SparseIndex> columns;
  Buffer<double> values;

  SparseMatrix() = default;
  /// Without entries.
  SparseMatrix(Index row_count, Index col_count);

  [[nodiscard]] Index entries() const { return std::ssize(columns); }
  [[nodiscard]] std::span<const SparseIndex> columns_of(Index row) const {
    return {columns.data() + starts[row], columns.data() + starts[row + 1]};
  }
  [[nodiscard]] std::span<const double> values_of(Index row) const {
    return {values.data() + starts[row], values.data() + starts[row + 1]};
  }

  /// Given the length of each row i in starts[i + 1], sums them up and sizes the other two arrays.
  /// @throws OutOfMemory beyond 2^31 - 1 entries.
  void allocate_rows();
};

struct SparseEntry {
  SparseIndex row;
  SparseIndex col;
  double value;
};

/// Entries at the same place are added, in the order given.
/// @throws std::invalid_argument if one lies outside the matrix.
[[nodiscard]] SparseMatrix from_entries(Index rows, Index cols,
                                        std::span<const SparseEntry> entries);
[[nodiscard]] SparseMatrix diagonal_matrix(std::span<const double> diagonal);
[[nodiscard]] SparseMatrix identity_matrix(Index size);

[[nodiscard]] Buffer<double> diagonal_of(const SparseMatrix& matrix);
/// Whether the matrix is square and stores nothing off its diagonal.
[[nodiscard]] bool is_diagonal(const SparseMatrix& matrix);

/// out = matrix * x, where x is (cols, channels) and out is (rows, channels), both row-major.
/// Here and below, shapes that do not fit throw std::invalid_argument.
void multiply(const SparseMatrix& matrix, std::span<const double> x, Index channels,
              std::span<double> out, Monitor& monitor);
/// out += factor * matrix * x.
void multiply_add(const SparseMatrix& matrix, std::span<const double> x, Index channels,
                  double factor, std::span<double> out, Monitor& monitor);
/// out = matrix' * x, on one thread. To apply it often, take the `transpose`.
void multiply_transposed(const SparseMatrix& matrix, std::span<const double> x, Index channels,
                         std::span<double> out, Monitor& monitor);

/// a * b. Entries that cancel stay stored; see `drop_zeros`.
[[nodiscard]] SparseMatrix product(const SparseMatrix& a, const SparseMatrix& b, Monitor& monitor);
/// a_factor * a + b_factor * b.
[[nodiscard]] SparseMatrix sum(double a_factor, const SparseMatrix& a, double b_factor,
                               const SparseMatrix& b, Monitor& monitor);
[[nodiscard]] SparseMatrix transpose(const SparseMatrix& matrix);

void scale(SparseMatrix& matrix, double factor);
void scale_rows(SparseMatrix& matrix, std::span<const double> factors);
void scale_columns(SparseMatrix& matrix, std::span<const double> factors);
void drop_zeros(SparseMatrix& matrix);

/// The given rows and columns, in those orders. No column may be listed twice.
[[nodiscard]] SparseMatrix submatrix(const SparseMatrix& matrix, std::span<const SparseIndex> rows,
                                     std::span<const SparseIndex> cols, Monitor& monitor);

/// Joins a grid of blocks, given row by row. Null stands for zeros; each row and each column of the
/// grid needs one block that is not null, which may have no entries.
[[nodiscard]] SparseMatrix block_matrix(const std::vector<std::vector<const SparseMatrix*>>& grid);

}  // namespace cofacet
