#include <limits>

#include <cofacet/core/errors.hpp>

#include "lens/machine.hpp"

namespace cofacet::nn::detail {
namespace {

template <class Real>
void copy_values(MatrixView values, Index begin, Index count, Real* to) {
  values.visit([=](const auto* from) { std::copy_n(from + begin, count, to); });
}

template <class Real>
Index load_sparse(const Datum& datum, const std::span<const Index>* rows, Slot<Real>& slot) {
  const auto length = [&](Index row) { return datum.starts[row + 1] - datum.starts[row]; };
  Index entries = rows == nullptr ? datum.shape.entries : 0;
  if (rows != nullptr) {
    for (const Index row : *rows) entries += length(row);
  }
  if (entries > std::numeric_limits<SparseIndex>::max()) {
    throw OutOfMemory(concat("A batch of ", entries, " entries is too large. Use fewer rows."));
  }
  SparsePattern& pattern = *(slot.pattern = &slot.own_pattern);
  pattern.forget_all();
  slot.factor.reset();
  slot.value = room(slot.notes, entries);
  SparseIndex* columns = room(pattern.columns, entries);
  SparseIndex* starts =
      room(pattern.starts, (rows == nullptr ? datum.shape.rows : std::ssize(*rows)) + 1);
  if (rows == nullptr) {
    std::ranges::copy(datum.starts, starts);
    std::ranges::copy(datum.columns, columns);
    copy_values(datum.values, 0, entries, slot.value);
    return entries;
  }
  *starts = 0;
  for (const Index row : *rows) {
    std::copy_n(datum.columns.data() + datum.starts[row], length(row), columns + *starts);
    copy_values(datum.values, datum.starts[row], length(row), slot.value + *starts);
    starts[1] = starts[0] + length(row);
    ++starts;
  }
  return entries;
}

}  // namespace

template <class Real>
ValueShape load_leaf(const Datum& datum, const std::span<const Index>* rows, Slot<Real>& slot) {
  ValueShape shape = datum.shape;
  if (rows != nullptr) shape.rows = std::ssize(*rows);
  if (shape.kind == ValueKind::map) {
    slot.maps = datum.maps;
  } else if (shape.kind == ValueKind::sparse) {
    shape.entries = load_sparse(datum, rows, slot);
  } else if (shape.kind == ValueKind::dense) {
    slot.value = room(slot.notes, shape.rows * shape.cols);
    if (rows == nullptr) copy_values(datum.values, 0, shape.rows * shape.cols, slot.value);
    for (Index i = 0; rows != nullptr && i < shape.rows; ++i) {
      copy_values(datum.values, (*rows)[i] * shape.cols, shape.cols, slot.value + i * shape.cols);
    }
  } else {
    const Index count = rows == nullptr ? std::ssize(datum.integers) : shape.rows;
    SparseIndex* integers = room(slot.own_integers, count);
    for (Index i = 0; i < count; ++i) {
      integers[i] = static_cast<SparseIndex>(datum.integers[rows == nullptr ? i : (*rows)[i]]);
    }
    slot.integers = integers;
  }
  return shape;
}

template ValueShape load_leaf(const Datum&, const std::span<const Index>*, Slot<float>&);
template ValueShape load_leaf(const Datum&, const std::span<const Index>*, Slot<double>&);

}  // namespace cofacet::nn::detail
