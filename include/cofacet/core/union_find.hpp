#pragma once

#include <algorithm>
#include <numeric>

#include <cofacet/core/index.hpp>
#include <cofacet/core/memory.hpp>

namespace cofacet {

/// Disjoint sets of the integers in [0, count), each named by its smallest member.
class UnionFind {
 public:
  explicit UnionFind(Index count) { reset(count); }

  /// Starts again with `count` single members, reusing the memory.
  void reset(Index count) {
    parent_.resize(count);
    std::iota(parent_.begin(), parent_.end(), Vertex{0});
  }

  [[nodiscard]] Vertex find(Vertex item) {
    while (parent_[item] != item) item = parent_[item] = parent_[parent_[item]];
    return item;
  }

  void prefetch(Vertex item) const { __builtin_prefetch(&parent_[item]); }

  /// Joins the sets of `a` and `b`. Returns false if they were one already.
  bool join(Vertex a, Vertex b) {
    a = find(a);
    b = find(b);
    parent_[std::max(a, b)] = std::min(a, b);
    return a != b;
  }

 private:
  Buffer<Vertex> parent_;
};

}  // namespace cofacet
