#include <cofacet/linalg/sparse.hpp>

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>

namespace cofacet {
namespace {

constexpr Index kMostEntries = std::numeric_limits<SparseIndex>::max();
constexpr Index kRowsPerTask = 4096;

void check_count(const char* function, Index given, Index needed) {
  if (given != needed) reject(function, ": needs ", needed, " factors, got ", given, ".");
}

void check_listed(std::span<const SparseIndex> listed, Index bound, const char* what) {
  for (const SparseIndex item : listed) {
    if (item < 0 || item >= bound) {
      reject("submatrix: ", what, " ", item, " is outside [0, ", bound, ").");
    }
  }
}

/// Sorts the entries of one row by column, keeping the order of equal ones.
void sort_row(SparseMatrix& matrix, Index row) {
  SparseIndex* const columns = matrix.columns.data() + matrix.starts[row];
  double* const values = matrix.values.data() + matrix.starts[row];
  const Index count = matrix.starts[row + 1] - matrix.starts[row];
  if (count <= 48) {
    for (Index i = 1; i < count; ++i) {
      const std::pair moved(columns[i], values[i]);
      Index to = i;
      for (; to > 0 && columns[to - 1] > moved.first; --to) {
        columns[to] = columns[to - 1];
        values[to] = values[to - 1];
      }
      std::tie(columns[to], values[to]) = moved;
    }
  } else if (!std::is_sorted(columns, columns + count)) {
    std::vector<std::pair<SparseIndex, double>> pairs(count);
    for (Index i = 0; i < count; ++i) pairs[i] = {columns[i], values[i]};
    std::ranges::stable_sort(pairs, {}, &std::pair<SparseIndex, double>::first);
    for (Index i = 0; i < count; ++i) std::tie(columns[i], values[i]) = pairs[i];
  }
}

/// Keeps the entries for which `keep(entry, first kept of its row, next free place)` holds.
template <class Keep>
void compact(SparseMatrix& matrix, const Keep& keep) {
  SparseIndex kept = 0;
  for (Index row = 0, entry = 0; row < matrix.rows; ++row) {
    for (; entry < matrix.starts[row + 1]; ++entry) {
      if (!keep(entry, matrix.starts[row], kept)) continue;
      matrix.columns[kept] = matrix.columns[entry];
      matrix.values[kept++] = matrix.values[entry];
    }
    matrix.starts[row + 1] = kept;
  }
  matrix.columns.resize(kept);
  matrix.values.resize(kept);
}

}  // namespace

SparseMatrix::SparseMatrix(Index row_count, Index col_count) : rows(row_count), cols(col_count) {
  if (std::min(rows, cols) < 0 || std::max(rows, cols) >= kMostEntries) {
    reject("a sparse matrix has from 0 to 2^31 - 2 rows and columns; got ", rows, " by ", cols,
           ".");
  }
  starts.assign(rows + 1, 0);
}

void SparseMatrix::allocate_rows() {
  const Index total = std::accumulate(starts.begin() + 1, starts.end(), Index{0});
  if (total > kMostEntries) {
    throw OutOfMemory(concat("a sparse matrix would have ", total,
                             " entries, beyond the limit of 2^31 - 1. Use a smaller complex."));
  }
  require_memory(12.0 * static_cast<double>(total), "a sparse matrix");
  starts[0] = 0;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  columns.resize(total);
  values.resize(total);
}

SparseMatrix from_entries(Index rows, Index cols, std::span<const SparseEntry> entries) {
  SparseMatrix matrix(rows, cols);
  for (const SparseEntry& entry : entries) {
    if (entry.row < 0 || entry.row >= rows || entry.col < 0 || entry.col >= cols) {
      reject("from_entries: (", entry.row, ", ", entry.col, ") lies outside a matrix of ", rows,
             " by ", cols, ".");
    }
    ++matrix.starts[entry.row + 1];
  }
  matrix.allocate_rows();
  Buffer<SparseIndex> next = matrix.starts;
  for (const SparseEntry& entry : entries) {
    matrix.columns[next[entry.row]] = entry.col;
    matrix.values[next[entry.row]++] = entry.value;
  }
  for (Index row = 0; row < rows; ++row) sort_row(matrix, row);
  compact(matrix, [&](Index entry, Index first, Index free) {
    if (free == first || matrix.columns[free - 1] != matrix.columns[entry]) return true;
    matrix.values[free - 1] += matrix.values[entry];
    return false;
  });
  return matrix;
}

SparseMatrix identity_matrix(Index size) {
  SparseMatrix matrix(size, size);
  std::iota(matrix.starts.begin(), matrix.starts.end(), 0);
  matrix.columns.assign(matrix.starts.begin(), matrix.starts.end() - 1);
  matrix.values.assign(size, 1.0);
  return matrix;
}

SparseMatrix diagonal_matrix(std::span<const double> diagonal) {
  SparseMatrix matrix = identity_matrix(std::ssize(diagonal));
  std::ranges::copy(diagonal, matrix.values.begin());
  return matrix;
}

Buffer<double> diagonal_of(const SparseMatrix& matrix) {
  Buffer<double> diagonal(std::min(matrix.rows, matrix.cols), 0.0);
  for (Index row = 0; row < std::ssize(diagonal); ++row) {
    for (Index entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
      if (matrix.columns[entry] == row) diagonal[row] = matrix.values[entry];
    }
  }
  return diagonal;
}

bool is_diagonal(const SparseMatrix& matrix) {
  if (matrix.rows != matrix.cols || matrix.entries() > matrix.rows) return false;
  for (Index row = 0; row < matrix.rows; ++row) {
    for (const SparseIndex col : matrix.columns_of(row)) {
      if (col != row) return false;
    }
  }
  return true;
}

SparseMatrix transpose(const SparseMatrix& matrix) {
  SparseMatrix result(matrix.cols, matrix.rows);
  for (const SparseIndex col : matrix.columns) ++result.starts[col + 1];
  result.allocate_rows();
  Buffer<SparseIndex> next = result.starts;
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Index entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
      const SparseIndex place = next[matrix.columns[entry]]++;
      result.columns[place] = static_cast<SparseIndex>(row);
      result.values[place] = matrix.values[entry];
    }
  }
  return result;
}

