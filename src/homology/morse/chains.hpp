#pragma once

#include <unordered_map>
#include <vector>

#include "homology/morse/column.hpp"

namespace cofacet::detail::morse {

/// A critical cell plus the earlier cells that reduce its boundary.
struct ReducedChain {
  std::vector<Term> terms;
  Coefficient pivot = 0;  ///< The partner's coefficient in the boundary; 0 if the boundary is zero.
};

/// Reduces the column of one critical k-cell. With the pairing known, that needs only the columns
/// whose pivots it meets.
template <bool Dual, MatchedCells Cells>
[[nodiscard]] ReducedChain reduced_chain(const Cells& cells, const Pairing& pairing, int k,
                                         Cell position, PrimeField field, Monitor& monitor) {
  if (k == (Dual ? cells.top() : 0)) return {{{pairing[k][position].cell, 1}}};
  using Working = Column<Dual, Cells>;
  struct Recipe {
    std::vector<Term> cells;
    std::vector<Term> columns;  // By their places in `finished`.
    std::vector<Term> rest;
    Coefficient scale = 1;
  };
  struct Open {
    Cell position;
    Working working;
    Recipe recipe;
    Working::Pivot pivot;
  };
  const CriticalCells& rows = pairing[Dual ? k + 1 : k - 1];
  std::vector<Open> stack;
  std::vector<Recipe> finished;
  std::unordered_map<Cell, Cell> place_of_row;
  const auto open = [&](Cell column) {
    const Cell cell = pairing[k][column].cell;
    stack.push_back({column, Working(cells, k, rows, field, monitor), {{{cell, 1}}, {}, {}}, {}});
    stack.back().working.add_boundary(cell, 1);
    stack.back().pivot = stack.back().working.pop_pivot(&stack.back().recipe.cells);
  };

  ReducedChain chain;
  open(position);
  for (Index step = 1; !stack.empty(); ++step) {
    if (step % 256 == 0) monitor.poll();
    auto& [column, working, recipe, pivot] = stack.back();
    if (pivot.position == kNoCell || rows[pivot.position].partner() == column) {
      chain.pivot = pivot.coefficient;
      if (stack.size() > 1) recipe.scale = working.take_rest(pivot, recipe.rest);
      place_of_row[pivot.position] = static_cast<Cell>(finished.size());
      finished.push_back(std::move(recipe));
      stack.pop_back();
    } else if (const auto found = place_of_row.find(pivot.position); found != place_of_row.end()) {
      working.add(finished[found->second].rest, pivot.coefficient);
      recipe.columns.push_back({found->second, pivot.coefficient});
      pivot = working.pop_pivot(&recipe.cells);
    } else {
      open(rows[pivot.position].partner());
    }
  }

  // A recipe uses only those finished before it, so each is expanded once.
  std::vector<Coefficient> uses(finished.size());
  uses.back() = 1;
  for (; !finished.empty(); finished.pop_back()) {
    const Recipe& recipe = finished.back();
    const Coefficient factor = field.multiply(uses[finished.size() - 1], recipe.scale);
    for (const auto [place, times] : recipe.columns) {
      uses[place] = field.add(uses[place], field.multiply(times, factor));
    }
    for (const auto [cell, times] : recipe.cells) {
      chain.terms.push_back({cell, field.multiply(times, factor)});
    }
  }
  combine(chain.terms, field, monitor);
  return chain;
}

/// The cycle of the bar that a critical k-cell starts.
template <MatchedCells Cells>
[[nodiscard]] std::vector<Term> cycle_of(const Cells& cells, const Pairing& pairing, int k,
                                         Cell position, PrimeField field, Monitor& monitor) {
  const Critical& birth = pairing[k][position];
  const bool ends = birth.is_paired();
  ReducedChain chain = reduced_chain<false>(cells, pairing, ends ? k + 1 : k,
                                            ends ? birth.partner() : position, field, monitor);
  if (!ends) return std::move(chain.terms);
  const Coefficient scale = field.divide(1, chain.pivot);
  std::vector<Term> cycle;
  for (Index done = 0; const Term& term : chain.terms) {
    if (++done % kGrain == 0) monitor.poll();
    const Coefficient factor = field.multiply(term.coefficient, scale);
    cells.template for_each_face<false>(k + 1, term.cell, [&](Cell facet, int sign) {
      cycle.push_back({facet, field.signed_by(sign < 0, factor)});
    });
  }
  combine(cycle, field, monitor);
  return cycle;
}

}  // namespace cofacet::detail::morse
