// Peels a complex from its top dimension down. Stage n takes the generic cells, those with the
// local homology of an n-manifold at themselves and at all their cofaces, and leaves a subcomplex.

#include <algorithm>
#include <limits>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/strata/stratification.hpp>

#include "complex/renumbering.hpp"
#include "strata/cells/open_star.hpp"

namespace cofacet {
namespace {

constexpr std::int8_t kRemains = -1;

class Peeling {
 public:
  /// With `coarse`, the default strata, it refines them to the strict ones.
  Peeling(const Complex& complex, const Stratification* coarse, Monitor& monitor)
      : complex_(complex), coarse_(coarse), monitor_(monitor) {
    strata_.complex = complex;
    strata_.strict = coarse != nullptr;
    for (int k = 0; k <= complex.dim(); ++k) {
      strata_.labels.emplace_back(complex.size(k));
      strata_.cell_dims.emplace_back(complex.size(k), kRemains);
      if (coarse != nullptr) strata_above_.emplace_back(complex.size(k), 0);
    }
  }

  Stratification run() && {
    for (int n = complex_.dim(); n >= 0; --n) {
      std::ranges::replace(strata_.cell_dims[n], kRemains, n);
      for (int k = n - 1; k >= 0; --k) mark_generic(n, k);
      label_pieces(n);
      record_contacts(n);
    }
    number_strata();
    for (const auto [k, cell, above] : contacts_) {
      strata_.incidence.emplace_back(strata_.labels[k][cell], above);
    }
    std::ranges::sort(strata_.incidence);
    strata_.incidence.erase(std::ranges::unique(strata_.incidence).begin(),
                            strata_.incidence.end());
    strata_.members.resize(complex_.dim() + 1);
    parallel_for(complex_.dim() + 1, get_threads(), monitor_, [&](Index k, int /*worker*/) {
      const Buffer<Cell>& labels = strata_.labels[k];
      strata_.members[k] =
          group_by(strata_.size(), std::ssize(labels), [&](Index cell) { return labels[cell]; });
    });
    return std::move(strata_);
  }

 private:
  /// A stratum that has a coface of a cell.
  struct Contact {
    int k;
    Cell cell;
    Cell stratum;
  };

  /// The remaining cofacets of a cell, if all are generic and may share its stratum; else 0.
  [[nodiscard]] Index generic_cofacets(int n, int k, Cell cell, std::span<const Cell> all) const {
    Index count = 0;
    for (const Cell cofacet : all) {
      const std::int8_t dim = strata_.cell_dims[k + 1][cofacet];
      if (dim > n) continue;
      if (dim == kRemains) return 0;
      // The strata above a cofacet are among those above the cell, so their numbers decide.
      if (coarse_ != nullptr && (coarse_->labels[k + 1][cofacet] != coarse_->labels[k][cell] ||
                                 strata_above_[k + 1][cofacet] != strata_above_[k][cell])) {
        return 0;
      }
      ++count;
    }
    return count;
  }

  /// The link of a cell whose cofacets are all generic is a closed homology manifold.
  [[nodiscard]] bool has_sphere_link(int n, int k, Cell cell, detail::OpenStar& star) const {
    star.gather({complex_, strata_.cell_dims, n}, k, cell, n - k);
    if (star.link_pieces() != 1) return false;
    if (n - k == 3) return star.level(1).size() + star.level(3).size() == star.level(2).size() + 2;
    return n - k == 2 || detail::is_sphere(star.homology(monitor_));
  }

  void mark_generic(int n, int k) {
    const CellLists& cofacets = complex_.cofacets(k);
    Buffer<std::int8_t>& dims = strata_.cell_dims[k];
    monitor_.begin("testing links", complex_.size(k));
    const Index grain = n - k > 3 ? 16 : 4096;
    parallel_ranges(complex_.size(k), grain, monitor_, [&](Index begin, Index end) {
      detail::OpenStar star;
      for (auto cell = static_cast<Cell>(begin); cell < end; ++cell) {
        if (dims[cell] != kRemains) continue;
        const Index count = generic_cofacets(n, k, cell, cofacets[cell]);
        // At the top, the first pass has tested the same link and joined the cell to its cofacets.
        const bool tested = coarse_ != nullptr && n == complex_.dim();
        if (k == n - 1 ? count == 2 : count > 0 && (tested || has_sphere_link(n, k, cell, star))) {
          dims[cell] = n;
        }
      }
      monitor_.advance(end - begin);
    });
  }

  /// A generic cell has a connected link, so the n-cells and their facets decide the pieces.
  void label_pieces(int n) {
    const Buffer<std::int8_t>& top_dims = strata_.cell_dims[n];
    if (std::ranges::find(top_dims, n) == top_dims.end()) return;
    UnionFind pieces(complex_.size(n));
    const CellLists& sides = complex_.cofacets(n - 1);
    for (Index facet = 0; facet < sides.size(); ++facet) {
      if (facet % (1 << 18) == 0) monitor_.poll();
      if (strata_.cell_dims[n - 1][facet] != n) continue;
      Cell first = kNoCell;
      for (const Cell cell : sides[facet]) {
        if (top_dims[cell] != n) continue;
        if (first != kNoCell) pieces.join(first, cell);
        first = cell;
      }
    }
    for (Cell cell = 0; cell < top_dims.size(); ++cell) {
      if (top_dims[cell] != n) continue;
      const Cell root = pieces.find(cell);
      strata_.labels[n][cell] = root == cell ? strata_.size() : strata_.labels[n][root];
      if (root == cell) strata_.dims.push_back(n);
    }
    for (int k = n - 1; k >= 0; --k) {
      const CellLists& cofacets = complex_.cofacets(k);
      const auto is_generic = [&](Cell cofacet) { return strata_.cell_dims[k + 1][cofacet] == n; };
      parallel_ranges(complex_.size(k), 1 << 16, monitor_, [&](Index begin, Index end) {
        for (Index cell = begin; cell < end; ++cell) {
          if (strata_.cell_dims[k][cell] != n) continue;
          strata_.labels[k][cell] =
              strata_.labels[k + 1][*std::ranges::find_if(cofacets[cell], is_generic)];
        }
      });
    }
  }

