#include "sites.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include <cofacet/complex/delaunay.hpp>
#include <cofacet/core/errors.hpp>
#include <cofacet/core/sort.hpp>
#include <cofacet/metric/duplicates.hpp>

#include "predicates.hpp"

namespace cofacet::detail {
namespace {

/// The bounding box of some rows.
struct Box {
  Box(const PointCloud& cloud, std::span<const Index> rows)
      : low(cloud.dimension(), std::numeric_limits<double>::infinity()),
        sides(cloud.dimension(), -std::numeric_limits<double>::infinity()) {
    const Index d = cloud.dimension();
    const double* points = cloud.points().data();
    for (const Index row : rows) {
      for (Index axis = 0; axis < d; ++axis) {
        low[axis] = std::min(low[axis], points[row * d + axis]);
        sides[axis] = std::max(sides[axis], points[row * d + axis]);
      }
    }
    for (Index axis = 0; axis < d; ++axis) {
      sides[axis] -= low[axis];
      if (sides[axis] > 0) axes.push_back(axis);
    }
    std::ranges::stable_sort(axes, std::ranges::greater(), [&](Index axis) { return sides[axis]; });
  }

  std::vector<double> low;
  std::vector<double> sides;
  std::vector<Index> axes;  ///< Those along which the rows differ, longest side first.
};

/// Gives each row a word: its place on Morton's curve through a cube around the rows, and itself.
void place_on_curve(const PointCloud& cloud, std::span<const Index> rows,
                    std::span<std::uint64_t> words) {
  const Box box(cloud, rows);
  const int axes = std::min<int>(std::ssize(box.axes), kMostDelaunayDimensions);
  const int bits = std::min(16, 32 / axes);
  std::array<std::uint32_t, 256> spread{};
  for (unsigned byte = 1; byte < 1U << std::min(bits, 8); ++byte) {
    spread[byte] = spread[byte / 2] << axes | (byte & 1);
  }
  const double side = box.sides[box.axes[0]];
  const double steps = (1 << bits) - 1;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double* point = &cloud.points()[rows[i] * cloud.dimension()];
    std::uint64_t key = 0;
    for (const Index axis : std::span(box.axes).first(axes)) {
      const auto step = static_cast<unsigned>((point[axis] - box.low[axis]) / side * steps);
      key = key << 1 | spread[step & 255];
      if (bits > 8) key |= std::uint64_t{spread[step >> 8]} << (8 * axes);
    }
    words[i] = make_word(low_half(key), low_half(rows[i]));
  }
}

/// Rows that share a place are sorted again in their own box, so clusters and outliers do no harm.
void sort_along_curve(const PointCloud& cloud, std::span<Index> rows, Monitor& monitor) {
  constexpr std::size_t kFewRows = 8;
  Buffer<std::uint64_t> words(rows.size());
  Buffer<std::uint64_t> scratch;
  std::vector<std::span<Index>> unsorted;
  if (rows.size() > kFewRows) unsorted.push_back(rows);
  while (!unsorted.empty()) {
    const std::span<Index> run = unsorted.back();
    unsorted.pop_back();
    const auto placed = std::span(words).first(run.size());
    place_on_curve(cloud, run, placed);
    sort_words(placed, scratch, monitor);
    for (std::size_t begin = 0, i = 0; i < run.size(); ++i) {
      run[i] = low_half(placed[i]);
      if (i + 1 < run.size() && high_half(placed[i + 1]) == high_half(placed[i])) continue;
      if (i - begin >= kFewRows) unsorted.push_back(run.subspan(begin, i + 1 - begin));
      begin = i + 1;
    }
    monitor.poll();
  }
}

void swap_columns(Sites& sites, Index a, Index b) {
  if (a == b) return;
  for (Index start = 0; start < sites.count * sites.width; start += sites.width) {
    std::swap(sites.exact[start + a], sites.exact[start + b]);
    std::swap(sites.scaled[start + a], sites.scaled[start + b]);
  }
}

/// A site leaves the flat of the basis so far if, with some further column, they have a volume.
void find_basis(Sites& sites, Monitor& monitor) {
  sites.basis = {0};
  for (Vertex site = 1; site < sites.count && sites.dim() < sites.width; ++site) {
    const int dim = sites.dim();
    for (Index column = dim; column < sites.width; ++column) {
      if ((site + column) % 16 == 0) monitor.poll();
      if (determinant_sign(sites, sites.basis, site, column) == 0) continue;
      swap_columns(sites, dim, column);
      sites.basis.push_back(site);
      break;
    }
    if (sites.dim() > kMostDelaunayDimensions) {
      reject("points span more than ", kMostDelaunayDimensions, " dimensions (they have ",
             sites.width, " columns that vary), which is too many for a Delaunay triangulation. ",
             "Use cf.rips, or project them on fewer.");
    }
  }
}

}  // namespace

Sites make_sites(const PointCloud& cloud, Monitor& monitor) {
  monitor.begin("sorting points", 1);
  auto [distinct, next_copy] = find_duplicates(cloud, monitor);
  sort_along_curve(cloud, distinct, monitor);
  const Box box(cloud, distinct);

  Sites sites;
  sites.count = std::ssize(distinct);
  sites.width = std::ssize(box.axes);
  if (sites.width > 0) {
    sites.unit = std::ldexp(1.0, std::min(std::ilogb(box.sides[box.axes[0]]) + 1, 1023));
  }
  sites.rows.assign(distinct.begin(), distinct.end());
  sites.exact.reserve(sites.count * sites.width);
  sites.scaled.reserve((sites.count + 1) * sites.width);
  for (Vertex site = 0; site < sites.count; ++site) {
    const Index row = distinct[site];
    for (const Index axis : box.axes) {
      sites.exact.push_back(cloud.points()[row * cloud.dimension() + axis]);
      sites.scaled.push_back(sites.exact.back() / sites.unit);
    }
    for (Index copy = next_copy[row]; copy >= 0; copy = next_copy[copy]) {
      sites.rows.push_back(copy);
      sites.originals.push_back(site);
    }
  }
  sites.scaled.insert(sites.scaled.end(), sites.width, std::numeric_limits<double>::quiet_NaN());
  find_basis(sites, monitor);
  return sites;
}

}  // namespace cofacet::detail
