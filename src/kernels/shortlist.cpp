#include <cofacet/kernels/neighbors.hpp>

#include "entries.hpp"
#include "panel.hpp"

namespace cofacet::kernels::COFACET_ISA {

void shortlist(const double* values, Index rows, Vertex first, double* kept) {
  const Doubles largest = splat(__DBL_MAX__);
  for (Index lane = 0; lane < kPanel; lane += kWideLanes) {
    Doubles least[kShortlist];
#pragma GCC unroll 8
    for (Index k = 0; k < kShortlist; ++k) least[k] = load<Doubles>(kept + k * kPanel + lane);
    // Which rows matter cannot be predicted, so they are first listed without a branch.
    Word wanted = 0;
    for (Index row = 0; row < rows; ++row) {
      const auto column = load<Doubles>(values + row * kPanel + lane);
      wanted |= Word{at_most(column, least[kShortlist - 1]) != 0} << row;
    }
    for (; wanted != 0; wanted &= wanted - 1) {
      const Index row = lowest_bit(wanted);
      const Doubles column = lesser(load<Doubles>(values + row * kPanel + lane), largest);
      auto key = Doubles((Words(column) & ~Word{0} << 32) | Word(first + row));
#pragma GCC unroll 8
      for (Doubles& slot : least) {
        const Doubles before = slot;
        slot = lesser(key, before);
        key = greater(key, before);
      }
    }
#pragma GCC unroll 8
    for (Index k = 0; k < kShortlist; ++k) store(kept + k * kPanel + lane, least[k]);
  }
}

}  // namespace cofacet::kernels::COFACET_ISA
