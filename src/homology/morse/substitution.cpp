#include "homology/morse/substitution.hpp"

namespace cofacet::detail::morse {

Substitution::Substitution(Index rows, PrimeField field, Monitor& monitor)
    : field_(field), monitor_(monitor), pivots_(rows), sums_(rows + 1), totals_(rows, 0) {}

Cell Substitution::add(StoredColumn column) {
  ++now_;
  Sum& sum = sums_.back() = {column.terms, column.size};
  const auto last_term = [&] { return std::ranges::max_element(sum.span(), {}, &Term::cell); };
  auto last = last_term();
  if (sum.size > 0 && is_pivot(last->cell)) {
    bring_up_to_date(static_cast<Cell>(sums_.size() - 1));
    last = last_term();
  }
  if (sum.size == 0) return kNoCell;
  const Term pivot = std::exchange(*last, sum.span().back());
  --sum.size;
  if (field_.prime() != 2) {
    const Coefficient scale = field_.negate(field_.divide(1, pivot.coefficient));
    for (Term& term : sum.span()) term.coefficient = field_.multiply(term.coefficient, scale);
  }
  sums_[pivot.cell] = sum;
  pivots_[pivot.cell] = true;
  return pivot.cell;
}

void Substitution::bring_up_to_date(Cell row) {
  stack_.push_back(row);
  while (!stack_.empty()) {
    Sum& sum = sums_[stack_.back()];
    if (sum.checked != now_) {
      const std::size_t depth = stack_.size();
      bool stale = false;
      for (const Term& term : sum.span()) {
        if (!is_pivot(term.cell)) continue;
        stale = true;
        const Sum& inner = sums_[term.cell];
        if (inner.size > 0 && inner.checked != now_) stack_.push_back(term.cell);
      }
      work_ += sum.size + 1;
      if (work_ > 16 * kGrain) {
        work_ = 0;
        monitor_.poll();
      }
      if (stack_.size() > depth) continue;
      if (stale) substitute(sum);
      sum.checked = now_;
    }
    stack_.pop_back();
  }
}

void Substitution::accumulate(Cell row, Coefficient coefficient) {
  if (totals_[row] == 0) touched_.push_back(row);
  totals_[row] = static_cast<std::uint16_t>(field_.add(totals_[row], coefficient));
}

void Substitution::substitute(Sum& sum) {
  touched_.clear();
  for (const auto [row, times] : sum.span()) {
    if (!is_pivot(row)) {
      accumulate(row, times);
      continue;
    }
    for (const Term& term : sums_[row].span()) {
      accumulate(term.cell, field_.multiply(term.coefficient, times));
    }
    work_ += sums_[row].size;
  }
  std::erase_if(touched_, [&](Cell row) { return totals_[row] == 0; });
  if (touched_.size() > sum.size) {
    constexpr std::size_t kPage = std::size_t{1} << 15;
    if (pages_.empty() || pages_.back().size() + touched_.size() > pages_.back().capacity()) {
      pages_.emplace_back().reserve(std::max(kPage, touched_.size()));
    }
    Buffer<Term>& page = pages_.back();
    sum.terms = page.data() + page.size();
    page.resize(page.size() + touched_.size());
  }
  sum.size = 0;
  for (const Cell row : touched_) {
    if (totals_[row] != 0) sum.terms[sum.size++] = {row, std::exchange(totals_[row], 0)};
  }
}

}  // namespace cofacet::detail::morse
