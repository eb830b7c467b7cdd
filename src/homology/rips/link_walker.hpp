#pragma once

#include <functional>

#include "homology/rips/critical_cells.hpp"

namespace cofacet::detail {

/// One thread's graph as bitsets, on which it matches the links of edges as it adds them.
class alignas(64) LinkWalker {
 public:
  /// Starts again with `size` vertices and no edges.
  void reset(Index size, int full_picks);

  /// Adds the edge if it is absent, and removes it if not.
  void toggle(Index u, Index v) {
    flip(u, v);
    flip(v, u);
  }

  /// A vertex's set of neighbours, which holds the vertex too.
  [[nodiscard]] kernels::Word* neighbours(Index vertex) { return &adjacency_[vertex * words_]; }

  [[nodiscard]] static double bytes(Index size) {
    return static_cast<double>(size * words_for(size) * 8);
  }

  struct Steps {
    std::span<const kernels::Step> edges;
    const std::uint8_t* wanted = nullptr;  ///< Null, or whether to match each edge's link.
    std::span<const Vertex> names;         ///< Each vertex's name in the filtration, if another.
    std::function<Key(Index)> key;         ///< Of the edge at a position.
  };

  /// Adds the edges, and appends their critical cells. With fewer `picks` than the full number, it
  /// leaves out the top cells of each edge that cannot start a class of the top degree.
  /// Returns each wanted edge's apex, valid until the next call.
  std::span<const std::uint16_t> walk(const Steps& steps, int picks, CriticalCells& cells,
                                      Monitor& monitor);

 private:
  static Index words_for(Index size) {
    const auto lines =
        static_cast<std::uint64_t>(ceil_div(size, kernels::kLineWords * kernels::kWordBits));
    // The kernel has unrolled versions for 1, 2, 4 and 8 lines.
    return static_cast<Index>(lines < 8 ? std::bit_ceil(lines) : lines) * kernels::kLineWords;
  }
  void flip(std::uint64_t row, std::uint64_t column) {
    adjacency_[row * words_ + column / kernels::kWordBits] ^= kernels::Word{1}
                                                              << column % kernels::kWordBits;
  }

  Index words_ = 0;
  int full_picks_ = 0;
  Buffer<kernels::Word> adjacency_;
  Buffer<kernels::Word> scratch_;
  Buffer<Vertex> path_;
  Buffer<std::uint16_t> apexes_;
};

}  // namespace cofacet::detail
