// What each stratum is, in plain words where it has a name.

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <string_view>

#include <cofacet/core/sort.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/strata/stratum.hpp>

#include "strata/cells/open_stratum.hpp"

namespace cofacet {
namespace {

using detail::OpenStratum;

/// The ends of a surface: classes of the corners of its faces at vertices outside it.
Index count_ends(const OpenStratum& surface) {
  const Complex& complex = surface.complex();
  boost::unordered_flat_map<std::uint64_t, Vertex> corners;
  for (const Cell face : surface.cells(2)) {
    for (const Vertex v : complex.cells(2)[face]) {
      if (!surface.has(0, v)) corners.emplace(make_word(face, v), corners.size());
    }
  }
  Index ends = std::ssize(corners);
  UnionFind classes(ends);
  const auto join = [&](std::uint64_t a, std::uint64_t b) {
    if (classes.join(corners.at(a), corners.at(b))) --ends;
  };
  for (const Cell face : surface.cells(2)) {
    for (const Cell edge : complex.facets(2)[face]) {
      const auto vertices = complex.cells(1)[edge];
      if (!surface.has(1, edge)) {
        join(make_word(face, vertices[0]), make_word(face, vertices[1]));
        continue;
      }
      for (const Vertex v : vertices) {
        if (surface.has(0, v)) continue;
        surface.for_cofacets(1, edge, [&](Cell other, int /*sign*/) {
          join(make_word(face, v), make_word(other, v));
        });
      }
    }
  }
  return ends;
}

std::string sidedness(bool orientable) { return orientable ? "orientable" : "non-orientable"; }

std::string surface_name(bool orientable, Index genus, Index ends) {
  struct Named {
    bool orientable;
    Index genus;
    Index ends;
    std::string_view name;
  };
  static constexpr std::array<Named, 7> kNames{{{true, 0, 0, "sphere"},
                                                {true, 0, 1, "disc"},
                                                {true, 0, 2, "annulus"},
                                                {true, 1, 0, "torus"},
                                                {false, 1, 0, "projective plane"},
                                                {false, 1, 1, "Moebius strip"},
                                                {false, 2, 0, "Klein bottle"}}};
  for (const Named& known : kNames) {
    if (known.orientable == orientable && known.genus == genus && known.ends == ends) {
      return std::string(known.name);
    }
  }
  if (ends == 0) return concat("closed ", sidedness(orientable), " surface of genus ", genus);
  return concat(sidedness(orientable), " surface of genus ", genus, " with ", ends,
                ends == 1 ? " end" : " ends");
}

void name_solid(const OpenStratum& open, Stratum& stratum, Monitor& monitor) {
  std::string numbers;
  for (const HomologyGroup& group : open.homology(monitor, 2)) {
    stratum.betti.push_back(group.rank);
    numbers += concat(numbers.empty() ? "" : ", ", group.rank);
  }
  const auto is_bare = [](const HomologyGroup& group) { return group == HomologyGroup{}; };
  const bool sphere = stratum.closed && std::ranges::count(stratum.betti, 0) == stratum.dim - 1 &&
                      std::ranges::count_if(open.homology(monitor, 0), is_bare) == stratum.dim - 1;
  stratum.shape = sphere
                      ? concat("homology ", stratum.dim, "-sphere")
                      : concat(stratum.closed ? "closed " : "open ", sidedness(stratum.orientable),
                               " ", stratum.dim, "-dimensional piece with Betti numbers ", numbers);
}

}  // namespace

Stratum describe(const Stratification& strata, Index number, Monitor& monitor) {
  const OpenStratum open(strata, number);
  Stratum stratum;
  stratum.dim = open.dim();
  stratum.orientable = open.is_orientable();
  Index euler = 0;
  for (int k = 0; k <= open.dim(); ++k) {
    stratum.cells += std::ssize(open.cells(k));
    euler += (k % 2 == 0 ? 1 : -1) * std::ssize(open.cells(k));
    const CellLists& facets = strata.complex.facets(k);
    stratum.closed = stratum.closed && std::ranges::all_of(open.cells(k), [&](Cell cell) {
                       return std::ranges::all_of(
                           facets[cell], [&](Cell facet) { return open.has(k - 1, facet); });
                     });
  }
  const Index top = stratum.closed ? 1 : 0;
  if (open.dim() == 0) {
    stratum.betti = {1};
    stratum.shape = "point";
  } else if (open.dim() == 1) {
    stratum.betti = {1, top};
    stratum.shape = stratum.closed ? "circle" : "arc";
  } else if (open.dim() == 2) {
    stratum.betti = {1, 1 + top - euler, top};
    const Index ends = stratum.closed ? 0 : count_ends(open);
    const Index genus = (2 - euler - ends) / (stratum.orientable ? 2 : 1);
    stratum.shape = surface_name(stratum.orientable, genus, ends);
  } else {
    name_solid(open, stratum, monitor);
  }
  return stratum;
}

std::vector<Stratum> describe(const Stratification& strata, Monitor& monitor) {
  std::vector<Stratum> all(strata.size());
  monitor.begin("naming strata", strata.size());
  parallel_ranges(strata.size(), 1 + strata.size() / 1024, monitor, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) all[i] = describe(strata, i, monitor);
    monitor.advance(end - begin);
  });
  return all;
}

}  // namespace cofacet
