#include "homology/morse/complex_cells.hpp"

#include <atomic>
#include <cmath>

#include <cofacet/core/errors.hpp>

#include "homology/morse/critical_cells.hpp"

namespace cofacet::detail::morse {
namespace {

Index widest(const Complex& complex, int k) {
  if (complex.is_simplicial()) return k + 1;
  Index width = 0;
  const CellLists& cells = complex.cells(k);
  for (Index i = 0; i < cells.size(); ++i) width = std::max(width, std::ssize(cells[i]));
  return width;
}

/// Throws for the first fault among the k-cells, whichever one a thread met.
void check_degree(const Complex& complex, const Filtration& filtration, int k) {
  const CellLists& facets = complex.facets(k);
  for (Cell cell = 0; cell < filtration[k].size(); ++cell) {
    const double value = filtration[k][cell];
    if (std::isnan(value)) throw FiltrationError(complex, filtration, k, cell, kNoCell);
    if (k == 0) continue;
    for (const Cell facet : facets[cell]) {
      if (filtration[k - 1][facet] > value) {
        throw FiltrationError(complex, filtration, k, cell, facet);
      }
    }
  }
}

void lower_to(Cell& target, Cell value) {
  const std::atomic_ref shared(target);
  for (Cell seen = shared.load(std::memory_order_relaxed);
       value < seen && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed);) {
  }
}

}  // namespace

ComplexCells::ComplexCells(const Complex& complex, const Filtration& filtration, int top,
                           Numbered numbered, Monitor& monitor)
    : complex_(complex), numbered_(numbered) {
  const auto last = static_cast<Vertex>(complex.size(0) - 1);
  labelled_ = complex.size(0) > 0 && (complex.label(0) != 0 || complex.label(last) != last);
  Index total = 0;
  for (int k = 0; k <= top; ++k) {
    degrees_.push_back({filtration[k].data(), &complex.cells(k), &complex.facets(k),
                        widest(complex, k), Buffer<Role>(complex.size(k)),
                        Buffer<Cell>(complex.size(k))});
    total += complex.size(k);
  }
  monitor.begin("matching cells", total);
  parallel_for(top + 2, total > kGrain ? get_threads() : 1, monitor, [&](Index task, int /*id*/) {
    if (task == 0) return find_sides(monitor);
    std::ranges::fill(degrees_[task - 1].roles, Role::kCritical);
    std::ranges::fill(degrees_[task - 1].mates, kNoCell);
  });
  if (top >= 0) check_degree(complex, filtration, 0);
  for (int k = 1; k <= top; ++k) match(k, filtration, monitor);
  for (int k = top + 1; k <= complex.dim(); ++k) check_degree(complex, filtration, k);
}

void ComplexCells::match(int k, const Filtration& filtration, Monitor& monitor) {
  Degree& lower = degrees_[k - 1];
  Degree& upper = degrees_[k];
  const Index count = complex_.size(k);
  // Each cell notes its last facet of equal value, and each facet its first such cofacet. A facet
  // that falls is in no other apparent pair.
  std::atomic<bool> faulty = false;
  parallel_ranges(count, kGrain, monitor, [&](Index begin, Index end) {
    bool valid = true;
    std::vector<std::pair<Cell, Cell>> ties(upper.facets->start(end) - upper.facets->start(begin));
    auto tie = ties.begin();
    for (auto cell = static_cast<Cell>(begin); cell < end; ++cell) {
      const double value = upper.values[cell];
      Cell past_last = 0;
      for (const Cell facet : (*upper.facets)[cell]) {
        const bool equal = lower.values[facet] == value;
        valid &= lower.values[facet] <= value;
        past_last = std::max(past_last, (facet + 1) & -Cell{equal});
        *tie = {facet, cell};
        tie += equal;
      }
      upper.mates[cell] = past_last - 1;
    }
    for (const auto& [facet, cell] : std::span(ties.begin(), tie)) {
      if (lower.roles[facet] != Role::kFalls) lower_to(lower.mates[facet], cell);
    }
    if (!valid) faulty = true;
    monitor.advance(end - begin);
  });
  if (faulty) check_degree(complex_, filtration, k);
  parallel_ranges(count, kGrain, monitor, [&](Index begin, Index end) {
    for (auto cell = static_cast<Cell>(begin); cell < end; ++cell) {
      const Cell facet = upper.mates[cell];
      if (facet == kNoCell) continue;
      // The mate of a facet that falls is of another degree, and only by chance this number.
      const std::atomic_ref role(lower.roles[facet]);
      if (lower.mates[facet] == cell && role.load(std::memory_order_relaxed) != Role::kFalls) {
        role.store(Role::kRises, std::memory_order_relaxed);
        upper.roles[cell] = Role::kFalls;
      } else {
        upper.mates[cell] = kNoCell;
      }
    }
  });
}

