#include "strata/cells/open_stratum.hpp"

#include <cofacet/complex/cliques.hpp>
#include <cofacet/complex/parts.hpp>
#include <cofacet/strata/stratum.hpp>

#include "strata/cells/open_star.hpp"

namespace cofacet {
namespace detail {
namespace {

/// Both orientations of some top cells, joined where they cancel on a shared facet.
class Orientations {
 public:
  explicit Orientations(Index cells) : sets_(2 * cells) {}

  /// Takes the two cofacets of a facet, one after the other.
  void add_side(Cell cell, int sign) {
    const Vertex side = 2 * cell + (sign > 0 ? 1 : 0);
    const Vertex other = std::exchange(waiting_, waiting_ == kNoVertex ? side : kNoVertex);
    if (other == kNoVertex) return;
    sets_.join(side, other ^ 1);
    sets_.join(side ^ 1, other);
  }

  [[nodiscard]] bool agree(Cell a, Cell b) { return sets_.find(2 * a) == sets_.find(2 * b); }
  [[nodiscard]] bool are_consistent() { return sets_.find(0) != sets_.find(1); }

 private:
  UnionFind sets_;
  Vertex waiting_ = kNoVertex;
};

/// Where a stratum has no orientation, the star of each cell still has one: that of a top cell in
/// it, its anchor. This tells whether a cell and a cofacet thus orient the cofacet's star alike.
class Twists {
 public:
  Twists(const OpenStratum& stratum, const Remainder& remainder)
      : stratum_(stratum), remainder_(remainder) {}

  void look_around(int k, Cell cell) {
    const int depth = stratum_.dim() - k;
    star_.gather(remainder_, k, cell, depth);
    orientations_ = Orientations(std::ssize(star_.level(depth)));
    for (const auto& step : star_.steps(depth)) orientations_.add_side(step.coface, step.sign);
    tops_.clear();
    for (const Cell top : star_.level(depth)) tops_.emplace_back(top, tops_.size());
    std::ranges::sort(tops_);
    own_anchor_ = anchor(k, cell);
  }

  [[nodiscard]] int sign(int k, Cell cofacet) {
    return orientations_.agree(own_anchor_, anchor(k, cofacet)) ? 1 : -1;
  }

 private:
  /// As a place in the star.
  [[nodiscard]] Cell anchor(int k, Cell cell) const {
    for (; k < stratum_.dim(); ++k) {
      cell = *std::ranges::find_if(stratum_.complex().cofacets(k)[cell],
                                   [&](Cell cofacet) { return stratum_.has(k + 1, cofacet); });
    }
    return std::ranges::lower_bound(tops_, std::pair(cell, Cell{0}))->second;
  }

  const OpenStratum& stratum_;
  Remainder remainder_;
  OpenStar star_;
  Orientations orientations_{0};
  std::vector<std::pair<Cell, Cell>> tops_;
  Cell own_anchor_ = 0;
};

}  // namespace

bool OpenStratum::is_orientable() const {
  if (dim() < 2) return true;
  Orientations orientations(std::ssize(cells(dim())));
  for (const Cell facet : cells(dim() - 1)) {
    for_cofacets(dim() - 1, facet,
                 [&](Cell cell, int sign) { orientations.add_side(place(dim(), cell), sign); });
  }
  return orientations.are_consistent();
}

std::vector<HomologyGroup> OpenStratum::homology(Monitor& monitor, Index field) const {
  const bool twisted = field != 2 && !is_orientable();
  Twists twists(*this, {complex(), strata_.cell_dims, dim()});
  std::vector<CellLists> dual_facets;
  dual_facets.emplace_back(std::ssize(cells(dim())));
  for (int k = dim() - 1; k >= 0; --k) {
    Buffer<Index> starts{0};
    Buffer<Cell> entries;
    Buffer<std::int8_t> signs;
    for (const Cell cell : cells(k)) {
      if (starts.size() % 1024 == 0) monitor.poll();
      if (twisted) twists.look_around(k, cell);
      for_cofacets(k, cell, [&](Cell cofacet, int sign) {
        entries.push_back(place(k + 1, cofacet));
        signs.push_back(twisted ? sign * twists.sign(k + 1, cofacet) : sign);
      });
      starts.push_back(std::ssize(entries));
    }
    dual_facets.emplace_back(std::move(starts), std::move(entries), std::move(signs));
  }
  return cofacet::homology(dual_facets, monitor, field);
}

}  // namespace detail

std::vector<HomologyGroup> homology(const Stratification& strata, Index stratum, Monitor& monitor,
                                    Index field) {
  return detail::OpenStratum(strata, stratum).homology(monitor, field);
}

Complex closure(const Stratification& strata, Index stratum) {
  const detail::OpenStratum open(strata, stratum);
  CellSet cells(open.dim());
  cells.emplace_back(open.cells(open.dim()).begin(), open.cells(open.dim()).end());
  return subcomplex(strata.complex, std::move(cells));
}

Complex interior(const Stratification& strata, Index stratum, const ProgressCallback& progress) {
  Monitor monitor(progress);
  const detail::OpenStratum open(strata, stratum);
  std::vector<Vertex> first{0};
  for (int k = 0; k <= open.dim(); ++k) first.push_back(first.back() + open.cells(k).size());
  const Matrix* points = strata.complex.points();
  Matrix centres(first.back(), points != nullptr ? points->cols() : 0);
  std::vector<Buffer<Vertex>> inclusions(2);
  detail::OpenStar star;
  Vertex vertex = 0;
  for (int k = 0; k <= open.dim(); ++k) {
    for (const Cell cell : open.cells(k)) {
      if (vertex % 1024 == 0) monitor.poll();
      star.gather({strata.complex, strata.cell_dims, open.dim()}, k, cell, open.dim() - k);
      for (int j = k + 1; j <= open.dim(); ++j) {
        for (const Cell coface : star.level(j - k)) {
          inclusions[1].insert(inclusions[1].end(), {vertex, first[j] + open.place(j, coface)});
        }
      }
      const auto corners = strata.complex.cells(k)[cell];
      for (Index axis = 0; axis < centres.cols(); ++axis) {
        for (const Vertex corner : corners) {
          centres(vertex, axis) += (*points)(corner, axis) / static_cast<double>(corners.size());
        }
      }
      ++vertex;
    }
  }
  const Complex chains = clique_complex(Complex::closure(vertex, std::move(inclusions), monitor),
                                        open.dim(), progress);
  return points != nullptr ? chains.with_points(centres.view()) : chains;
}

}  // namespace cofacet
