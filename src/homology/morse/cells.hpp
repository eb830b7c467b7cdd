#pragma once

// What the reduction asks of a filtered complex. The complex matches most of its cells in pairs of
// equal value, without cycles (Forman 1998), so that only the others, the critical cells, are
// sorted and reduced. Every step also has a dual form, with cofacets for facets and time reversed.

#include <concepts>
#include <cstdint>

#include <cofacet/complex/cell_lists.hpp>
#include <cofacet/core/progress.hpp>

namespace cofacet::detail::morse {

enum class Role : std::uint8_t {
  kCritical = 0,
  kRises = 1,  ///< Matched with a cofacet.
  kFalls = 2,  ///< Matched with a facet.
};

/// Orders the cells of one degree. The low half of `tie` is the cell. Critical cells of equal value
/// are in the order of their numbers, and no gradient path leads from a matched cell to a later
/// critical one (in the dual form, to an earlier one).
struct Place {
  double value;
  std::uint64_t tie;
};

/// The two nodes of a link: the vertices of an edge or, in the dual form, the top cells at a facet.
struct Ends {
  Cell first;    ///< kNoCell for the outside.
  Cell second;   ///< The same.
  bool twisted;  ///< Whether both have the same incidence number.
};

template <class T>
concept MatchedCells =
    requires(const T cells, int k, Cell cell, void visit(Cell, int), Index* row, Monitor& monitor) {
      { cells.top() } -> std::same_as<int>;
      // Whether no cell of degree top() - 1 has over two cofacets, so that the dual `ends` exist.
      { cells.has_dual_graph() } -> std::same_as<bool>;
      // A bit for each cell number.
      { cells.critical_bits(k, monitor) } -> std::same_as<Buffer<std::uint64_t>>;
      { cells.value(k, cell) } -> std::same_as<double>;
      { cells.role(k, cell) } -> std::same_as<Role>;
      { cells.mate(k, cell) } -> std::same_as<Cell>;
      { cells.template place<true>(k, cell, true) } -> std::same_as<Place>;
      // Visits each facet with its incidence number.
      cells.template for_each_face<true>(k, cell, visit);
      { cells.template ends<true>(cell) } -> std::same_as<Ends>;
      // Numbers the vertices, or the top cells, densely below `slots`, which kNoCell is not.
      { cells.slot(cell) } -> std::same_as<Cell>;
      { cells.slots(k) } -> std::same_as<Index>;
      // A row of `width` numbers names a cell in a chain. A diagram names its witness.
      { cells.width(k) } -> std::same_as<Index>;
      { cells.witness_width(k) } -> std::same_as<Index>;
      cells.name_in_chain(k, cell, row);
      { cells.witness(cell) } -> std::same_as<Cell>;
      cells.name_witness(k, cell, row);
    };

}  // namespace cofacet::detail::morse
