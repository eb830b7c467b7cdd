#include <cofacet/lens/datum.hpp>

#include <utility>

#include <cofacet/core/errors.hpp>

namespace cofacet::nn {
namespace {

Datum owning(std::vector<Index>&& integers, Datum (*view)(std::span<const Index>)) {
  auto kept = std::make_shared<const std::vector<Index>>(std::move(integers));
  Datum datum = view(*kept);
  datum.owner = std::move(kept);
  return datum;
}

}  // namespace

std::string describe(const ValueShape& shape) {
  switch (shape.kind) {
    case ValueKind::sparse:
      return concat("sparse ", shape.rows, " x ", shape.cols);
    case ValueKind::map:
      return concat("a map of ", shape.rows, " x ", shape.cols);
    case ValueKind::indices:
      return concat(shape.rows, " indices");
    case ValueKind::segments:
      return concat(shape.rows, " segments of ", shape.cols, " rows in all");
    case ValueKind::dense:
      break;
  }
  if (shape.height == 0) return concat(shape.rows, " x ", shape.cols);
  return concat(shape.rows / (shape.height * shape.width), " images of ", shape.height, " x ",
                shape.width, " x ", shape.cols);
}

Datum::Datum(MatrixView dense) : shape{dense.rows(), dense.cols()}, values(dense) {}

Datum::Datum(Matrix dense) {
  auto kept = std::make_shared<const Matrix>(std::move(dense));
  *this = Datum(kept->view());
  owner = std::move(kept);
}

Datum::Datum(SparseMatrix sparse)
    : Datum(std::make_shared<const SparseMatrix>(std::move(sparse))) {}

Datum::Datum(std::shared_ptr<const SparseMatrix> sparse) {
  if (!sparse) reject("Datum: the sparse matrix is null.");
  *this = Datum::sparse(sparse->cols, sparse->starts, sparse->columns,
                        {sparse->values.data(), std::ssize(sparse->values), 1});
  owner = std::move(sparse);
}

Datum Datum::sparse(Index cols, std::span<const SparseIndex> starts,
                    std::span<const SparseIndex> columns, MatrixView values) {
  const Index entries = std::ssize(columns);
  if (cols < 0 || starts.empty() || starts.front() != 0 || starts.back() != entries ||
      values.rows() * values.cols() != entries) {
    reject("Datum: a sparse matrix with ", entries,
           " column numbers needs as many values, and row ", "starts that go from 0 to ", entries,
           ".");
  }
  Datum datum;
  datum.shape = {std::ssize(starts) - 1, cols, ValueKind::sparse, entries};
  datum.values = values.visit([&](const auto* data) { return MatrixView(data, entries, 1); });
  datum.starts = starts;
  datum.columns = columns;
  return datum;
}

Datum Datum::map(Index rows, Index cols, Map apply, Map transposed) {
  if (rows < 0 || cols < 0 || !apply || !transposed) {
    reject("Datum: a map needs sizes >= 0 and both of its functions; got ", rows, " x ", cols, ".");
  }
  Datum datum;
  datum.shape = {rows, cols, ValueKind::map};
  datum.maps = std::make_shared<const MapPair>(MapPair{std::move(apply), std::move(transposed)});
  return datum;
}

Datum Datum::indices(std::span<const Index> indices) {
  Datum datum;
  datum.shape = {std::ssize(indices), 1, ValueKind::indices};
  datum.integers = indices;
  return datum;
}

Datum Datum::segments(std::span<const Index> offsets) {
  if (offsets.empty() || offsets.front() != 0) reject("Datum: segment offsets must start at 0.");
  Datum datum;
  datum.shape = {std::ssize(offsets) - 1, offsets.back(), ValueKind::segments};
  datum.integers = offsets;
  return datum;
}

Datum Datum::indices(std::vector<Index>&& indices) {
  return owning(std::move(indices), Datum::indices);
}

Datum Datum::segments(std::vector<Index>&& offsets) {
  return owning(std::move(offsets), Datum::segments);
}

Datum Datum::owned() const {
  struct Arrays {
    std::vector<double> values;
    std::vector<SparseIndex> starts, columns;
    std::vector<Index> integers;
  };
  const auto kept = std::make_shared<Arrays>();
  values.visit(
      [&](const auto* data) { kept->values.assign(data, data + values.rows() * values.cols()); });
  kept->starts.assign(starts.begin(), starts.end());
  kept->columns.assign(columns.begin(), columns.end());
  kept->integers.assign(integers.begin(), integers.end());
  Datum copy = *this;
  copy.values = MatrixView(kept->values.data(), values.rows(), values.cols());
  copy.starts = kept->starts;
  copy.columns = kept->columns;
  copy.integers = kept->integers;
  copy.owner = kept;
  return copy;
}

}  // namespace cofacet::nn
