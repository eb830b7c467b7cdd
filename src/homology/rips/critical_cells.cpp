#include "homology/rips/critical_cells.hpp"

#include <utility>

#include <cofacet/core/threads.hpp>

namespace cofacet::detail {

std::vector<CriticalCells> sort_cells(const EdgeFiltration& filtration,
                                      std::span<const CriticalCells> lists, Monitor& monitor) {
  struct Source {
    const CriticalCells* list;
    CriticalCells::Group group;
  };
  std::vector<Index> first = {0};
  for (const auto& list : lists) first.push_back(first.back() + std::ssize(list.groups()));
  if (first.back() > UINT32_MAX) throw std::bad_alloc();
  constexpr Index kParts = 16;
  const Index grain = ceil_div(std::ssize(lists) + 1, kParts);
  Buffer<Source> sources(first.back());
  std::vector<Buffer<std::uint64_t>> parts(kParts);
  parallel_ranges(std::ssize(lists), grain, monitor, [&](Index begin, Index end) {
    Buffer<std::uint64_t> words(first[end] - first[begin]);
    for (Index list = begin, at = first[begin]; list < end; ++list) {
      for (const auto& group : lists[list].groups()) {
        words[at - first[begin]] = make_word(group.edge.key, low_half(at));
        sources[at++] = {&lists[list], group};
      }
    }
    parts[begin / grain] = std::move(words);
  });
  Buffer<std::uint64_t> order;
  merge_and_sort_words(parts, order, monitor);

  const std::vector<Index> cuts = cuts_between_keys(order);
  std::vector<CriticalCells> sorted(cuts.size() - 1);
  parallel_for(std::ssize(sorted), get_threads(), monitor, [&](Index part, int /*worker*/) {
    Buffer<Source> chosen(cuts[part + 1] - cuts[part]);
    for (std::size_t i = 0; i < chosen.size(); ++i)
      chosen[i] = sources[low_half(order[cuts[part] + i])];
    // Among equal keys: first by the ends, and then by the exact lengths.
    const auto by_ends = [](const Source& source) {
      const Edge edge = source.group.edge;
      return std::pair(edge.key, make_word(edge.u, edge.v));
    };
    for (auto begin = chosen.begin(); begin != chosen.end();) {
      const Key key = begin->group.edge.key;
      const auto end = std::find_if(
          begin, chosen.end(), [&](const Source& source) { return source.group.edge.key != key; });
      std::ranges::sort(std::exchange(begin, end), end, {}, by_ends);
    }
    Buffer<std::uint64_t> ranked(chosen.size());
    for (std::uint32_t i = 0; i < chosen.size(); ++i)
      ranked[i] = make_word(chosen[i].group.edge.key, i);
    filtration.order_ties(ranked, [&](std::uint64_t word) {
      const Edge edge = chosen[low_half(word)].group.edge;
      return filtration.value(edge.u, edge.v);
    });
    CriticalCells cells;
    for (const std::uint64_t word : ranked) {
      cells.append(*chosen[low_half(word)].list, chosen[low_half(word)].group);
    }
    sorted[part] = std::move(cells);
  });
  return sorted;
}

}  // namespace cofacet::detail
