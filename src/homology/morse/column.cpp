#include "homology/morse/column.hpp"

#include <functional>

#include <cofacet/core/polled.hpp>

namespace cofacet::detail::morse {
namespace {

constexpr auto kByCell = [](Term a, Term b) { return a.cell < b.cell; };

std::span<Term> add_runs(std::span<Term> terms, PrimeField field) {
  auto kept = terms.begin();
  for (auto next = terms.begin(); next != terms.end();) {
    Term sum = *next++;
    for (; next != terms.end() && next->cell == sum.cell; ++next) {
      sum.coefficient = field.add(sum.coefficient, next->coefficient);
    }
    if (sum.coefficient != 0) *kept++ = sum;
  }
  return {terms.begin(), kept};
}

}  // namespace

std::span<Term> combined(std::span<Term> terms, PrimeField field) {
  std::ranges::sort(terms, kByCell);
  return add_runs(terms, field);
}

void combine(std::vector<Term>& terms, PrimeField field, Monitor& monitor) {
  Polled by_cell(monitor, kByCell);
  std::ranges::sort(terms, std::ref(by_cell));
  terms.resize(add_runs(terms, field).size());
}

}  // namespace cofacet::detail::morse
