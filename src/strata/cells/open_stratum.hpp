#pragma once

#include <vector>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/union_find.hpp>
#include <cofacet/strata/stratification.hpp>

#include "complex/renumbering.hpp"

namespace cofacet::detail {

/// The cells of one stratum, numbered among themselves.
class OpenStratum {
 public:
  OpenStratum(const Stratification& strata, Index stratum) : strata_(strata), stratum_(stratum) {
    if (stratum < 0 || stratum >= strata.size()) {
      reject("there is no stratum ", stratum, ": there are ", strata.size(), ", numbered from 0.");
    }
    for (int k = 0; k <= dim(); ++k) places_.emplace_back(cells(k), complex().size(k));
  }

  [[nodiscard]] const Complex& complex() const { return strata_.complex; }
  [[nodiscard]] int dim() const { return strata_.dims[stratum_]; }
  [[nodiscard]] std::span<const Cell> cells(int k) const { return strata_.members[k][stratum_]; }
  [[nodiscard]] bool has(int k, Cell cell) const { return strata_.labels[k][cell] == stratum_; }
  [[nodiscard]] Cell place(int k, Cell cell) const { return places_[k](cell); }

  /// Calls `visit(cofacet, sign)` with each cofacet in the stratum.
  template <class Visit>
  void for_cofacets(int k, Cell cell, const Visit& visit) const {
    const CellLists& all = complex().cofacets(k);
    for (Index i = 0; i < std::ssize(all[cell]); ++i) {
      if (has(k + 1, all[cell][i])) visit(all[cell][i], all.sign(cell, i));
    }
  }

  [[nodiscard]] bool is_orientable() const;

  /// From its dual cells: an i-cell for each of its (dim - i)-cells.
  [[nodiscard]] std::vector<HomologyGroup> homology(Monitor& monitor, Index field) const;

 private:
  const Stratification& strata_;
  Index stratum_;
  std::vector<Renumbering> places_;
};

}  // namespace cofacet::detail
