#pragma once

// The live mod 2 cocycles of a small clique complex that grows edge by edge, oldest first.
//
// An edge uv adds the simplices uv * s for s in its link. A cocycle either extends over them or has
// an obstruction there. The youngest with an obstruction ends, and is added to the older ones that
// share it (de Silva, Morozov and Vejdemo-Johansson 2011).

#include <algorithm>
#include <span>
#include <vector>

#include "strata/cloud/vertex_set.hpp"

namespace cofacet::detail {

/// Cocycles in order of birth. Those that end keep their memory for the next.
template <class Cocycle>
class LiveCocycles {
 public:
  [[nodiscard]] std::span<Cocycle> live() { return {all_.data(), count_}; }
  void clear() { count_ = 0; }
  void remove(std::size_t place) {
    std::rotate(all_.begin() + place, all_.begin() + place + 1, all_.begin() + count_);
    --count_;
  }

 protected:
  /// The new youngest, which still holds the values of an ended one.
  Cocycle& append(double birth) {
    if (count_ == all_.size()) all_.emplace_back();
    all_[count_].birth = birth;
    return all_[count_++];
  }

 private:
  std::vector<Cocycle> all_;
  std::size_t count_ = 0;
};

template <int Words>
struct EdgeCocycle {
  double birth;
  std::vector<VertexSet<Words>> ends;  ///< For each u, the x for which it is 1 on the edge ux.
};

/// Degree 1.
template <int Words>
class Loops : public LiveCocycles<EdgeCocycle<Words>> {
  using Set = VertexSet<Words>;

 public:
  void start(int size, int u, int v, double birth) {
    std::vector<Set>& ends = this->append(birth).ends;
    ends.assign(size, {});
    ends[u] = Set::of(v);
    ends[v] = Set::of(u);
  }

  /// Extends over an edge whose link is not empty, and calls `ended(birth)` for those that cannot.
  /// Returns a vertex x for each, such that the triangle uvx ended it.
  template <class Ended>
  Set extend(int u, int v, Set link, int apex, const Ended& ended) {
    Set pivots;
    const auto live = this->live();
    for (std::size_t place = live.size(); place-- > 0;) {
      Set* ends = live[place].ends.data();
      const Set sums = ends[u] ^ ends[v];
      const bool value = sums.has(apex);
      const Set obstruction = sums.flipped(value) & link;
      if (obstruction.empty()) {
        ends[u] |= Set::of(v) & Set().flipped(value);
        ends[v] |= Set::of(u) & Set().flipped(value);
        continue;
      }
      const int pivot = obstruction.first();
      for (auto& older : live.first(place)) {
        const Set its_sums = older.ends[u] ^ older.ends[v];
        if (its_sums.has(pivot) == its_sums.has(apex)) continue;
        for (std::size_t x = 0; x < older.ends.size(); ++x) older.ends[x] ^= ends[x];
      }
      pivots |= Set::of(pivot);
      ended(live[place].birth);
      this->remove(place);
    }
    return pivots;
  }
};

/// One vertex of a spanning forest of a link, and its children.
template <int Words>
struct Branch {
  int parent;
  VertexSet<Words> children;
};

template <int Words>
struct TriangleCocycle {
  using Set = VertexSet<Words>;
  static constexpr int kMost = 64 * Words;

  double birth;
  std::vector<Set> apexes;   ///< For each edge uv, the x for which it is 1 on the triangle uvx.
  std::vector<Set> touched;  ///< For each u, the v for which that set may have members.
  Set extension;             ///< Its values on the new edge's triangles, once proposed.

  Set& on(int u, int v) {
    return apexes[std::max(u, v) * (std::max(u, v) - 1) / 2 + std::min(u, v)];
  }

  void make_zero() {
    apexes.resize(kMost * (kMost - 1) / 2);
    touched.resize(kMost);
    for (int u = 0; u < kMost; ++u) {
      touched[u].for_each([&](int v) { on(u, v) = {}; });
      touched[u] = {};
    }
  }

  void add(TriangleCocycle& other) {
    for (int u = 0; u < kMost; ++u) {
      other.touched[u].for_each([&](int v) {
        if (v < u) on(u, v) ^= other.on(u, v);
      });
      touched[u] |= other.touched[u];
    }
    extension ^= other.extension;
  }

  /// Stores the extension.
  void commit(int u, int v) {
    if (extension.empty()) return;
    on(u, v) = extension;
    touched[u] |= extension | Set::of(v);
    touched[v] |= extension | Set::of(u);
    extension.for_each([&](int x) {
      on(u, x) |= Set::of(v);
      on(v, x) |= Set::of(u);
      touched[x] |= Set::of(u) | Set::of(v);
    });
  }

  /// Among the y that make a tetrahedron uvxy, those on whose boundary it sums to 1.
  Set sums(int u, int v, int x) {
    return (on(u, x) ^ on(v, x) ^ extension).flipped(extension.has(x));
  }
};

/// Degree 2.
template <int Words>
class Voids : public LiveCocycles<TriangleCocycle<Words>> {
  using Set = VertexSet<Words>;

 public:
  /// Starts the cocycle that is 1 on the triangles uvx, for x in one component of the link.
  void start(int u, int v, Set component, double birth) {
    auto& cocycle = this->append(birth);
    cocycle.make_zero();
    cocycle.extension = component;
    cocycle.commit(u, v);
  }

  /// Extends along a spanning forest of the link, and calls `ended(birth)` where that fails.
  template <class Ended>
  void extend(int u, int v, Set link, std::span<const Branch<Words>> forest, const Set* adjacent,
              const Ended& ended) {
    const auto live = this->live();
    const auto reaches = [&](const TriangleCocycle<Words>& cocycle) {
      return !((cocycle.touched[u] | cocycle.touched[v]) & link).empty();
    };
    for (auto& cocycle : live) {
      cocycle.extension = {};
      if (!reaches(cocycle)) continue;
      for (const auto& [parent, children] : forest) {
        cocycle.extension |= cocycle.sums(u, v, parent) & children;
      }
    }
    // The root's neighbours form a cone, in which no sum can be 1.
    const Set doubtful = link - forest[0].children - Set::of(forest[0].parent);
    for (std::size_t place = live.size(); place-- > 0;) {
      auto& cocycle = live[place];
      if (!reaches(cocycle)) continue;
      int x = -1;
      int y = -1;
      doubtful.for_each([&](int vertex) {
        const Set obstruction = cocycle.sums(u, v, vertex) & link & adjacent[vertex];
        if (obstruction.empty()) return;
        x = vertex;
        y = obstruction.first();
      });
      if (x < 0) {
        cocycle.commit(u, v);
        continue;
      }
      for (auto& older : live.first(place)) {
        if (older.sums(u, v, x).has(y)) older.add(cocycle);
      }
      ended(cocycle.birth);
      this->remove(place);
    }
  }
};

}  // namespace cofacet::detail
