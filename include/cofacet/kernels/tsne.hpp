#pragma once

#include <cofacet/kernels/kernels.hpp>

// The forces of t-SNE, with t = 1 / (1 + squared distance). Plain data only, as in kernels.hpp.
//
// A map has 2 or 3 `axes`. Its points and forces are rows of 2 or 4 floats, the fourth being 0.
namespace cofacet::kernels {

/// The points in a leaf of the tree, and the leaves in a group that walks the tree together.
inline constexpr Index kMapLeaf = 16;

/// Arrays that the kernels read in whole vectors have this many valid entries past their end.
inline constexpr Index kMapSlack = 16;

struct MapCell {
  float centre[3];
  float count;
  float reach;          ///< From this squared distance on, it acts as `count` points at `centre`.
  std::uint32_t child;  ///< The first of two, or 0 for a leaf.
  std::uint32_t first_leaf;
  std::uint32_t end_leaf;
};

struct MapTree {
  const MapCell* cells;  ///< The root first.
  Index cell_count;
  const float* leaves;  ///< Shape (leaves, axes, kMapLeaf). The last is filled with copies.
  Index size;           ///< The number of points.
  int axes;
};

/// Where a row's entries lie.
struct EntryRange {
  Index begin;
  Index end;
};

struct SparseAffinities {
  const EntryRange* ranges;
  const Vertex* columns;
  const float* values;
};

struct TsneTable {
  /// Writes weights proportional to exp(-beta z) that sum to 1 and have the given entropy, or come
  /// as near to it as any do. The `count` values z have minimum 0 and mean 1.
  void (*calibrate)(const double* z, Index count, double entropy, double* weights);

  /// Row i of `forces` becomes the sum over j of p t (y_i - y_j), for i in [begin, end).
  void (*attract)(SparseAffinities p, const float* points, int axes, Index begin, Index end,
                  float* forces);

  /// The sum of -p ln t over the rows [begin, end).
  double (*attraction_energy)(SparseAffinities p, const float* points, int axes, Index begin,
                              Index end);

  /// For each point i of one group, row `rows[i]` of `forces` becomes the sum over j of
  /// t^2 (y_i - y_j). Returns their sum of t over j != i, and adds the terms it took to `work`.
  /// `boxes` has shape (2, axes, kMapLeaf): the low and high corners of the group's leaves.
  /// `scratch` has room for 6 * (cell_count + 64) numbers.
  double (*repel_group)(const MapTree& tree, Index group, const float* boxes, const Vertex* rows,
                        std::uint32_t* scratch, float* forces, Index* work);

  /// The same sums for kMapLeaf points outside the tree, of shape (axes, kMapLeaf). `sums` gets the
  /// forces in that shape, and then the sums of t. No point's result depends on the others.
  void (*repel_visitors)(const MapTree& tree, const float* points, float* sums);
};

}  // namespace cofacet::kernels