void ComplexCells::find_sides(Monitor& monitor) {
  if (top() < 2) return;
  const CellLists& facets = *degrees_.back().facets;
  const Index links = complex_.size(top() - 1);
  if (std::ssize(facets.entries()) > 2 * links || facets.size() >= kNoCell / 2) return;
  Buffer<std::array<Cell, 2>> sides(links, {kNoCell, kNoCell});
  Cell overflow = kNoCell;
  for (Cell cell = 0; cell < facets.size(); ++cell) {
    if (cell % (16 * kGrain) == 0) monitor.poll();
    for_each_face<false>(top(), cell, [&](Cell facet, int sign) {
      overflow &= sides[facet][1];
      sides[facet] = {2 * cell + (sign < 0), sides[facet][0]};
    });
    if (overflow != kNoCell) return;
  }
  sides_ = std::move(sides);
}

void ComplexCells::trim_memory() const {
  // Only large solids leave holes that are worth the time to return.
  if (complex_.size(3) > 1 << 18) return_freed_memory();
}

void ComplexCells::drop_dual_graph() {
  sides_ = Buffer<std::array<Cell, 2>>();
  trim_memory();
}

void ComplexCells::drop_matching() {
  for (int k = 1; k <= top(); ++k) {
    degrees_[k].roles = Buffer<Role>();
    degrees_[k].mates = Buffer<Cell>();
  }
  trim_memory();
}

Buffer<std::uint64_t> ComplexCells::critical_bits(int k, Monitor& monitor) const {
  const Buffer<Role>& roles = degrees_[k].roles;
  Buffer<std::uint64_t> bits(ceil_div(std::ssize(roles), 64));
  parallel_ranges(std::ssize(bits), kGrain / 8, monitor, [&](Index begin, Index end) {
    for (Index word = begin; word < end; ++word) {
      std::uint64_t found = 0;
      for (Index i = std::min(std::ssize(roles), 64 * word + 64); i-- > 64 * word;) {
        found = 2 * found + (roles[i] == Role::kCritical);
      }
      bits[word] = found;
    }
  });
  return bits;
}

void ComplexCells::name(int k, Cell cell, bool by_number, Index* row) const {
  if (by_number) {
    *row = cell;
    return;
  }
  const std::span<const Cell> vertices = (*degrees_[k].vertices)[cell];
  if (vertices.empty()) {
    // A builder dropped them to save memory. Facet i lacks vertex i, and facet 0 keeps the last.
    for (int i = k; i > 0; cell = (*degrees_[i].facets)[cell][i], --i) {
      Cell last = cell;
      for (int j = i; j > 0; --j) last = (*degrees_[j].facets)[last][0];
      row[i] = last;
    }
    row[0] = cell;
    return;
  }
  for (Index i = 0; i < degrees_[k].width; ++i) {
    row[i] = i >= std::ssize(vertices) ? -1 : labelled_ ? complex_.label(vertices[i]) : vertices[i];
  }
}

}  // namespace cofacet::detail::morse
