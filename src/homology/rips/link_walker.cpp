#include "homology/rips/link_walker.hpp"

namespace cofacet::detail {
namespace {

/// What the kernel's callbacks need.
struct Listener {
  const LinkWalker::Steps& steps;
  CriticalCells& cells;
  Monitor& monitor;
  Vertex* renamed;

  [[nodiscard]] Vertex name(Vertex vertex) const {
    return steps.names.empty() ? vertex : steps.names[vertex];
  }
  [[nodiscard]] Edge edge(Index step) const {
    return {steps.key(step), name(steps.edges[step].u), name(steps.edges[step].v)};
  }

  static void emit(void* context, Index step, const Vertex* picked, int count) {
    const auto& self = *static_cast<Listener*>(context);
    std::transform(picked, picked + count, self.renamed, [&](Vertex v) { return self.name(v); });
    self.cells.add(self.edge(step), step, {self.renamed, self.renamed + count});
  }
  static void retract(void* context, Index step) {
    const auto& self = *static_cast<Listener*>(context);
    self.cells.retract(self.edge(step));
  }
  static void poll(void* context) { static_cast<Listener*>(context)->monitor.poll(); }
};

}  // namespace

void LinkWalker::reset(Index size, int full_picks) {
  words_ = words_for(size);
  full_picks_ = full_picks;
  adjacency_.assign(size * words_, 0);
  for (Index vertex = 0; vertex < size; ++vertex) flip(vertex, vertex);
  scratch_.resize(3 * words_ * (full_picks + 2));
  path_.resize(Index{2} * full_picks);
}

std::span<const std::uint16_t> LinkWalker::walk(const Steps& steps, int picks, CriticalCells& cells,
                                                Monitor& monitor) {
  apexes_.resize(steps.edges.size());
  Listener listener{steps, cells, monitor, path_.data() + full_picks_};
  kernels::active().match_links({
      .adjacency = adjacency_.data(),
      .lines = words_ / kernels::kLineWords,
      .steps = steps.edges.data(),
      .wanted = steps.wanted,
      .count = std::ssize(steps.edges),
      .picks = picks,
      .full_picks = full_picks_,
      .scratch = scratch_.data(),
      .path = path_.data(),
      .apexes = apexes_.data(),
      .context = &listener,
      .emit = Listener::emit,
      .retract = Listener::retract,
      .poll = Listener::poll,
  });
  return apexes_;
}

}  // namespace cofacet::detail
