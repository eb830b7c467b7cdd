#include "homology/rips/reduction.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include <cofacet/core/threads.hpp>

namespace cofacet::detail {

Reduction::Reduction(const EdgeFiltration& filtration, int max_dim, PrimeField field,
                     Pairing& pairing, Monitor& monitor)
    : filtration_(filtration),
      pairing_(pairing),
      monitor_(monitor),
      components_(filtration.size()) {
  for (int degree = 0; degree <= max_dim; ++degree) pairing.classes.emplace_back(degree);
  for (int degree = 1; degree <= max_dim; ++degree) {
    degrees_.emplace_back(filtration, pairing.classes[degree], field, monitor);
  }
}

bool Reduction::merge(Edge edge) {
  if (!components_.join(edge.u, edge.v)) return false;
  pairing_.merges.push_back(edge);
  return true;
}

void Reduction::attach(const CriticalCells& cells, std::size_t position) {
  if (position == 0) starts_.resize(cells.record_count());
  for (int degree = 0; degree <= max_dim(); ++degree)
    attach_degree(degree, cells, position, starts_);
}

void Reduction::attach_all(std::span<const CriticalCells> lists) {
  std::vector<Starts> starts;
  for (const CriticalCells& cells : lists) starts.emplace_back(cells.record_count());
  std::vector<std::atomic<std::size_t>> finished(max_dim() + 1);
  std::atomic<bool> failed = false;
  monitor_.begin("pairing cells", std::ssize(lists) * (max_dim() + 1));
  // Tasks start in rising order, so the one that a task waits for is running or done.
  parallel_for(max_dim() + 1, get_threads(), monitor_, [&](Index task, int /*worker*/) {
    const auto degree = static_cast<int>(task);
    try {
      for (std::size_t list = 0; list < lists.size(); finished[degree] = ++list) {
        while (degree > 0 && finished[degree - 1] <= list && !failed) {
          monitor_.poll();
          std::this_thread::yield();
        }
        if (failed) return;
        for (std::size_t group = 0; group < lists[list].groups().size(); ++group) {
          attach_degree(degree, lists[list], group, starts[list]);
          if (group % 4096 == 0) monitor_.poll();
        }
        monitor_.advance(1);
      }
    } catch (...) {
      failed = true;
      throw;
    }
  });
}

void Reduction::prefetch(int degree, const CriticalCells& cells,
                         const CriticalCells::Group& group) const {
  const Edge edge = group.edge;
  cells.for_each(group, degree + 1, [&](CriticalCells::Cell cell) {
    if (degree == 0) {
      components_.prefetch(edge.u);
      components_.prefetch(edge.v);
      return;
    }
    filtration_.prefetch(edge.u, edge.v);
    for (const Vertex end : {edge.u, edge.v}) {
      filtration_.prefetch(std::min(cell.picks[0], end), std::max(cell.picks[0], end));
    }
  });
}

/// Starts the group's classes of one degree, and then lets its cells of the next dimension end
/// some.
void Reduction::attach_degree(int degree, const CriticalCells& cells, std::size_t position,
                              Starts& starts) {
  constexpr std::size_t kAhead = 4;
  if (position + kAhead < cells.groups().size())
    prefetch(degree, cells, cells.groups()[position + kAhead]);
  const CriticalCells::Group& group = cells.groups()[position];
  const Edge edge = group.edge;
  if (degree == 0) {
    cells.for_each(group, 1, [&](CriticalCells::Cell cell) { starts[cell.place] = !merge(edge); });
    return;
  }
  Degree& state = degrees_[degree - 1];
  const auto spell_out = [&](CriticalCells::Cell cell) {
    state.cell = {edge.u, edge.v};
    for (const Vertex pick : cell.picks)
      state.cell.insert(std::ranges::upper_bound(state.cell, pick), pick);
  };
  cells.for_each(group, degree, [&](CriticalCells::Cell cell) {
    if (starts[cell.place] == 0) return;
    spell_out(cell);
    pairing_.classes[degree].start(state.cell, edge);
    state.labels.note_start();
  });
  cells.for_each(group, degree + 1, [&](CriticalCells::Cell cell) {
    spell_out(cell);
    starts[cell.place] = !end_class(degree, edge);
  });
}

/// Ends the youngest class on the boundary of the degree's cell, and returns whether there is one.
bool Reduction::end_class(int degree, Edge edge) {
  auto& [labels, cell, rest] = degrees_[degree - 1];
  const Terms boundary = labels.of_boundary(cell);
  if (boundary.empty()) return false;
  ClassSums& sums = labels.store().sums();
  ClassId youngest = 0;
  Coefficient pivot = 0;
  sums.for_each(boundary.back(), [&](ClassId id, Coefficient times) {
    youngest = id;
    pivot = times;
  });
  rest.assign(boundary.begin(), boundary.end());
  rest.back() &= ~std::uint64_t{sums.mask(youngest)};
  if (low_half(rest.back()) == 0) rest.pop_back();
  sums.add(rest, sums.field().divide(sums.field().negate(1), pivot));
  pairing_.classes[degree].end(youngest, cell, edge, pivot, sums.take());
  labels.store().catch_up();
  return true;
}

}  // namespace cofacet::detail
