#include "homology/rips/patch_sweep.hpp"

#include <cofacet/core/threads.hpp>

#include "homology/rips/link_walker.hpp"

namespace cofacet::detail {
namespace {

/// One thread's state for walking patches. Local numbers rise with the vertices' own, so that each
/// link is matched exactly as it would be in the whole graph.
class PatchWalker {
 public:
  PatchWalker(SparseFiltration& filtration, const Patches& patches, int picks)
      : filtration_(filtration), graph_(filtration.graph()), patches_(patches), picks_(picks) {}

  void walk(Vertex patch, CriticalCells& cells, Monitor& monitor) {
    number_vertices(patch);
    gather_edges(monitor);
    for (const Vertex vertex : names_) local_[vertex] = kOutside;
    sort_words(order_, scratch_, monitor);
    filtration_.order_ties(
        order_, monitor, [&](std::uint64_t word) { return filtration_.fine_key_at(entry(word)); });

    steps_.resize(order_.size());
    wanted_.resize(order_.size());
    for (std::size_t i = 0; i < order_.size(); ++i) {
      const kernels::Step step = steps_[i] = edges_[low_half(order_[i])].step;
      wanted_[i] = std::min(ranks_[step.u], ranks_[step.v]) & 1;
    }
    walker_.reset(std::ssize(names_), picks_);
    const auto apexes = walker_.walk({.edges = steps_,
                                      .wanted = wanted_.data(),
                                      .names = names_,
                                      .key = [&](Index i) { return high_half(order_[i]); }},
                                     picks_, cells, monitor);
    owned_.resize(order_.size() + 1);
    std::size_t count = 0;
    for (std::uint32_t i = 0; i < order_.size(); ++i) {
      owned_[count] = i;
      count += wanted_[i];
    }
    for (const std::uint32_t i : std::span(owned_).first(count)) {
      filtration_.set_apex_at(entry(order_[i]),
                              apexes[i] == kernels::kNoApex ? kNoVertex : names_[apexes[i]]);
    }
  }

 private:
  static constexpr std::uint16_t kOutside = 0xFFFF;

  struct LocalEdge {
    kernels::Step step;
    Vertex place;  // Among the neighbours of its smaller end.
  };

  [[nodiscard]] Index entry(std::uint64_t word) const {
    const LocalEdge edge = edges_[low_half(word)];
    return first_entries_[edge.step.u] + edge.place;
  }

  void number_vertices(Vertex patch) {
    order_.assign(patches_.vertices[patch].begin(), patches_.vertices[patch].end());
    sort_words(order_, scratch_);
    names_.assign(order_.begin(), order_.end());
    local_.resize(graph_.size(), kOutside);
    ranks_.clear();
    first_entries_.clear();
    for (const Vertex vertex : names_) {
      local_[vertex] = static_cast<std::uint16_t>(ranks_.size());
      // An edge belongs to its end of lower rank, whose lowest bit says whether it is a member.
      const std::uint64_t degree = graph_.neighbours(vertex).size();
      ranks_.push_back(degree << 17 | ranks_.size() << 1 |
                       (patches_.home[vertex] == patch ? 1 : 0));
      first_entries_.push_back(graph_.first_entry(vertex));
    }
  }

  void gather_edges(Monitor& monitor) {
    const Index size = std::ssize(names_);
    std::uint32_t count = 0;
    for (Index u = 0; u < size; ++u) {
      if (u % 256 == 0) monitor.poll();
      if (u + 4 < size) filtration_.prefetch_later(names_[u + 4]);
      const auto row = graph_.neighbours(names_[u]);
      const Index first = first_entries_[u];
      // First the places of the neighbours inside the patch, then only their keys.
      places_.resize(size + 1);
      Vertex* places = places_.data();
      Index found = 0;
      if (std::ssize(row) > 8 * size) {
        for (Index v = u + 1; v < size; ++v) {
          const Index entry = filtration_.find(names_[u], names_[v]);
          if (entry >= 0) places[found++] = static_cast<Vertex>(entry - first);
        }
      } else {
        for (auto place = static_cast<Vertex>(row.size());
             place > 0 && row[place - 1] > names_[u];) {
          places[found] = --place;
          found += static_cast<Index>(local_[row[place]] != kOutside);
        }
        std::reverse(places, places + found);
      }
      edges_.resize(count + found);
      order_.resize(count + found);
      for (const Vertex place : std::span(places, found)) {
        edges_[count] = {{static_cast<std::uint16_t>(u), local_[row[place]]}, place};
        order_[count] = make_word(filtration_.key_at(first + place), count);
        ++count;
      }
    }
  }

  SparseFiltration& filtration_;
  const DistanceGraph& graph_;
  const Patches& patches_;
  int picks_;
  LinkWalker walker_;
  Buffer<std::uint16_t> local_;
  Buffer<Vertex> names_;
  Buffer<std::uint64_t> ranks_;
  Buffer<Index> first_entries_;
  Buffer<Vertex> places_;
  Buffer<LocalEdge> edges_;
  Buffer<std::uint64_t> order_;
  Buffer<std::uint64_t> scratch_;
  Buffer<kernels::Step> steps_;
  Buffer<std::uint8_t> wanted_;
  Buffer<std::uint32_t> owned_;
};

/// Matches the edges from a hub to later hubs, which no patch holds.
void match_hub(SparseFiltration& filtration, const Patches& patches, Vertex hub, int picks,
               CriticalCells& cells, Monitor& monitor) {
  LinkReplay replay(filtration);
  for (const Vertex other : filtration.graph().neighbours(hub)) {
    if (other < hub || patches.home[other] != Patches::kHub) continue;
    const Edge edge = filtration.edge(hub, other);
    const auto emit = [&](std::span<const Vertex> picked) { cells.add(edge, 0, picked); };
    filtration.set_apex_at(filtration.find(hub, other), replay.match(edge, picks, monitor, emit));
  }
}

}  // namespace

void sweep_patches(SparseFiltration& filtration, const Patches& patches, Reduction& reduction,
                   Monitor& monitor) {
  std::vector<Vertex> hubs;
  for (Vertex v = 0; v < filtration.size(); ++v) {
    if (patches.home[v] == Patches::kHub) hubs.push_back(v);
  }
  const int workers = get_threads();
  const int picks = reduction.max_dim();
  std::vector<PatchWalker> walkers(workers, PatchWalker(filtration, patches, picks));
  std::vector<CriticalCells> found(hubs.size() + patches.vertices.size());
  monitor.begin("matching edges", std::ssize(found));
  parallel_for(std::ssize(found), workers, monitor, [&](Index task, int worker) {
    CriticalCells cells;
    if (task < std::ssize(hubs)) {
      match_hub(filtration, patches, hubs[task], picks, cells, monitor);
    } else {
      walkers[worker].walk(static_cast<Vertex>(task - std::ssize(hubs)), cells, monitor);
    }
    found[task] = std::move(cells);
    monitor.advance(1);
  });
  walkers.clear();
  found = sort_cells(filtration, found, monitor);
  reduction.attach_all(found);
}

}  // namespace cofacet::detail
