#include "homology/morse/critical_cells.hpp"

#include <algorithm>

#include <cofacet/core/errors.hpp>

#include "homology/morse/key_order.hpp"

namespace cofacet::detail::morse {

void CriticalCells::count_bits() {
  before_.resize(bits_.size());
  Index count = 0;
  for (std::size_t word = 0; word < bits_.size(); ++word) {
    before_[word] = static_cast<Cell>(count);
    if (bits_[word] != 0) count += std::popcount(bits_[word]);
  }
  if (count >= Critical::kUnpaired - 1) {
    throw OutOfMemory(concat("The filtration has ", count,
                             " critical cells of one degree, and the limit is 2**31."));
  }
  list_.resize(count);
}

Index CriticalCells::count_unpaired() const {
  return size() - std::ranges::count_if(list_, &Critical::is_paired);
}

Buffer<std::uint64_t> unpaired_in_order(bool dual, const CriticalCells& cells, Monitor& monitor) {
  Buffer<std::uint64_t> order = key_order(
      cells.size(), [&](Index i) { return !cells[i].is_paired(); },
      [&](Index i) { return SortKey{cells[i].value, 0}; }, monitor);
  if (dual) std::ranges::reverse(order);
  return order;
}

}  // namespace cofacet::detail::morse
