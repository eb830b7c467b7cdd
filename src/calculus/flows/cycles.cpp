#include "cycles.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>
#include <queue>
#include <set>

#include <cofacet/calculus/geometry.hpp>
#include <cofacet/complex/cliques.hpp>
#include <cofacet/core/sort.hpp>
#include <cofacet/homology/rips_representatives.hpp>
#include <cofacet/linalg/vectors.hpp>

#include "least_squares.hpp"
#include "lift.hpp"
#include "polling.hpp"

namespace cofacet::detail {
namespace {

constexpr Index kSampledEdges = 256;
/// With fewer triangles an edge, listing them costs less than finding the holes.
constexpr double kDenseTriangles = 4;
/// A hole costs about as much as this many triangles.
constexpr double kTrianglesPerHole = 30;
/// The search for the worst triangles may take this many steps, and so many more for each edge.
constexpr Index kSearchSteps = 100'000'000;
constexpr Index kSearchStepsPerEdge = 20;

/// Calls `visit(i, j)` wherever `a[i]` equals `b[j]`. Both rise.
template <class Visit>
void for_each_common(std::span<const SparseIndex> a, std::span<const SparseIndex> b,
                     const Visit& visit) {
  for (std::size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    const SparseIndex left = a[i];
    const SparseIndex right = b[j];
    if (left == right) visit(i, j);
    i += left <= right ? 1 : 0;
    j += left >= right ? 1 : 0;
  }
}

std::vector<Index> degrees_of(const SparseMatrix& graph) {
  std::vector<Index> degrees(graph.rows);
  for (const SparseIndex v : graph.columns) ++degrees[v];
  for (Index v = 0; v < graph.rows; ++v) degrees[v] += std::ssize(graph.columns_of(v));
  return degrees;
}

double triangles_per_edge(const SparseMatrix& graph) {
  const Index samples = std::min(kSampledEdges, graph.entries());
  Index found = 0;
  for (Index i = 0; i < samples; ++i) {
    const Index edge = i * graph.entries() / samples;
    const Index u = std::ranges::upper_bound(graph.starts, edge) - graph.starts.begin() - 1;
    for_each_common(graph.columns_of(u), graph.columns_of(graph.columns[edge]),
                    [&](std::size_t /*i*/, std::size_t /*j*/) { ++found; });
  }
  return static_cast<double>(found) / static_cast<double>(samples);
}

/// The clique complex is the end of any Rips filtration of the graph, so its holes are the bars
/// that never die. Where the busiest vertices enter first, their cocycles stay small.
Persistence holes_of(const SparseMatrix& graph, std::span<const Index> degrees, Monitor& monitor) {
  std::vector<Vertex> order(graph.rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Vertex v) { return std::pair(-degrees[v], v); });
  std::vector<double> turns(graph.rows);
  for (Index i = 0; i < graph.rows; ++i) turns[order[i]] = static_cast<double>(i);
  Buffer<WeightedEdge> edges(graph.entries());
  for_each_index(graph.rows, monitor, [&](Vertex u) {
    for (Index edge = graph.starts[u]; edge < graph.starts[u + 1]; ++edge) {
      const auto v = static_cast<Vertex>(graph.columns[edge]);
      const auto [early, late] = std::minmax(turns[u], turns[v]);
      edges[edge] = {u, v, late + early / static_cast<double>(graph.rows)};
    }
  });
  DistanceGraph space = DistanceGraph::from_edges(order, {&edges, 1}, monitor);
  const auto end = static_cast<double>(graph.rows);
  Persistence holes = solve_rips({std::move(space), {}, 1, end, 65521}, true, monitor);
  std::erase_if(holes.diagrams[1].bars, [](const Bar& bar) { return std::isfinite(bar.death); });
  return holes;
}

/// Rows that span the flows without curl: a gradient for each vertex, and a cocycle for each hole.
/// Nothing if a hole is torsion.
std::optional<SparseMatrix> closed_flows(const SparseMatrix& graph, const Persistence& holes,
                                         Monitor& monitor) {
  std::vector<SparseEntry> entries;
  SparseIndex row = 0;
  for (; row < graph.rows; ++row) {
    for (SparseIndex edge = graph.starts[row]; edge < graph.starts[row + 1]; ++edge) {
      entries.push_back({row, edge, -1});
      entries.push_back({graph.columns[edge], edge, 1});
    }
  }
  for (Index hole = 0; hole < std::ssize(holes.bars(1)); ++hole, ++row) {
    Chain z = holes.representatives->cocycle(1, hole, monitor);
    if (!lift(z.coefficients, holes.field, 3)) return std::nullopt;
    for (Index i = 0; i < std::ssize(z.coefficients); ++i) {
      const auto later = graph.columns_of(z.simplices[2 * i]);
      const auto edge = &*std::ranges::lower_bound(later, z.simplices[2 * i + 1]);
      entries.push_back({row, static_cast<SparseIndex>(edge - graph.columns.data()),
                         static_cast<double>(z.coefficients[i])});
    }
  }
  return from_entries(row, graph.entries(), entries);
}

/// Rows that span the flows around triangles.
SparseMatrix triangle_flows(const SparseMatrix& graph, Monitor& monitor) {
  std::vector<Buffer<Vertex>> simplices(2);
  simplices[1].reserve(2 * graph.entries());
  for (Vertex u = 0; u < graph.rows; ++u) {
    for (const Vertex v : graph.columns_of(u)) simplices[1].insert(simplices[1].end(), {u, v});
  }
  const Complex edges = Complex::closure(graph.rows, std::move(simplices), monitor);
  SparseMatrix rows = derivative_matrix(clique_complex(edges, 2, polling(monitor)), 1);
  for_each_index(rows.entries(), monitor,
                 [&](Index i) { rows.values[i] /= graph.values[rows.columns[i]]; });
  return rows;
}

struct Triangle {
  double curl;
  std::array<Index, 3> items;

