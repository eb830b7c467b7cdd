#include "diagram/split.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/polled.hpp>

namespace cofacet::detail {
namespace {

constexpr auto kByEnds = [](const RowBar& a, const RowBar& b) {
  return std::tie(a.birth, a.death, a.row) < std::tie(b.birth, b.death, b.row);
};

}  // namespace

SplitDiagram::SplitDiagram(Bars bars, Direction direction, const InfiniteBars& infinite)
    : rows(std::ssize(bars)), direction(direction) {
  finite.reserve(rows);
  for (Index row = 0; row < rows; ++row) {
    Bar given = bars[row];
    if (is_infinite(given) && infinite.drop) continue;
    if (std::isinf(given.death) && given.death != given.birth && infinite.cap)
      given.death = *infinite.cap;
    const RowBar bar{as_sublevel(given, direction), row};
    if (bar.death < bar.birth) {
      reject("infinite must be a death that comes after every infinite bar's birth, got ",
             given.death, ", and one is born at ", given.birth, ". Cap them later, or drop them.");
    }
    if (bar.death == bar.birth) {
      flat.push_back(row);
    } else {
      (is_infinite(bar) ? endless : finite).push_back(bar);
    }
  }
  std::ranges::sort(endless, kByEnds);
}

void SplitDiagram::sort(Monitor& monitor) {
  Polled by_ends(monitor, kByEnds);
  std::ranges::sort(finite, std::ref(by_ends));
}

void check_infinite(const InfiniteBars& infinite) {
  if (!infinite.cap) return;
  if (infinite.drop) reject("infinite has both drop and cap set. Choose one.");
  if (!std::isfinite(*infinite.cap)) {
    reject("infinite must be a finite death to cap bars at, got ", *infinite.cap,
           ". Leave it out to keep them infinite.");
  }
}

std::array<SplitDiagram, 2> split_pair(Bars a, Bars b, const InfiniteBars& infinite) {
  check_infinite(infinite);
  const Direction direction = check_bars(b, "b", check_bars(a, "a"));
  return {SplitDiagram(a, direction, infinite), SplitDiagram(b, direction, infinite)};
}

bool precedes(const SplitDiagram& a, const SplitDiagram& b) {
  if (a.finite.size() != b.finite.size()) return a.finite.size() < b.finite.size();
  const auto ends = [](const RowBar& bar) { return std::pair(bar.birth, bar.death); };
  return std::ranges::lexicographical_compare(a.finite, b.finite, {}, ends, ends);
}

std::vector<double> endless_moves(const SplitDiagram& a, const SplitDiagram& b) {
  if (a.endless.size() != b.endless.size()) return {kInfinity};
  std::vector<double> moves(a.endless.size());
  std::ranges::transform(a.endless, b.endless, moves.begin(), [](Bar x, Bar y) {
    const Bar shift = difference(x, y);
    return std::max(std::abs(shift.birth), std::abs(shift.death));
  });
  return moves;
}

std::vector<Index> row_pairs(const SplitDiagram& a, const SplitDiagram& b,
                             const Partners& partners) {
  constexpr Index kDropped = -2;
  const auto unmatched = [&](const SplitDiagram& diagram) {
    std::vector<Index> mates(diagram.rows, kDropped);
    for (const RowBar& bar : diagram.finite) mates[bar.row] = -1;
    for (const RowBar& bar : diagram.endless) mates[bar.row] = -1;
    for (const Index row : diagram.flat) mates[row] = -1;
    return mates;
  };
  std::vector<Index> of_a = unmatched(a);
  std::vector<Index> of_b = unmatched(b);
  const auto join = [&](const RowBar& x, const RowBar& y) {
    of_a[x.row] = y.row;
    of_b[y.row] = x.row;
  };
  for (Index i = 0; i < std::ssize(partners); ++i) {
    if (partners[i] >= 0) join(a.finite[i], b.finite[partners[i]]);
  }
  for (std::size_t i = 0; i < std::min(a.endless.size(), b.endless.size()); ++i) {
    join(a.endless[i], b.endless[i]);
  }
  std::vector<Index> pairs;
  for (Index row = 0; row < a.rows; ++row) {
    if (of_a[row] != kDropped) pairs.insert(pairs.end(), {row, of_a[row]});
  }
  for (Index row = 0; row < b.rows; ++row) {
    if (of_b[row] == -1) pairs.insert(pairs.end(), {-1, row});
  }
  return pairs;
}

Partners inverse(const Partners& partners, Index other_count) {
  Partners others(other_count, -1);
  for (Index i = 0; i < std::ssize(partners); ++i) {
    if (partners[i] >= 0) others[partners[i]] = i;
  }
  return others;
}

}  // namespace cofacet::detail
