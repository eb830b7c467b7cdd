#include <cofacet/metric/neighbors.hpp>

#include <algorithm>
#include <utility>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>

namespace cofacet {
namespace {

constexpr Index kRowsPerTask = 256;
constexpr Index kRowsPerBlock = 8;

/// A value and its position.
using Ranked = std::pair<double, Index>;

/// The `heap.size()`-th smallest value.
Ranked kth_smallest(std::span<const double> values, std::span<Ranked> heap) {
  for (Index i = 0; i < std::ssize(heap); ++i) heap[i] = {values[i], i};
  std::ranges::make_heap(heap);
  double bound = heap.front().first;
  for (Index i = std::ssize(heap); i < std::ssize(values); ++i) {
    if (values[i] >= bound) continue;
    std::ranges::pop_heap(heap);
    heap.back() = {values[i], i};
    std::ranges::push_heap(heap);
    bound = heap.front().first;
  }
  return heap.front();
}

/// `measure(first, rows, out, stride)` writes the values from consecutive rows to each candidate.
template <class Measure>
Neighbors select_each(Index size, Index candidates, Index k, Monitor& monitor,
                      const Measure& measure) {
  Neighbors found{.positions = std::vector<Index>(size), .distances = std::vector<double>(size)};
  const Index stride = ceil_div(candidates, kernels::kPanel) * kernels::kPanel;
  monitor.begin("finding neighbours", size);
  parallel_ranges(size, kRowsPerTask, monitor, [&](Index begin, Index end) {
    Buffer<double> values(kRowsPerBlock * stride);
    std::vector<Ranked> heap(k);
    for (Index first = begin; first < end; first += kRowsPerBlock) {
      const Index rows = std::min(kRowsPerBlock, end - first);
      measure(first, rows, values.data(), stride);
      for (Index i = 0; i < rows; ++i) {
        const Ranked kth = kth_smallest(std::span(values).subspan(i * stride, candidates), heap);
        found.distances[first + i] = kth.first;
        found.positions[first + i] = kth.second;
      }
      monitor.advance(rows);
    }
  });
  return found;
}

}  // namespace

Neighbors kth_neighbors(const MetricSpace& space, std::span<const Index> candidates, Index k,
                        Monitor& monitor) {
  const Index count = std::ssize(candidates);
  if (k < 1 || k > count) {
    reject("kth_neighbors: k must be from 1 to the ", count, " candidates, got ", k, ".");
  }
  if (const auto* cloud = std::get_if<PointCloud>(&space)) {
    const PointPanels panels(cloud->select(candidates));
    Neighbors found = select_each(
        cloud->size(), count, k, monitor, [&](Index first, Index rows, double* out, Index stride) {
          panels.reduced(cloud->coordinates(first), rows, 0, panels.count(), out, stride);
        });
    for (double& distance : found.distances) distance = cloud->expand(distance);
    return found;
  }
  return select_each(size_of(space), count, k, monitor,
                     [&](Index first, Index rows, double* out, Index stride) {
                       for (Index j = 0; j < count; ++j) {
                         for (Index i = 0; i < rows; ++i) {
                           out[i * stride + j] = distance_in(space, first + i, candidates[j]);
                         }
                       }
                     });
}

}  // namespace cofacet
