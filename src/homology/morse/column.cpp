#include "homology/morse/column.hpp"

namespace cofacet::detail::morse {

std::span<Term> combined(std::span<Term> terms, PrimeField field) {
  std::sort(terms.begin(), terms.end(), [](Term a, Term b) { return a.cell < b.cell; });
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

}  // namespace cofacet::detail::morse
