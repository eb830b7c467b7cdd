#include "homology/rips/link_replay.hpp"

#include <algorithm>

namespace cofacet::detail {

void LinkReplay::start(Edge edge) {
  now_ = edge;
  path_.resize(2);
  path_[0] = edge.u;
  path_[1] = edge.v;
  apexes_.clear();
}

Vertex LinkReplay::next_member(Vertex from) const {
  for (;; ++from) {
    from = filtration_.next_common(path_, from, now_);
    if (from == kNoVertex) return from;
    // A pick keeps the cone of its level, and the vertices outside it that come earlier.
    std::size_t level = 0;
    while (level < apexes_.size() && (from < path_[level + 2] || joined(apexes_[level], from))) {
      ++level;
    }
    if (level == apexes_.size()) return from;
  }
}

Vertex LinkReplay::partner(Simplex simplex, Edge last) {
  Vertex apex = filtration_.apex(last.u, last.v);
  start(last);
  if (simplex.size() == 2) return apex;
  rest_.clear();
  for (const Vertex vertex : simplex) {
    if (vertex != last.u && vertex != last.v) rest_.push_back(vertex);
  }
  while (apex != kNoVertex) {
    if (std::ranges::find(rest_, apex) != rest_.end()) return kLargerOfPair;
    const auto outside = std::find_if_not(rest_.rbegin(), rest_.rend(),
                                          [&](Vertex vertex) { return joined(apex, vertex); });
    if (outside == rest_.rend()) return apex;
    apexes_.push_back(apex);
    path_.push_back(*outside);
    rest_.erase(std::prev(outside.base()));
    // Below the first level an apex is the first of its set, and each set lies in the one before.
    apex = next_member(apexes_.size() == 1 ? 0 : apex + 1);
  }
  return kCritical;
}

Vertex LinkReplay::match(Edge edge, int picks, Monitor& monitor,
                         const std::function<void(std::span<const Vertex>)>& emit) {
  start(edge);
  const Vertex first_apex = next_member(0);
  if (first_apex == kNoVertex) emit({});
  // A depth-first search: `apex` belongs to the current set, whose members up to `last` are done.
  for (Vertex apex = first_apex, last = apex; apex != kNoVertex;) {
    monitor.poll();
    last = next_member(last + 1);
    if (last != kNoVertex) {
      if (joined(apex, last)) continue;
      apexes_.push_back(apex);
      path_.push_back(last);
      apex = last = next_member(apex + 1);
      if (apex == kNoVertex) emit(std::span(path_).subspan(2));
      if (apex != kNoVertex && std::ssize(apexes_) < picks) continue;
    }
    if (apexes_.empty()) break;
    apex = apexes_.back();
    last = path_.back();
    apexes_.pop_back();
    path_.pop_back();
  }
  return first_apex;
}

}  // namespace cofacet::detail