void scale(SparseMatrix& matrix, double factor) {
  for (double& value : matrix.values) value *= factor;
}

void scale_rows(SparseMatrix& matrix, std::span<const double> factors) {
  check_count("scale_rows", std::ssize(factors), matrix.rows);
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Index entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
      matrix.values[entry] *= factors[row];
    }
  }
}

void scale_columns(SparseMatrix& matrix, std::span<const double> factors) {
  check_count("scale_columns", std::ssize(factors), matrix.cols);
  for (Index entry = 0; entry < matrix.entries(); ++entry) {
    matrix.values[entry] *= factors[matrix.columns[entry]];
  }
}

void drop_zeros(SparseMatrix& matrix) {
  compact(matrix,
          [&](Index entry, Index /*first*/, Index /*free*/) { return matrix.values[entry] != 0; });
}

SparseMatrix submatrix(const SparseMatrix& matrix, std::span<const SparseIndex> rows,
                       std::span<const SparseIndex> cols, Monitor& monitor) {
  check_listed(rows, matrix.rows, "row");
  check_listed(cols, matrix.cols, "column");
  Buffer<SparseIndex> renamed(matrix.cols, -1);
  for (SparseIndex i = 0; i < std::ssize(cols); ++i) {
    if (renamed[cols[i]] >= 0) reject("submatrix: column ", cols[i], " is listed twice.");
    renamed[cols[i]] = i;
  }
  SparseMatrix result(std::ssize(rows), std::ssize(cols));
  parallel_ranges(result.rows, kRowsPerTask, monitor, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      SparseIndex length = 0;
      for (const SparseIndex col : matrix.columns_of(rows[row])) length += renamed[col] >= 0;
      result.starts[row + 1] = length;
    }
  });
  result.allocate_rows();
  parallel_ranges(result.rows, kRowsPerTask, monitor, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      Index place = result.starts[row];
      for (Index entry = matrix.starts[rows[row]]; entry < matrix.starts[rows[row] + 1]; ++entry) {
        if (renamed[matrix.columns[entry]] < 0) continue;
        result.columns[place] = renamed[matrix.columns[entry]];
        result.values[place++] = matrix.values[entry];
      }
      sort_row(result, row);
    }
  });
  return result;
}

SparseMatrix block_matrix(const std::vector<std::vector<const SparseMatrix*>>& grid) {
  const Index width = grid.empty() ? 0 : std::ssize(grid[0]);
  std::vector<Index> heights(grid.size(), -1);
  std::vector<Index> widths(width, -1);
  const auto for_each_block = [&](const auto& visit) {
    for (Index i = 0, top = 0; i < std::ssize(grid); top += heights[i++]) {
      if (std::ssize(grid[i]) != width) reject("block_matrix: the rows differ in length.");
      for (Index j = 0, left = 0; j < width; left += widths[j++]) {
        if (grid[i][j] != nullptr) visit(*grid[i][j], i, j, top, left);
      }
    }
  };
  for_each_block([&](const SparseMatrix& block, Index i, Index j, Index /*top*/, Index /*left*/) {
    if ((heights[i] >= 0 && heights[i] != block.rows) ||
        (widths[j] >= 0 && widths[j] != block.cols)) {
      reject("block_matrix: block (", i, ", ", j, "), of ", block.rows, " by ", block.cols,
             ", does not fit the others of its row or column.");
    }
    heights[i] = block.rows;
    widths[j] = block.cols;
  });
  if (std::ranges::count(heights, -1) + std::ranges::count(widths, -1) > 0) {
    reject("block_matrix: each row and each column of the grid needs a block that is not null.");
  }
  SparseMatrix result(std::reduce(heights.begin(), heights.end()),
                      std::reduce(widths.begin(), widths.end()));
  for_each_block([&](const SparseMatrix& block, Index /*i*/, Index /*j*/, Index top, Index /*x*/) {
    for (Index row = 0; row < block.rows; ++row) {
      result.starts[top + row + 1] += block.starts[row + 1] - block.starts[row];
    }
  });
  result.allocate_rows();
  Buffer<SparseIndex> next = result.starts;
  for_each_block([&](const SparseMatrix& block, Index /*i*/, Index /*j*/, Index top, Index left) {
    for (Index row = 0; row < block.rows; ++row) {
      for (Index entry = block.starts[row]; entry < block.starts[row + 1]; ++entry) {
        result.columns[next[top + row]] = static_cast<SparseIndex>(left + block.columns[entry]);
        result.values[next[top + row]++] = block.values[entry];
      }
    }
  });
  return result;
}

}  // namespace cofacet
