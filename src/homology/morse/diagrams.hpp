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

/// A bar with the witnesses of its ends; kNoCell if nothing ends it.
struct BarRecord {
  Bar bar;
  Cell birth;
  Cell death;
};

/// The positions of the bars that have a length, in the order of a diagram.
[[nodiscard]] Buffer<std::uint64_t> bar_order(std::span<const BarRecord> records, Monitor& monitor);

/// Puts the rows in lexicographic order.
void sort_rows(Chain& chain, Monitor& monitor);

/// Writes a record for each critical k-cell, of length zero if it starts no bar.
template <MatchedCells Cells>
void record_bars(const Cells& cells, const Pairing& pairing, int k, Buffer<BarRecord>& records,
                 Monitor& monitor) {
  records.clear();
  if (k >= std::ssize(pairing)) return;
  records.resize(pairing[k].size());
  parallel_ranges(pairing[k].size(), kGrain, monitor, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const Critical& birth = pairing[k][i];
      BarRecord& record = records[i];
      record = {birth.is_death() ? Bar{0, 0} : bar_at(pairing, k, i), kNoCell, kNoCell};
      if (record.bar.birth == record.bar.death) continue;
      record.birth = cells.witness(birth.cell);
      if (record.bar.death == kNever) continue;
      record.death = cells.witness(pairing[k + 1][birth.partner()].cell);
    }
  });
}

/// The diagram of degree k, without its significant bars.
template <MatchedCells Cells>
[[nodiscard]] Diagram diagram_of(const Cells& cells, int k, std::span<const BarRecord> records,
                                 std::span<const std::uint64_t> order, Monitor& monitor) {
  const Index count = std::ssize(order);
  Diagram diagram;
  const Index births = diagram.birth_width = cells.witness_width(k);
  const Index deaths = diagram.death_width = cells.witness_width(k + 1);
  require_memory(8.0 * static_cast<double>(count * (2 + births + deaths)), "The diagram");
  parallel_for(3, count > kGrain ? get_threads() : 1, monitor, [&](Index task, int /*worker*/) {
    if (task == 0) resize_large(diagram.death_simplices, count * deaths);
    if (task == 1) resize_large(diagram.birth_simplices, count * births);
    if (task == 2) resize_large(diagram.bars, count);
  });
  parallel_ranges(count, kGrain / 4, monitor, [&](Index begin, Index end) {
    // A loop of its own, so that its cache misses overlap.
    Buffer<BarRecord> sorted(end - begin);
    for (Index i = begin; i < end; ++i) sorted[i - begin] = records[order[i]];
    for (Index i = begin; i < end; ++i) {
      const auto [bar, birth, death] = sorted[i - begin];
      diagram.bars[i] = bar;
      cells.name_witness(k, birth, &diagram.birth_simplices[i * births]);
      Index* row = &diagram.death_simplices[i * deaths];
      if (death == kNoCell) {
        std::fill_n(row, deaths, -1);
      } else {
        cells.name_witness(k + 1, death, row);
      }
    }
  });
  return diagram;
}

/// A filtration with its pairing, which is all that its representatives need.
template <MatchedCells Cells>
class Solved : public Representatives {
 public:
  /// `result`, unless null, gets the diagrams without their significant bars. They then take the
  /// memory that representatives need, so ask for none.
  Solved(Cells cells, int max_dim, PrimeField field, Persistence* result, Monitor& monitor)
      : cells_(std::move(cells)),
        field_(field),
        pairing_(pair_cells(cells_, max_dim, field, monitor)) {
    monitor.begin("sorting the bars", 1);
    if constexpr (requires { cells_.drop_matching(); }) {
      if (result != nullptr) cells_.drop_matching();
    }
    Buffer<BarRecord> records;
    for (int k = std::min<int>(max_dim, std::ssize(pairing_) - 1); k >= 0; --k)
      records.reserve(pairing_[k].size());
    for (int k = 0; k <= max_dim; ++k) {
      record_bars(cells_, pairing_, k, records, monitor);
      orders_.push_back(bar_order(records, monitor));
      if (result == nullptr) continue;
      result->diagrams.push_back(diagram_of(cells_, k, records, orders_[k], monitor));
    }
    if (result != nullptr) result->field = static_cast<int>(field.prime());
  }

  [[nodiscard]] const Cells& cells() const { return cells_; }
  [[nodiscard]] const Pairing& pairing() const { return pairing_; }
  [[nodiscard]] std::span<const std::uint64_t> order(int k) const { return orders_[k]; }

  [[nodiscard]] Chain cycle(int k, Index bar, Monitor& monitor) const override {
    monitor.begin("tracing a cycle", 1);
    return named(k, cycle_of(cells_, pairing_, k, birth_of(k, bar), field_, monitor), monitor);
  }

  [[nodiscard]] Chain cocycle(int k, Index bar, Monitor& monitor) const override {
    monitor.begin("tracing a cocycle", 1);
    const Cell birth = birth_of(k, bar);
    const double death = bar_at(pairing_, k, birth).death;
    auto terms = reduced_chain<true>(cells_, pairing_, k, birth, field_, monitor).terms;
    std::erase_if(terms, [&](Term term) { return cells_.value(k, term.cell) >= death; });
    return named(k, terms, monitor);
  }

 private:
  [[nodiscard]] Cell birth_of(int k, Index bar) const {
    if (k < 0 || k >= std::ssize(orders_) || bar < 0 || bar >= std::ssize(orders_[k])) {
      throw std::out_of_range(concat("There is no bar ", bar, " of degree ", k, "."));
    }
    return static_cast<Cell>(orders_[k][bar]);
  }

  [[nodiscard]] Chain named(int k, const std::vector<Term>& terms, Monitor& monitor) const {
    Chain chain{.simplices = {}, .coefficients = {}, .width = cells_.width(k)};
    require_memory(8.0 * static_cast<double>(terms.size()) * static_cast<double>(chain.width),
                   concat("A chain of ", terms.size(), " cells in rows of ", chain.width));
    resize_large(chain.simplices, terms.size() * chain.width);
    for (const Term& term : terms) {
      if (chain.coefficients.size() % kGrain == 0) monitor.poll();
      cells_.name_in_chain(k, term.cell, &chain.simplices[chain.coefficients.size() * chain.width]);
      chain.coefficients.push_back(term.coefficient);
    }
    sort_rows(chain, monitor);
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
    return std::make_shared<decltype(problem->solve(nullptr, monitor))>(
        problem->solve(nullptr, monitor));
  });
}

}  // namespace cofacet::detail::morse
