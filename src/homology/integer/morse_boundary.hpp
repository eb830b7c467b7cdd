#pragma once

#include <optional>

#include <cofacet/core/bit_tree.hpp>

#include "homology/integer/morse_matching.hpp"
#include "homology/integer/rings.hpp"

namespace cofacet::detail {

/// Follows the matching from the critical cells of one degree to those of the next: `down` along
/// facets, or else up along cofacets.
template <class Ring>
class MorseFlow {
 public:
  using Number = typename Ring::Number;

  MorseFlow(const CellLists& facets, const MatchedDegree& own, std::span<const Cell> critical_below,
            bool down, const Ring& ring)
      : ring_(ring),
        down_(down),
        steps_(down ? facets : own.cofacets),
        pairs_(own.pairs),
        sources_(down ? own.critical : critical_below),
        n_sinks_(down ? std::ssize(critical_below) : std::ssize(own.critical)),
        place_of_(down ? own.cofacets.size() : facets.size(), kNoCell),
        chain_(n_sinks_ + pairs_.size(), Number(0)),
        pending_(std::ssize(chain_)) {
    Cell place = 0;
    for (const Cell sink : down ? critical_below : own.critical) place_of_[sink] = place++;
    for (; place < chain_.size(); ++place) {
      place_of_[down ? pair_at(place).facet : pair_at(place).cell] = place;
    }
  }

  /// Takes up to `steps` steps, and tells whether it has finished.
  bool advance(Index steps) {
    for (; steps > 0; --steps) {
      if (!pending_.empty()) {
        resolve(pending_.largest());
      } else if (std::size(columns_) < sources_.size()) {
        subtract(ring_.from_sign(-1), sources_[columns_.size()]);
        columns_.emplace_back();
      } else {
        return true;
      }
    }
    return false;
  }

  SparseColumns<Number> columns() && { return std::move(columns_); }

 private:
  [[nodiscard]] MatchedPair pair_at(Index place) const {
    return pairs_[down_ ? place - n_sinks_ : std::ssize(chain_) - 1 - place];
  }

  void subtract(const Number& times, Cell cell) {
    for (Index i = 0; i < std::ssize(steps_[cell]); ++i) {
      const Cell place = place_of_[steps_[cell][i]];
      if (place == kNoCell) continue;
      ring_.subtract_product(chain_[place], times, ring_.from_sign(steps_.sign(cell, i)));
      pending_.insert(place);
    }
  }

  void resolve(Index place) {
    if (chain_[place] != 0 && place < n_sinks_) {
      columns_.back().push_back(
          {static_cast<Cell>(place), std::exchange(chain_[place], Number(0))});
    } else if (chain_[place] != 0) {
      const Cell partner = down_ ? pair_at(place).cell : pair_at(place).facet;
      Index i = 0;
      while (place_of_[steps_[partner][i]] != place) ++i;
      Number times(0);
      ring_.subtract_product(times, chain_[place], ring_.from_sign(-steps_.sign(partner, i)));
      subtract(times, partner);
    }
    pending_.erase(place);
  }

  Ring ring_;
  bool down_;
  const CellLists& steps_;
  std::span<const MatchedPair> pairs_;
  std::span<const Cell> sources_;
  Index n_sinks_;
  Buffer<Cell> place_of_;  // Every step leads to a lower place, and the sinks have the lowest.
  Buffer<Number> chain_;
  BitTree pending_;
  SparseColumns<Number> columns_;
};

/// The boundary matrix between the critical cells of two degrees, or its transpose. One direction
/// can be far shorter than the other: on a torus, two curves against the whole surface. So the two
/// take turns until one has finished.
template <class Ring>
SparseColumns<typename Ring::Number> morse_boundary(const CellLists& facets,
                                                    const MatchedDegree& own,
                                                    std::span<const Cell> critical_below,
                                                    const Ring& ring, Monitor& monitor) {
  constexpr Index kTurn = 1 << 15;
  if (own.critical.empty() || critical_below.empty()) return {};
  MorseFlow up(facets, own, critical_below, false, ring);
  std::optional<MorseFlow<Ring>> down;
  while (!up.advance(kTurn)) {
    if (!down) down.emplace(facets, own, critical_below, true, ring);
    if (down->advance(kTurn)) return std::move(*down).columns();
    monitor.poll();
  }
  return std::move(up).columns();
}

}  // namespace cofacet::detail
