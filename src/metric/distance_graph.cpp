#include <cofacet/metric/distance_graph.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/sort.hpp>
#include <cofacet/core/threads.hpp>

#include "metric/distance_check.hpp"

namespace cofacet {
namespace {

constexpr Index kEdgesPerPart = 1 << 20;

/// Calls `visit(vertex, other, length)` for both ends of every edge. Each thread reads all the
/// edges and takes the ends in its own range of vertices, so no two write to one row.
template <class Visit>
void for_each_end(Index size, std::span<const Buffer<WeightedEdge>> parts, Monitor& monitor,
                  const Visit& visit) {
  Index edges = 0;
  for (const auto& part : parts) edges += std::ssize(part);
  // Choosing ends costs a mispredicted branch each, which only several threads repay.
  const Index shares = get_threads() < 4 || edges < 100'000 ? 1 : std::min(get_threads(), 16);
  parallel_ranges(size, ceil_div(size, shares), monitor, [&](Index begin, Index end) {
    for (const auto& part : parts) {
      monitor.poll();
      for (const auto& [u, v, length] : part) {
        if (u >= begin && u < end) visit(u, v, length);
        if (v >= begin && v < end) visit(v, u, length);
      }
    }
  });
}

}  // namespace

DistanceGraph::DistanceGraph(Rows rows) : rows_(std::make_shared<Rows>(std::move(rows))) {}

DistanceGraph::Rows DistanceGraph::sorted_rows(Index size,
                                               std::span<const Buffer<WeightedEdge>> parts,
                                               Monitor& monitor) {
  // Counted two places up, start[v + 1] is row v's cursor and ends as the start of row v + 1.
  Rows rows;
  rows.start.assign(size + 2, 0);
  for_each_end(size, parts, monitor, [&](Vertex v, Vertex, double) { ++rows.start[v + Index{2}]; });
  std::partial_sum(rows.start.begin(), rows.start.end(), rows.start.begin());
  const Index entries = rows.start.back();
  require_memory(12.0 * static_cast<double>(entries), concat("a graph of ", entries / 2, " edges"));
  rows.neighbours.resize(entries);
  rows.lengths.resize(entries);
  for_each_end(size, parts, monitor, [&](Vertex v, Vertex other, double length) {
    const Index entry = rows.start[v + Index{1}]++;
    rows.neighbours[entry] = other;
    rows.lengths[entry] = length;
  });
  rows.start.pop_back();

  parallel_ranges(size, 512, monitor, [&](Index begin, Index end) {
    Buffer<std::uint64_t> words;
    Buffer<std::uint64_t> scratch;
    Buffer<double> unsorted;
    for (Index v = begin; v < end; ++v) {
      Vertex* neighbours = rows.neighbours.data() + rows.start[v];
      double* lengths = rows.lengths.data() + rows.start[v];
      const auto degree = static_cast<Vertex>(rows.start[v + 1] - rows.start[v]);
      words.resize(degree);
      for (Vertex i = 0; i < degree; ++i) words[i] = make_word(neighbours[i], i);
      sort_words(words, scratch);
      unsorted.assign(lengths, lengths + degree);
      for (Vertex i = 0; i < degree; ++i) {
        neighbours[i] = high_half(words[i]);
        lengths[i] = unsorted[low_half(words[i])];
      }
    }
  });
  return rows;
}

DistanceGraph DistanceGraph::from_edges(Index size, std::span<const Buffer<WeightedEdge>> parts,
                                        Monitor& monitor) {
  return DistanceGraph(sorted_rows(size, parts, monitor));
}

DistanceGraph DistanceGraph::from_entries(Index size, std::span<const Index> rows,
                                          std::span<const Index> cols,
                                          std::span<const double> distances,
                                          const ProgressCallback& progress) {
  if (size < 1 || size >= kNoVertex) {
    reject("sparse distances must have from 1 to ", kNoVertex - 1, " rows, got ", size, ".");
  }
  if (rows.size() != distances.size() || cols.size() != distances.size()) {
    reject("sparse distances need a row and a column for each entry, got ", rows.size(), " rows, ",
           cols.size(), " columns and ", distances.size(), " entries.");
  }
  const Index count = std::ssize(distances);
  const detail::DistanceCheck check(count, [&](Index i) { return distances[i]; });
  Monitor monitor(progress);
  monitor.begin("checking distances", count);
  std::vector<Buffer<WeightedEdge>> parts;
  for (Index begin = 0; begin < count; begin += kEdgesPerPart) {
    const Index end = std::min(count, begin + kEdgesPerPart);
    auto& edges = parts.emplace_back();
    edges.reserve(end - begin);
    for (Index entry = begin; entry < end; ++entry) {
      const Index i = rows[entry];
      const Index j = cols[entry];
      if (std::min(i, j) < 0 || std::max(i, j) >= size) {
        reject("distances: entry (", i, ", ", j, ") lies outside a matrix of ", size, " rows.");
      }
      if (i == j) {
        check.diagonal(distances[entry], i);
      } else {
        edges.push_back(
            {static_cast<Vertex>(i), static_cast<Vertex>(j), check.single(distances[entry], i, j)});
      }
    }
    monitor.advance(end - begin);
  }

  // Both ends list a pair's repeats in the order given, so they arrive at the same mean.
  Rows sorted = sorted_rows(size, parts, monitor);
  Index kept = 0;
  for (Index v = 0, entry = 0; v < size; ++v) {
    if (v % 4096 == 0) monitor.poll();
    for (const Index end = sorted.start[v + 1]; entry < end;) {
      const Vertex other = sorted.neighbours[entry];
      double length = sorted.lengths[entry];
      while (++entry < end && sorted.neighbours[entry] == other) {
        length = check.pair(length, sorted.lengths[entry], v, other);
      }
      if (std::isinf(length)) continue;
      sorted.neighbours[kept] = other;
      sorted.lengths[kept++] = length;
    }
    sorted.start[v + 1] = kept;
  }
  sorted.neighbours.resize(kept);
  sorted.lengths.resize(kept);
  return DistanceGraph(std::move(sorted));
}

double DistanceGraph::distance(Index u, Index v) const {
  if (u == v) return 0;
  const Index entry = find(u, v);
  return entry < 0 ? std::numeric_limits<double>::infinity() : length(entry);
}

Buffer<WeightedEdge> DistanceGraph::edges(double radius) const {
  Buffer<WeightedEdge> found;
  found.reserve(std::ranges::count_if(rows_->lengths, [&](double d) { return d <= radius; }) / 2);
  for (Vertex u = 0; u < size(); ++u) {
    for (Index entry = first_entry(u); entry < first_entry(u + 1); ++entry) {
      const Vertex v = rows_->neighbours[entry];
      if (u < v && length(entry) <= radius) found.push_back({u, v, length(entry)});
    }
  }
  return found;
}

}  // namespace cofacet
