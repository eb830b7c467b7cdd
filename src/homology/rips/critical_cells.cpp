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
    // Among equal keys: first by the ends, and then by the exact lengths. Each pass is stable.
    Buffer<std::uint32_t> chosen(cuts[part + 1] - cuts[part]);
    std::transform(&order[cuts[part]], order.data() + cuts[part + 1], chosen.begin(), low_half);
    Buffer<std::uint64_t> ranked(chosen.size());
    Buffer<std::uint64_t> scratch;
    const auto edge_of = [&](std::uint64_t word) {
      return sources[chosen[low_half(word)]].group.edge;
    };
    for (const auto field : {&Edge::v, &Edge::u, &Edge::key}) {
      for (std::uint32_t i = 0; i < chosen.size(); ++i) ranked[i] = make_word(edge_of(i).*field, i);
      sort_words(ranked, scratch, monitor);
      if (field == &Edge::key) {
        filtration.order_ties(ranked, monitor, [&](std::uint64_t word) {
          return filtration.fine_key(edge_of(word).u, edge_of(word).v);
        });
      }
      for (std::uint64_t& word : ranked) word = chosen[low_half(word)];
      std::ranges::copy(ranked, chosen.begin());
      monitor.poll();
    }
    CriticalCells cells;
    for (const std::uint32_t source : chosen) {
      if (source % 4096 == 0) monitor.poll();
      cells.append(*sources[source].list, sources[source].group);
    }
    sorted[part] = std::move(cells);
  });
  return sorted;
}

}  // namespace cofacet::detail