  /// The worse one comes first.
  friend bool operator<(const Triangle& a, const Triangle& b) {
    return a.curl > b.curl || (a.curl == b.curl && a.items < b.items);
  }
};

double largest_size(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

}  // namespace

SolveReport keep_harmonic_part(const SparseMatrix& graph, std::span<double> flow,
                               Monitor& monitor) {
  const auto nothing = [&] {
    std::ranges::fill(flow, 0.0);
    return SolveReport();
  };
  const std::vector<Index> degrees = degrees_of(graph);
  // A vertex that is joined to all others fills every hole.
  if (std::ranges::max(degrees) == graph.rows - 1) return nothing();
  if (const double density = triangles_per_edge(graph); density > kDenseTriangles) {
    const Persistence holes = holes_of(graph, degrees, monitor);
    if (holes.bars(1).empty()) return nothing();
    const auto count = static_cast<double>(holes.bars(1).size());
    if (kTrianglesPerHole * count <= density * graph.entries()) {
      monitor.begin("following long cycles", 1);
      if (const auto rows = closed_flows(graph, holes, monitor)) {
        return project_on_rows(*rows, graph.values, flow, monitor);
      }
    }
  }
  const SparseMatrix rows = triangle_flows(graph, monitor);
  monitor.begin("following triangles", 1);
  Buffer<double> local(flow.begin(), flow.end());
  const SolveReport report = project_on_rows(rows, graph.values, local, monitor);
  for_each_index(std::ssize(flow), monitor, [&](Index i) { flow[i] -= local[i]; });
  return report;
}

// The scores cancel around a triangle, so its curl is at most three times its largest residual.
// Edges are visited by falling residual, until that leaves no room for a worse triangle.
void find_worst_triangles(const SparseMatrix& graph, Index count, double noise, HodgeRank& result,
                          Monitor& monitor) {
  const double ceiling = 3 * largest_size(result.margins);
  Buffer<std::uint64_t> waiting(graph.entries());
  for_each_index(graph.entries(), monitor, [&](Index edge) {
    const auto size = static_cast<float>(std::abs(result.residuals[edge]));
    waiting[edge] = make_word(std::bit_cast<std::uint32_t>(size) + 1, edge);  // Rounded up.
  });
  const SparseMatrix margins = mirrored(graph, result.margins, 1, -1);
  std::priority_queue<Triangle> kept;
  std::set<std::array<Index, 3>> seen;
  const auto offer = [&](double curl, std::array<Index, 3> items) {
    if (curl < 0) std::swap(items[1], items[2]);
    std::ranges::rotate(items, std::ranges::min_element(items));
    if (!seen.insert(items).second) return;
    kept.push({std::abs(curl), items});
    if (std::ssize(kept) <= count) return;
    seen.erase(kept.top().items);
    kept.pop();
  };
  double floor = noise;
  Index steps = kSearchSteps + kSearchStepsPerEdge * graph.entries();
  monitor.begin("finding the worst triangles", steps);
  for (Index next = 0, sorted = 0; next < std::ssize(waiting); ++next) {
    if (next == sorted) {
      sorted = std::min(std::ssize(waiting), 8 * sorted + 4096);
      std::nth_element(waiting.begin() + next, waiting.begin() + sorted - 1, waiting.end(),
                       std::greater());
      std::sort(waiting.begin() + next, waiting.begin() + sorted, std::greater());
    }
    const double bound = std::min(ceiling, 3.0 * std::bit_cast<float>(high_half(waiting[next])));
    if (bound <= floor) break;
    if (steps < 0 || count == 0) {
      result.curl_bound = bound;
      break;
    }
    const Index edge = low_half(waiting[next]);
    const Index u = result.pairs[2 * edge];
    const Index v = result.pairs[2 * edge + 1];
    const auto others = margins.columns_of(u);
    for_each_common(others, margins.columns_of(v), [&](std::size_t i, std::size_t j) {
      const double curl = result.margins[edge] + margins.values_of(v)[j] - margins.values_of(u)[i];
      if (std::abs(curl) <= floor || others[i] == u || others[i] == v) return;
      offer(curl, {u, v, others[i]});
      if (std::ssize(kept) == count) floor = kept.top().curl;
    });
    const Index taken = std::ssize(others) + std::ssize(margins.columns_of(v));
    steps -= taken;
    if (next % 16 == 0) monitor.advance(16 * taken);
  }
  if (floor > noise) result.curl_bound = std::max(result.curl_bound, floor);
  result.curls.resize(kept.size());
  result.triangles.resize(3 * kept.size());
  for (; !kept.empty(); kept.pop()) {
    result.curls[kept.size() - 1] = kept.top().curl;
    std::ranges::copy(kept.top().items, &result.triangles[3 * (kept.size() - 1)]);
  }
}

}  // namespace cofacet::detail
