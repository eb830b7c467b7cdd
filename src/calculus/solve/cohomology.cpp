#include "calculus/solve/cohomology.hpp"

#include <algorithm>

#include <cofacet/complex/parts.hpp>

#include "homology/integer/morse_boundary.hpp"

namespace cofacet::detail {
namespace {

using Facets = std::vector<const CellLists*>;

/// The facets of the quotient by a subcomplex, whose cells keep their numbers but touch nothing.
CellLists without(const CellLists& facets, const std::vector<bool>& removed_facets) {
  Buffer<Index> starts = {0};
  Buffer<Cell> entries;
  Buffer<std::int8_t> signs;
  for (Index cell = 0; cell < facets.size(); ++cell) {
    for (Index i = 0; i < std::ssize(facets[cell]); ++i) {
      if (removed_facets[facets[cell][i]]) continue;
      entries.push_back(facets[cell][i]);
      signs.push_back(static_cast<std::int8_t>(facets.sign(cell, i)));
    }
    starts.push_back(std::ssize(entries));
  }
  return {std::move(starts), std::move(entries), std::move(signs)};
}

/// For each critical cell of degree k - 1, its coboundary on those of degree k.
template <class Ring>
SparseColumns<typename Ring::Number> coboundaries(const Facets& facets,
                                                  std::span<const MatchedDegree> matching, int k,
                                                  Monitor& monitor) {
  const std::vector<Cell>& sources = matching[k - 1].critical;
  if (sources.empty() || matching[k].critical.empty()) {
    return SparseColumns<typename Ring::Number>(sources.size());
  }
  MorseFlow flow(*facets[k], matching[k], sources, false, Ring());
  while (!flow.advance(1 << 15)) monitor.poll();
  return std::move(flow).columns();
}

template <class Ring, class Column>
void subtract_multiple(Column& from, const typename Ring::Number& times, const Column& other) {
  Column result;
  result.reserve(from.size() + other.size());
  auto own = from.begin();
  for (const auto& entry : other) {
    for (; own != from.end() && own->row > entry.row; ++own) result.push_back(std::move(*own));
    typename Ring::Number value(0);
    if (own != from.end() && own->row == entry.row) value = std::move((own++)->value);
    Ring::subtract_product(value, times, entry.value);
    if (value != 0) result.push_back({entry.row, std::move(value)});
  }
  std::move(own, from.end(), std::back_inserter(result));
  from = std::move(result);
}

/// Gives the columns different first rows by Euclid's algorithm, as far as those are from `least`
/// on. Returns the column of each such row, or kNoCell.
template <class Ring, class Columns>
std::vector<Cell> reduce(Columns& columns, Index least, Index rows, Monitor& monitor) {
  std::vector<Cell> owners(rows, kNoCell);
  for (Cell j = 0; j < columns.size(); ++j) {
    auto& column = columns[j];
    while (!column.empty() && column.front().row >= least) {
      Cell& owner = owners[column.front().row - least];
      if (owner == kNoCell) {
        owner = j;
        break;
      }
      auto& other = columns[owner];
      if (Ring::size(column.front().value) < Ring::size(other.front().value)) column.swap(other);
      subtract_multiple<Ring>(column, Ring::quotient(column.front().value, other.front().value),
                              other);
      monitor.poll();
    }
  }
  return owners;
}

template <class Ring>
std::vector<Cohomology::CriticalValues> classes(const Facets& facets,
                                                std::span<const MatchedDegree> matching, int k,
                                                Monitor& monitor) {
  using Number = typename Ring::Number;
  const std::vector<Cell>& critical = matching[k].critical;
  const auto count = static_cast<Cell>(critical.size());
  SparseColumns<Number> below;
  if (k > 0) below = coboundaries<Ring>(facets, matching, k, monitor);
  // Adding coboundaries makes any cocycle vanish on these cells, in one way.
  const std::vector<Cell> cleared = reduce<Ring>(below, 0, count, monitor);
  SparseColumns<Number> columns = coboundaries<Ring>(facets, matching, k + 1, monitor);
  for (Cell j = 0; j < count; ++j) {  // The lowest rows record how each column was combined.
    for (auto& entry : columns[j]) entry.row += count;
    columns[j].push_back({j, Number(1)});
    if (cleared[j] != kNoCell) columns[j].clear();
  }
  reduce<Ring>(columns, count, std::ssize(matching[k + 1].critical), monitor);
  std::vector<Cohomology::CriticalValues> result;
  for (const auto& column : columns) {
    if (column.empty() || column.front().row >= count) continue;
    double largest = 0;
    for (const auto& entry : column) {
      largest = std::max(largest, static_cast<double>(Ring::size(entry.value)));
    }
    result.emplace_back();
    for (const auto& entry : column) {
      result.back().emplace_back(critical[entry.row], static_cast<double>(entry.value) / largest);
    }
  }
  return result;
}

}  // namespace

Cohomology::Cohomology(Complex complex, int k, std::span<const Cell> relative_to, Monitor& monitor)
    : complex_(std::move(complex)), k_(k) {
  Facets facets;
  for (int j = 0; j <= k + 1; ++j) facets.push_back(&complex_.facets(j));
  std::vector<std::vector<bool>> removed;
  std::vector<CellLists> quotient(k + 1);
  if (!relative_to.empty()) {
    CellSet cells(k + 1);
    cells[k].assign(relative_to.begin(), relative_to.end());
    cells = faces_of(complex_, std::move(cells));
    for (int j = 0; j <= k; ++j) {
      removed.emplace_back(complex_.size(j));
      for (const Cell cell : cells[j]) removed[j][cell] = true;
      quotient[j] = without(complex_.facets(j + 1), removed[j]);
      facets[j + 1] = &quotient[j];
    }
  }
  std::vector<MatchedDegree> matching = morse_matching(facets, monitor);
  for (Index j = 0; j < std::ssize(removed); ++j) {
    std::erase_if(matching[j].critical, [&](Cell cell) { return removed[j][cell]; });
  }
  if (matching[k].critical.empty()) return;
  try {
    classes_ = classes<MachineIntegers>(facets, matching, k, monitor);
  } catch (const Overflow&) {
    classes_ = classes<BigIntegers>(facets, matching, k, monitor);
  }
  if (!classes_.empty()) pairs_ = std::move(matching[k + 1].pairs);
}

Matrix Cohomology::cocycles(Index count, Monitor& monitor) const {
  Matrix values(complex_.size(k_), count);
  if (count == 0) return values;
  for (Index j = 0; j < count; ++j) {
    for (const auto& [cell, value] : classes_[j]) values(cell, j) = value;
  }
  // Each matched facet takes the value that closes its cell.
  const CellLists& facets = complex_.facets(k_ + 1);
  for (Index step = 0; step < std::ssize(pairs_); ++step) {
    if (step % (1 << 12) == 0) monitor.poll();
    const auto [facet, cell] = pairs_[step];
    const auto around = facets[cell];
    const int own = facets.sign(cell, std::ranges::find(around, facet) - around.begin());
    for (Index i = 0; i < std::ssize(around); ++i) {
      if (around[i] == facet) continue;
      const double sign = own * facets.sign(cell, i);
      for (Index j = 0; j < count; ++j) values(facet, j) -= sign * values(around[i], j);
    }
  }
  return values;
}

}  // namespace cofacet::detail
