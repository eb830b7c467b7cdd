#include <cofacet/metric/neighbor_graph.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/metric/neighbor_search.hpp>

namespace cofacet {
namespace {

/// `nearest(row)` gives at least the row's finite neighbours, in order.
template <class Nearest>
NeighborGraph collect(Index size, Index count, Monitor& monitor, const Nearest& nearest) {
  NeighborGraph graph{.size = size,
                      .count = count,
                      .rows = Buffer<Vertex>(size * count),
                      .distances = Buffer<double>(size * count)};
  monitor.begin("finding neighbours", size);
  parallel_ranges(size, 32, monitor, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      std::vector<Neighbor> found = nearest(row);
      found.resize(count, {std::numeric_limits<double>::infinity(), kNoVertex});
      for (Index j = 0; j < count; ++j) {
        graph.rows[row * count + j] = static_cast<Vertex>(found[j].row);
        graph.distances[row * count + j] = found[j].distance;
      }
    }
    monitor.advance(end - begin);
  });
  return graph;
}

void check_count(Index count, Index most) {
  if (count < 1 || count > most) {
    reject("the number of neighbours must be from 1 to ", most, ", got ", count, ".");
  }
}

}  // namespace

NeighborGraph neighbor_graph(const MetricSpace& space, const NeighborGraphOptions& options,
                             Monitor& monitor) {
  check_count(options.count, size_of(space) - 1);
  const NeighborSearch search(space, monitor);
  return collect(search.size(), options.count, monitor, [&](Index row) {
    std::vector<Neighbor> found = search.nearest(row, options.count + 1);
    std::erase_if(found, [&](const Neighbor& neighbor) { return neighbor.row == row; });
    return found;
  });
}

NeighborGraph nearest_rows(const PointCloud& cloud, const PointCloud& queries, Index count,
                           Monitor& monitor) {
  check_count(count, cloud.size());
  if (queries.dimension() != cloud.dimension() || queries.metric() != cloud.metric()) {
    reject("new points must have the ", cloud.dimension(), " columns and the ",
           metric_name(cloud.metric()), " metric of the known ones, got ", queries.dimension(),
           " and ", metric_name(queries.metric()), ".");
  }
  const NeighborSearch search(cloud, monitor);
  return collect(queries.size(), count, monitor,
                 [&](Index row) { return search.nearest(queries, row, count); });
}

NeighborGraph nearest_rows(MatrixView distances, Index count, Monitor& monitor) {
  check_count(count, distances.cols());
  return collect(distances.rows(), count, monitor, [&](Index row) {
    std::vector<Neighbor> found;
    for (Index col = 0; col < distances.cols(); ++col) {
      const double distance = distances(row, col);
      if (!(distance >= 0)) {
        reject("distances: row ", row, ", column ", col, " is ", distance,
               ". Every distance must be a number of at least 0.");
      }
      if (std::isfinite(distance)) found.push_back({distance, col});
    }
    std::partial_sort(found.begin(), found.begin() + std::min(count, std::ssize(found)),
                      found.end());
    return found;
  });
}

}  // namespace cofacet