  /// Finds the strata of stage n around each cell that remains, from those around its cofacets.
  void record_contacts(int n) {
    std::vector<Cell> remaining_above;
    CellLists around_above;
    for (int k = n - 1; k >= 0; --k) {
      const CellLists& cofacets = complex_.cofacets(k);
      const detail::Renumbering place_above(remaining_above, complex_.size(k + 1));
      std::vector<Cell> remaining;
      Buffer<Index> starts{0};
      Buffer<Cell> around;
      for (Cell cell = 0; cell < cofacets.size(); ++cell) {
        if (strata_.cell_dims[k][cell] != kRemains) continue;
        if (remaining.size() % (1 << 16) == 0) monitor_.poll();
        for (const Cell cofacet : cofacets[cell]) {
          const std::int8_t dim = strata_.cell_dims[k + 1][cofacet];
          if (dim == n) around.push_back(strata_.labels[k + 1][cofacet]);
          if (dim != kRemains) continue;
          const auto inherited = around_above[place_above(cofacet)];
          around.insert(around.end(), inherited.begin(), inherited.end());
        }
        std::sort(around.begin() + starts.back(), around.end());
        around.erase(std::unique(around.begin() + starts.back(), around.end()), around.end());
        for (Index i = starts.back(); i < std::ssize(around); ++i) {
          contacts_.push_back({k, cell, around[i]});
        }
        if (coarse_ != nullptr) strata_above_[k][cell] += std::ssize(around) - starts.back();
        starts.push_back(std::ssize(around));
        remaining.push_back(cell);
      }
      remaining_above = std::move(remaining);
      around_above = {std::move(starts), std::move(around)};
    }
  }

  void number_strata() {
    if (std::ranges::adjacent_find(strata_.dims) == strata_.dims.end()) return;
    std::vector<std::span<const Vertex>> least(strata_.size());
    for (int k = 0; k <= complex_.dim(); ++k) {
      const CellLists& cells = complex_.cells(k);
      for (Index cell = 0; cell < cells.size(); ++cell) {
        auto& best = least[strata_.labels[k][cell]];
        if (best.empty() || std::ranges::lexicographical_compare(cells[cell], best)) {
          best = cells[cell];
        }
      }
      monitor_.poll();
    }
    std::vector<Cell> sorted(strata_.size());
    std::iota(sorted.begin(), sorted.end(), Cell{0});
    std::ranges::stable_sort(sorted, [&](Cell a, Cell b) {
      if (strata_.dims[a] != strata_.dims[b]) return strata_.dims[a] > strata_.dims[b];
      return std::ranges::lexicographical_compare(least[a], least[b]);
    });
    std::vector<Cell> numbers(sorted.size());
    for (Cell i = 0; i < sorted.size(); ++i) numbers[sorted[i]] = i;
    for (Buffer<Cell>& labels : strata_.labels) {
      for (Cell& label : labels) label = numbers[label];
    }
    for (Contact& contact : contacts_) contact.stratum = numbers[contact.stratum];
  }

  const Complex& complex_;
  const Stratification* coarse_;
  Monitor& monitor_;
  Stratification strata_;
  std::vector<Buffer<Cell>> strata_above_;  // How many strata of earlier stages touch each cell.
  Buffer<Contact> contacts_;
};

}  // namespace

Stratification stratify(const Complex& complex, const StratifyOptions& options, Monitor& monitor) {
  if (complex.dim() > std::numeric_limits<std::int8_t>::max()) {
    reject("the complex has dimension ", complex.dim(), ", but at most 127 can be stratified.");
  }
  parallel_for(std::max(complex.dim(), 0), get_threads(), monitor,
               [&](Index k, int /*worker*/) { (void)complex.cofacets(static_cast<int>(k)); });
  Stratification coarse = Peeling(complex, nullptr, monitor).run();
  return options.strict ? Peeling(complex, &coarse, monitor).run() : std::move(coarse);
}

Stratification stratify(const Complex& complex, const StratifyOptions& options) {
  Monitor monitor(options.progress);
  return stratify(complex, options, monitor);
}

std::vector<StratumPair> order(const Stratification& strata) {
  // Higher strata have lower numbers, so their rows are complete when they are needed.
  std::vector<StratumPair> pairs;
  std::vector<Index> starts{0};
  std::vector<Cell> above;
  auto next = strata.incidence.begin();
  for (Cell stratum = 0; stratum < strata.size(); ++stratum) {
    above.clear();
    for (; next != strata.incidence.end() && next->first == stratum; ++next) {
      above.push_back(next->second);
      for (Index i = starts[next->second]; i < starts[next->second + 1]; ++i) {
        above.push_back(pairs[i].second);
      }
    }
    std::ranges::sort(above);
    above.erase(std::ranges::unique(above).begin(), above.end());
    for (const Cell higher : above) pairs.emplace_back(stratum, higher);
    starts.push_back(std::ssize(pairs));
  }
  return pairs;
}

}  // namespace cofacet
