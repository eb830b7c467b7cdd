#pragma once

#include <cofacet/core/bit_tree.hpp>

#include "homology/integer/morse_matching.hpp"
#include "homology/integer/rings.hpp"

namespace cofacet::detail {

/// The boundary matrix between the critical cells of two degrees, or its transpose: paths are
/// followed from the side with fewer cells, down along facets or up along cofacets.
template <class Ring>
SparseColumns<typename Ring::Number> morse_boundary(const CellLists& facets,
                                                    const MatchedDegree& own,
                                                    std::span<const Cell> critical_below,
                                                    const Ring& ring, Monitor& monitor) {
  using Number = typename Ring::Number;
  const bool down = own.critical.size() <= critical_below.size();
  const CellLists& steps = down ? facets : own.cofacets;
  const std::span<const Cell> sources = down ? own.critical : critical_below;
  const std::span<const Cell> sinks = down ? critical_below : own.critical;
  if (sources.empty()) return {};

  // Every step leads to a lower place, and the sinks have the lowest.
  const Index n_sinks = std::ssize(sinks);
  const Index n_places = n_sinks + std::ssize(own.pairs);
  const auto pair_at = [&](Index place) {
    return own.pairs[down ? place - n_sinks : n_places - 1 - place];
  };
  Buffer<Cell> place_of(down ? own.cofacets.size() : facets.size(), kNoCell);
  for (Index place = 0; place < n_places; ++place) {
    place_of[place < n_sinks ? sinks[place]
             : down          ? pair_at(place).facet
                             : pair_at(place).cell] = place;
  }

  Buffer<Number> chain(n_places, Number(0));
  BitTree pending(n_places);
  const auto subtract = [&](const Number& times, Cell cell) {
    for (Index i = 0; i < std::ssize(steps[cell]); ++i) {
      const Cell place = place_of[steps[cell][i]];
      if (place == kNoCell) continue;
      ring.subtract_product(chain[place], times, ring.from_sign(steps.sign(cell, i)));
      pending.insert(place);
    }
  };
  SparseColumns<Number> columns;
  Index work = 0;
  for (const Cell source : sources) {
    auto& column = columns.emplace_back();
    subtract(ring.from_sign(-1), source);
    while (!pending.empty()) {
      if (++work % (1 << 14) == 0) monitor.poll();
      const Index place = pending.largest();
      if (chain[place] != 0 && place < n_sinks) {
        column.push_back({static_cast<Cell>(place), std::exchange(chain[place], Number(0))});
      } else if (chain[place] != 0) {
        const Cell partner = down ? pair_at(place).cell : pair_at(place).facet;
        Index i = 0;
        while (place_of[steps[partner][i]] != place) ++i;
        Number times(0);
        ring.subtract_product(times, chain[place], ring.from_sign(-steps.sign(partner, i)));
        subtract(times, partner);
      }
      pending.erase(place);
    }
    if (column.empty()) columns.pop_back();
  }
  return columns;
}

}  // namespace cofacet::detail
