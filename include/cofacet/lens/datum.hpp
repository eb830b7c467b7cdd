#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <cofacet/core/progress.hpp>
#include <cofacet/linalg/matrix.hpp>
#include <cofacet/linalg/sparse.hpp>

namespace cofacet::nn {

/// What travels along a wire.
enum class ValueKind : std::uint8_t {
  dense,     ///< A row-major matrix.
  sparse,    ///< Compressed sparse rows. Its gradient has one number for each stored entry.
  map,       ///< A linear map that is known by its action and its transpose's.
  indices,   ///< `rows` integers: row numbers or class labels. -1 stands for none.
  segments,  ///< `rows` consecutive runs, which together cover `cols` rows of another value.
};

struct ValueShape {
  Index rows = 0;
  Index cols = 0;
  ValueKind kind = ValueKind::dense;
  Index entries = 0;  ///< Of a sparse matrix.
  /// If not 0, the rows are the pixels of images of this size, and the columns their channels.
  Index height = 0;
  Index width = 0;

  friend bool operator==(const ValueShape&, const ValueShape&) = default;
};

/// Such as "5 x 3" or "sparse 5 x 5".
[[nodiscard]] std::string describe(const ValueShape& shape);

/// The value of an input, a context or a constant. What is made from a view or a span borrows the
/// caller's memory; a plan copies what it needs, so that memory need only outlive the call.
struct Datum {
  /// From (cols, channels) to (rows, channels), or back.
  using Map = std::function<Matrix(MatrixView, Monitor&)>;
  struct MapPair {
    Map apply;
    Map transposed;
  };

  ValueShape shape;
  MatrixView values{static_cast<const double*>(nullptr), 0, 0};  ///< If sparse, (entries, 1).
  std::span<const SparseIndex> starts;
  std::span<const SparseIndex> columns;
  std::span<const Index> integers;  ///< The indices, or the offsets of the segments.
  std::shared_ptr<const MapPair> maps;
  std::shared_ptr<const void> owner;  ///< Keeps the memory above alive, if set.

  Datum() = default;
  Datum(MatrixView dense);
  Datum(Matrix dense);
  Datum(SparseMatrix sparse);
  Datum(std::shared_ptr<const SparseMatrix> sparse);

  /// Compressed sparse rows, with `values` of shape (entries, 1). Columns may come in any order.
  [[nodiscard]] static Datum sparse(Index cols, std::span<const SparseIndex> starts,
                                    std::span<const SparseIndex> columns, MatrixView values);
  [[nodiscard]] static Datum map(Index rows, Index cols, Map apply, Map transposed);
  [[nodiscard]] static Datum indices(std::span<const Index> indices);
  [[nodiscard]] static Datum indices(std::vector<Index>&& indices);
  /// Segment g has the rows [offsets[g], offsets[g + 1]). The offsets start at 0 and never fall.
  [[nodiscard]] static Datum segments(std::span<const Index> offsets);
  [[nodiscard]] static Datum segments(std::vector<Index>&& offsets);

  /// A copy that borrows nothing.
  [[nodiscard]] Datum owned() const;
};

/// The values of inputs and contexts, by name.
using Feed = std::map<std::string, Datum, std::less<>>;

/// The values of parameters, by name.
using Weights = std::map<std::string, Matrix, std::less<>>;

}  // namespace cofacet::nn
