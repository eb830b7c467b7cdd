#include <cofacet/homology/rips_batch.hpp>

#include <algorithm>
#include <numeric>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/polling.hpp>
#include <cofacet/core/threads.hpp>

#include "homology/rips/engine.hpp"

namespace cofacet {
namespace {

using MakeSpace = std::function<MetricSpace(Index, Monitor&)>;

/// How many of the clouds, from the largest down, should each have all threads to themselves.
Index count_large(std::span<const Index> order, std::span<const Index> sizes) {
  // From this size on, one cloud keeps all threads busy, and several at once take much memory.
  constexpr Index kAlwaysLarge = 4096;
  constexpr Index kNeverLarge = 64;
  const auto cost = [&](Index cloud) { return static_cast<double>(sizes[cloud] * sizes[cloud]); };
  double left = 0;
  for (const Index cloud : order) left += cost(cloud);
  Index count = 0;
  for (const Index cloud : order) {
    const bool straggles = sizes[cloud] > kNeverLarge && cost(cloud) * get_threads() > 1.25 * left;
    if (sizes[cloud] < kAlwaysLarge && !straggles) break;
    left -= cost(cloud);
    ++count;
  }
  return count;
}

/// What to keep of a solved cloud: something for each degree.
template <class Degree>
using Read = std::vector<Degree> (*)(const MetricSpace&, const detail::RipsEngine&, Monitor&);

Barcode read_bars(const MetricSpace& /*space*/, const detail::RipsEngine& engine,
                  Monitor& /*monitor*/) {
  return engine.bars();
}

std::vector<CriticalBars> read_edges(const MetricSpace& space, const detail::RipsEngine& engine,
                                     Monitor& monitor) {
  std::vector<CriticalBars> degrees;
  for (const Diagram& diagram : engine.diagrams(monitor)) {
    degrees.push_back(critical_bars(space, diagram, std::ssize(degrees)));
  }
  return degrees;
}

template <class Degree>
std::vector<std::vector<Degree>> solve_all(std::span<const Index> sizes,
                                           const MakeSpace& make_space,
                                           const RipsBatchOptions& options, Read<Degree> read) {
  detail::check_options(options.max_dim, options.threshold, options.field);
  const Index count = std::ssize(sizes);
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), Index{0});
  std::ranges::stable_sort(order, std::ranges::greater(), [&](Index i) { return sizes[i]; });

  Monitor monitor(options.progress);
  monitor.begin("computing diagrams", count);
  std::vector<std::vector<Degree>> barcodes(count);
  const auto solve = [&](Index cloud) {
    // A monitor of its own, so that the engine's stages do not disturb the count of clouds.
    Monitor inner(detail::polling(monitor));
    try {
      const MetricSpace space = make_space(cloud, inner);
      const detail::RipsEngine engine(
          {space, {}, options.max_dim, options.threshold, options.field}, inner);
      barcodes[cloud] = read(space, engine, inner);
    } catch (const OutOfMemory& error) {
      throw OutOfMemory(concat("Cloud ", cloud, ": ", error.what()));
    }
    monitor.advance(1);
  };
  try {
    const Index large = count_large(order, sizes);
    for (Index i = 0; i < large; ++i) solve(order[i]);
    parallel_for(count - large, get_threads(), monitor,
                 [&](Index i, int /*worker*/) { solve(order[large + i]); });
  } catch (const std::invalid_argument&) {
    // Which bad cloud a thread meets first is chance, so look for the first in the list.
    for (Index cloud = 0; cloud < count; ++cloud) {
      monitor.poll();
      try {
        if (barcodes[cloud].empty()) make_space(cloud, monitor);
      } catch (const std::invalid_argument& error) {
        reject("Cloud ", cloud, ": ", error.what());
      }
    }
    throw;
  }
  return barcodes;
}

template <class Degree>
std::vector<std::vector<Degree>> solve_views(std::span<const MatrixView> clouds,
                                             const RipsBatchOptions& options, Read<Degree> read) {
  std::vector<Index> sizes(clouds.size());
  std::ranges::transform(clouds, sizes.begin(), &MatrixView::rows);
  const auto make_space = [&](Index cloud, Monitor& monitor) -> MetricSpace {
    if (!options.precomputed) return PointCloud(clouds[cloud], options.metric);
    return DistanceMatrix::from_square(clouds[cloud], detail::polling(monitor));
  };
  return solve_all(sizes, make_space, options, read);
}

}  // namespace

std::vector<Barcode> rips_batch(std::span<const MatrixView> clouds,
                                const RipsBatchOptions& options) {
  return solve_views(clouds, options, read_bars);
}

std::vector<std::vector<CriticalBars>> critical_bars_batch(std::span<const MatrixView> clouds,
                                                           const RipsBatchOptions& options) {
  return solve_views(clouds, options, read_edges);
}

std::vector<Barcode> rips_batch(std::span<const MetricSpace> spaces,
                                const RipsBatchOptions& options) {
  std::vector<Index> sizes(spaces.size());
  std::ranges::transform(spaces, sizes.begin(), size_of);
  return solve_all(
      sizes, [&](Index cloud, Monitor& /*monitor*/) { return spaces[cloud]; }, options, read_bars);
}

}  // namespace cofacet
