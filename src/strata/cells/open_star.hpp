#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <cofacet/complex/complex.hpp>
#include <cofacet/core/union_find.hpp>
#include <cofacet/homology/homology.hpp>

namespace cofacet::detail {

/// What the stages above `n` leave of a complex: the cells whose entry in `cell_dims` is at most
/// `n`. Without entries it is the whole complex.
struct Remainder {
  const Complex& complex;
  std::span<const Buffer<std::int8_t>> cell_dims = {};
  int n = 0;

  [[nodiscard]] bool has(int k, Cell cell) const {
    return cell_dims.empty() || cell_dims[k][cell] <= n;
  }
};

/// A cell and its cofaces, level by level: level j has the (j - 1)-cells of its link. Working on
/// faces rather than vertices, it serves any regular complex. Reusing one saves its allocations.
class OpenStar {
 public:
  /// From cell `face` of a level to cell `coface` of the next, both by their places there.
  struct Step {
    Cell face;
    Cell coface;
    int sign;
  };

  /// Gathers the levels 0 to `depth`.
  void gather(const Remainder& remainder, int k, Cell cell, int depth);

  [[nodiscard]] std::span<const Cell> level(int j) const { return levels_[j].cells; }
  /// Into level j, by rising face.
  [[nodiscard]] std::span<const Step> steps(int j) const { return levels_[j].steps; }

  /// The connected pieces of the link. Needs a depth of 2.
  [[nodiscard]] Index link_pieces();

  /// Entry j is the reduced homology of the link in degree j - 1.
  [[nodiscard]] std::vector<HomologyGroup> homology(Monitor& monitor) const;

 private:
  struct Level {
    std::vector<Cell> cells;
    std::vector<Step> steps;
  };

  void number_cofaces(Level& level);

  std::vector<Level> levels_;
  int depth_ = 0;
  std::vector<Cell> table_;
  UnionFind pieces_{0};
};

/// Whether the result of `OpenStar::homology` is that of a sphere in the last level.
[[nodiscard]] bool is_sphere(std::span<const HomologyGroup> groups);

}  // namespace cofacet::detail
