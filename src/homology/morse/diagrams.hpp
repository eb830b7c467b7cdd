#pragma once

// From a pairing to the public result: diagrams, and representatives on request.

#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <cofacet/homology/persistence.hpp>

#include "homology/morse/chains.hpp"
#include "homology/morse/reduction.hpp"

namespace cofacet::detail::morse {

inline constexpr double kNever = std::numeric_limits<double>::infinity();

/// The highest degree to report: `max_dim`, or else `otherwise`.
/// @throws std::invalid_argument if it is out of range.
[[nodiscard]] int checked_max_dim(std::optional<Index> max_dim, int otherwise);

/// The bar that a critical k-cell starts.
[[nodiscard]] inline Bar bar_at(const Pairing& pairing, int k, Index position) {
  const Critical& birth = pairing[k][position];
  return {birth.value, birth.is_paired() ? pairing[k + 1][birth.partner()].value : kNever};
}

/// The positions of the critical k-cells that start bars, in the order of a diagram.
[[nodiscard]] Buffer<std::uint64_t> bar_order(const Pairing& pairing, int k, Monitor& monitor);

/// The cells that start and end a bar; kNoCell if none ends it.
using BarCells = std::pair<Cell, Cell>;

/// Looks up the bars that start at `positions`.
void gather_bars(const Pairing& pairing, int k, std::span<const std::uint64_t> positions, Bar* bars,
                 BarCells* cells);

/// Puts the rows in lexicographic order.
void sort_rows(Chain& chain);

/// The diagram of degree k, without its significant bars.
template <MatchedCells Cells>
[[nodiscard]] Diagram diagram_of(const Cells& cells, const Pairing& pairing, int k,
                                 std::span<const std::uint64_t> order, Monitor& monitor) {
  const Index count = std::ssize(order);
  Diagram diagram;
  const Index births = diagram.birth_width = cells.width(k);
  const Index deaths = diagram.death_width = cells.width(k + 1);
  require_memory(8.0 * static_cast<double>(count * (2 + births + deaths)), "The diagram");
  parallel_for(3, count > kGrain ? get_threads() : 1, monitor, [&](Index task, int /*worker*/) {
    if (task == 0) resize_large(diagram.death_simplices, count * deaths);
    if (task == 1) resize_large(diagram.birth_simplices, count * births);
    if (task == 2) resize_large(diagram.bars, count);
  });
  parallel_ranges(count, kGrain / 4, monitor, [&](Index begin, Index end) {
    std::vector<BarCells> ends(end - begin);
    gather_bars(pairing, k, order.subspan(begin, end - begin), &diagram.bars[begin], ends.data());
    for (Index i = begin; i < end; ++i) {
      const auto [birth, death] = ends[i - begin];
      cells.name_in_diagram(k, birth, &diagram.birth_simplices[i * births]);
      Index* row = &diagram.death_simplices[i * deaths];
      if (death == kNoCell) {
        std::fill_n(row, deaths, -1);
      } else {
        cells.name_in_diagram(k + 1, death, row);
      }
    }
  });
  return diagram;
}

/// A filtration with its pairing, which is all that its representatives need.
template <MatchedCells Cells>
class Solved : public Representatives {
 public:
  Solved(Cells cells, int max_dim, PrimeField field, Monitor& monitor)
      : cells_(std::move(cells)),
        field_(field),
        pairing_(pair_cells(cells_, max_dim, field, monitor)) {
    monitor.begin("sorting the bars", 1);
    for (int k = 0; k <= max_dim; ++k) orders_.push_back(bar_order(pairing_, k, monitor));
  }

  [[nodiscard]] const Cells& cells() const { return cells_; }
  [[nodiscard]] const Pairing& pairing() const { return pairing_; }
  [[nodiscard]] std::span<const std::uint64_t> order(int k) const { return orders_[k]; }

  /// The diagrams, without their significant bars.
  [[nodiscard]] Persistence result(Monitor& monitor) const {
    Persistence result;
    result.field = static_cast<int>(field_.prime());
    for (int k = 0; k < std::ssize(orders_); ++k) {
      result.diagrams.push_back(diagram_of(cells_, pairing_, k, orders_[k], monitor));
    }
    return result;
  }

  [[nodiscard]] Chain cycle(int k, Index bar, Monitor& monitor) const override {
    monitor.begin("tracing a cycle", 1);
    return named(k, cycle_of(cells_, pairing_, k, birth_of(k, bar), field_, monitor));
  }

  [[nodiscard]] Chain cocycle(int k, Index bar, Monitor& monitor) const override {
    monitor.begin("tracing a cocycle", 1);
    const Cell birth = birth_of(k, bar);
    const double death = bar_at(pairing_, k, birth).death;
    auto terms = reduced_chain<true>(cells_, pairing_, k, birth, field_, monitor).terms;
    std::erase_if(terms, [&](Term term) { return cells_.value(k, term.cell) >= death; });
    return named(k, terms);
  }

 private:
  [[nodiscard]] Cell birth_of(int k, Index bar) const {
    if (k < 0 || k >= std::ssize(orders_) || bar < 0 || bar >= std::ssize(orders_[k])) {
      throw std::out_of_range(concat("There is no bar ", bar, " of degree ", k, "."));
    }
    return static_cast<Cell>(orders_[k][bar]);
  }

  [[nodiscard]] Chain named(int k, const std::vector<Term>& terms) const {
    Chain chain{.simplices = {}, .coefficients = {}, .width = cells_.width(k)};
    chain.simplices.resize(terms.size() * chain.width);
    for (const Term& term : terms) {
      cells_.name_in_chain(k, term.cell, &chain.simplices[chain.coefficients.size() * chain.width]);
      chain.coefficients.push_back(term.coefficient);
    }
    sort_rows(chain);
    return chain;
  }

  Cells cells_;
  PrimeField field_;
  Pairing pairing_;
  std::vector<Buffer<std::uint64_t>> orders_;
};

/// Representatives that keep only the problem until the first request.
template <class Problem>
[[nodiscard]] std::shared_ptr<const Representatives> solved_on_request(
    std::shared_ptr<const Problem> problem) {
  return deferred_representatives([problem = std::move(problem)](Monitor& monitor) {
    return std::make_shared<decltype(problem->solve(monitor))>(problem->solve(monitor));
  });
}

}  // namespace cofacet::detail::morse
