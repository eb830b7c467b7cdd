#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

#include <cofacet/core/index.hpp>
#include <cofacet/core/memory.hpp>

namespace cofacet {

/// The number of a cell among those of its degree.
using Cell = std::uint32_t;

inline constexpr Cell kNoCell = ~Cell{0};

/// For each cell of one degree a list of other cells, such as its facets, in one flat array.
class CellLists {
 public:
  CellLists() = default;

  /// Lists that are all `width` > 0 long. Their signs alternate, from +1.
  CellLists(Index width, Buffer<Cell> entries)
      : size_(std::ssize(entries) / width), width_(width), entries_(std::move(entries)) {}

  /// List i runs from `starts[i]` to `starts[i + 1]`. `signs` has +1 or -1 for each entry, or is
  /// empty if they alternate.
  CellLists(Buffer<Index> starts, Buffer<Cell> entries, Buffer<std::int8_t> signs = {})
      : size_(std::ssize(starts) - 1),
        starts_(std::move(starts)),
        entries_(std::move(entries)),
        signs_(std::move(signs)) {}

  /// `count` empty lists.
  explicit CellLists(Index count) : size_(count) {}

  [[nodiscard]] Index size() const { return size_; }
  /// Where a list starts in `entries`; `start(size())` is where the last one ends.
  [[nodiscard]] Index start(Index list) const {
    return starts_.empty() ? list * width_ : starts_[list];
  }
  [[nodiscard]] std::span<const Cell> operator[](Index list) const {
    return {entries_.data() + start(list), entries_.data() + start(list + 1)};
  }
  /// The incidence number of `(*this)[list][position]`.
  [[nodiscard]] int sign(Index list, Index position) const {
    return signs_.empty() ? 1 - 2 * static_cast<int>(position % 2) : signs_[start(list) + position];
  }
  [[nodiscard]] std::span<const Cell> entries() const { return entries_; }

  /// For each of the `targets` cells, the lists that hold it, in rising order, with the same signs.
  [[nodiscard]] CellLists transposed(Index targets) const;

 private:
  Index size_ = 0;
  Index width_ = 0;
  Buffer<Index> starts_;
  Buffer<Cell> entries_;
  Buffer<std::int8_t> signs_;
};

/// The items 0 to `items` - 1, in rising order within the list that `key(item)` names.
template <class Key>
[[nodiscard]] CellLists group_by(Index lists, Index items, const Key& key) {
  Buffer<Index> starts(lists + 2, 0);
  for (Index item = 0; item < items; ++item) ++starts[Index{key(item)} + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<Cell> entries(items);
  for (Index item = 0; item < items; ++item) entries[starts[Index{key(item)} + 1]++] = item;
  starts.pop_back();
  return {std::move(starts), std::move(entries)};
}

}  // namespace cofacet
