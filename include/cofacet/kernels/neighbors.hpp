#pragma once

#include <cofacet/kernels/kernels.hpp>

// The inner loops of searches for near points. Plain data only, as in kernels.hpp.
namespace cofacet::kernels {

inline constexpr Index kShortlist = 8;

struct NeighborTable {
  /// For each column of `values`, of shape (rows <= 64, kPanel), keeps the kShortlist least in that
  /// column of `kept`, rising. In those the low 32 bits are replaced by `first` plus their row.
  void (*shortlist)(const double* values, Index rows, Vertex first, double* kept);
};

}  // namespace cofacet::kernels
