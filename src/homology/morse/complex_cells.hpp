#pragma once

#include <array>
#include <vector>

#include <cofacet/homology/filtration.hpp>

#include "homology/morse/cells.hpp"

namespace cofacet::detail::morse {

/// Where a cell goes by its number rather than its vertices.
struct Numbered {
  bool pairs;
  bool chains;
};

/// A filtered complex up to some degree, matched by its apparent pairs of length zero (Bauer 2021):
/// a cell and its last facet, if the cell is also that facet's first cofacet.
class ComplexCells {
 public:
  /// Both arguments must outlive it, and their sizes must agree.
  /// @throws std::invalid_argument on NaN, or a face that enters after its cell, in any degree.
  ComplexCells(const Complex& complex, const Filtration& filtration, int top, Numbered numbered,
               Monitor& monitor);

  [[nodiscard]] int top() const { return static_cast<int>(degrees_.size()) - 1; }
  [[nodiscard]] bool has_dual_graph() const { return !sides_.empty(); }
  [[nodiscard]] Buffer<std::uint64_t> critical_bits(int k, Monitor& monitor) const;

  [[nodiscard]] double value(int k, Cell cell) const { return degrees_[k].values[cell]; }
  [[nodiscard]] Role role(int k, Cell cell) const { return degrees_[k].roles[cell]; }
  [[nodiscard]] Cell mate(int k, Cell cell) const { return degrees_[k].mates[cell]; }
  template <bool Dual>
  [[nodiscard]] Place place(int k, Cell cell, bool /*matched*/) const {
    return {value(k, cell), cell};
  }

  template <bool Dual, class Visit>
  void for_each_face(int k, Cell cell, const Visit& visit) const {
    const CellLists& lists = Dual ? complex_.cofacets(k) : *degrees_[k].facets;
    const std::span<const Cell> faces = lists[cell];
    for (Index i = 0; i < std::ssize(faces); ++i) visit(faces[i], lists.sign(cell, i));
  }

  template <bool Dual>
  [[nodiscard]] Ends ends(Cell link) const {
    if constexpr (Dual) {
      const auto [first, second] = sides_[link];
      const auto cell = [](Cell side) { return side == kNoCell ? kNoCell : side / 2; };
      return {cell(first), cell(second), (first ^ second) % 2 == 0};
    }
    const std::span<const Cell> vertices = (*degrees_[1].facets)[link];
    return {vertices[0], vertices[1], false};
  }
  [[nodiscard]] Cell slot(Cell node) const { return node; }
  [[nodiscard]] Index slots(int k) const { return complex_.size(k); }

  [[nodiscard]] Index width(int k) const { return width(k, numbered_.chains); }
  void name_in_chain(int k, Cell cell, Index* row) const { name(k, cell, numbered_.chains, row); }
  [[nodiscard]] Cell witness(Cell cell) const { return cell; }
  [[nodiscard]] Index witness_width(int k) const { return width(k, numbered_.pairs); }
  void name_witness(int k, Cell cell, Index* row) const { name(k, cell, numbered_.pairs, row); }

  /// These lower the peak of memory. After the last, only vertices have roles and mates.
  void trim_memory() const;
  void drop_dual_graph();
  void drop_matching();

 private:
  struct Degree {
    const double* values;
    const CellLists* vertices;
    const CellLists* facets;
    Index width;
    Buffer<Role> roles;
    Buffer<Cell> mates;
  };

  [[nodiscard]] Index width(int k, bool by_number) const {
    return by_number ? 1 : k <= top() ? degrees_[k].width : k + 1;
  }
  void name(int k, Cell cell, bool by_number, Index* row) const;
  void match(int k, const Filtration& filtration, Monitor& monitor);
  void find_sides(Monitor& monitor);

  const Complex& complex_;
  Numbered numbered_;
  bool labelled_ = false;
  std::vector<Degree> degrees_;
  /// For each facet of a top cell: twice each cofacet, plus 1 if the incidence is negative.
  Buffer<std::array<Cell, 2>> sides_;
};

}  // namespace cofacet::detail::morse
