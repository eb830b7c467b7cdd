#pragma once

#include <algorithm>
#include <span>

#include <cofacet/complex/cell_lists.hpp>

namespace cofacet::detail {

/// Whether a table over all `total` cells costs no more than handling `count` of them by search.
inline bool worth_a_table(Index count, Index total) { return 32 * count >= total; }

/// The position of each of some rising cells.
class Renumbering {
 public:
  Renumbering(std::span<const Cell> kept, Index total) : kept_(kept) {
    if (!worth_a_table(std::ssize(kept), total)) return;
    table_.resize(total);
    for (Cell i = 0; i < kept.size(); ++i) table_[kept[i]] = i;
  }
  Cell operator()(Cell cell) const {
    if (!table_.empty()) return table_[cell];
    return static_cast<Cell>(std::ranges::lower_bound(kept_, cell) - kept_.begin());
  }

 private:
  std::span<const Cell> kept_;
  Buffer<Cell> table_;
};

}  // namespace cofacet::detail
