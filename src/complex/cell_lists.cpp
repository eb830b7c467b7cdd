#include <cofacet/complex/cell_lists.hpp>

namespace cofacet {

CellLists CellLists::transposed(Index targets) const {
  Buffer<Index> starts(targets + 2, 0);
  for (const Index target : entries_) ++starts[target + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<Cell> entries(entries_.size());
  Buffer<std::int8_t> signs(entries_.size());
  for (Index list = 0; list < size_; ++list) {
    const auto cells = (*this)[list];
    for (Index i = 0; i < std::ssize(cells); ++i) {
      const Index place = starts[Index{cells[i]} + 1]++;
      entries[place] = list;
      signs[place] = sign(list, i);
    }
  }
  starts.pop_back();
  return {std::move(starts), std::move(entries), std::move(signs)};
}

}  // namespace cofacet
