#include "homology/morse/diagrams.hpp"

#include <numeric>

#include "homology/morse/key_order.hpp"
#include "homology/rips/engine.hpp"

namespace cofacet::detail::morse {

int checked_max_dim(std::optional<Index> max_dim, int otherwise) {
  if (max_dim) check_options(*max_dim, kNever, 2);
  return static_cast<int>(max_dim.value_or(std::max(otherwise, 0)));
}

Buffer<std::uint64_t> bar_order(const Pairing& pairing, int k, Monitor& monitor) {
  if (k >= std::ssize(pairing)) return {};
  const auto has_length = [&](Index i) {
    if (pairing[k][i].is_death()) return false;
    const Bar bar = bar_at(pairing, k, i);
    return bar.birth < bar.death;
  };
  const auto key = [&](Index i) {
    const Bar bar = bar_at(pairing, k, i);
    return SortKey{bar.birth - bar.death, bar.birth};
  };
  return key_order(pairing[k].size(), has_length, key, monitor);
}

void gather_bars(const Pairing& pairing, int k, std::span<const std::uint64_t> positions, Bar* bars,
                 BarCells* cells) {
  // Two loops, so that the cache misses of each overlap.
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const Critical& birth = pairing[k][static_cast<Index>(positions[i])];
    bars[i] = {birth.value, kNever};
    cells[i] = {birth.cell, birth.is_paired() ? birth.partner() : kNoCell};
  }
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (cells[i].second == kNoCell) continue;
    const Critical& death = pairing[k + 1][cells[i].second];
    bars[i].death = death.value;
    cells[i].second = death.value == kNever ? kNoCell : death.cell;
  }
}

void sort_rows(Chain& chain) {
  const auto row = [&](Index i) {
    return std::span(chain.simplices).subspan(i * chain.width, chain.width);
  };
  const auto before = [&](Index a, Index b) {
    return std::ranges::lexicographical_compare(row(a), row(b));
  };
  std::vector<Index> order(chain.coefficients.size());
  std::iota(order.begin(), order.end(), Index{0});
  if (std::ranges::is_sorted(order, before)) return;
  std::ranges::stable_sort(order, before);
  Chain sorted{.simplices = {}, .coefficients = {}, .width = chain.width};
  for (const Index i : order) {
    sorted.simplices.insert(sorted.simplices.end(), row(i).begin(), row(i).end());
    sorted.coefficients.push_back(chain.coefficients[i]);
  }
  chain = std::move(sorted);
}

}  // namespace cofacet::detail::morse
