#include "pieces.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <cofacet/core/union_find.hpp>
#include <cofacet/homology/significance.hpp>
#include <cofacet/metric/spanning_tree.hpp>

#include "quantile.hpp"
#include "views.hpp"

namespace cofacet::detail {
namespace {

/// One rounded value that no row happens to have leaves a gap of two steps.
constexpr double kStepsInGap = 2.5;
constexpr double kChanceOfFalseGap = 0.005;
/// Neighbouring landmarks of one piece are up to two radii apart.
constexpr double kRadiiInGap = 2.5;
/// A stray is this many times as far from its piece as 90% of the piece's rows are from the next.
constexpr double kStrayFactor = 5;
/// More strays than this share are no strays but a piece made of clumps.
constexpr double kMostStrays = 0.2;

/// The forest of the landmarks, with a leaf for every other row that each stands for, so that
/// sizes count rows. The leaves come first, and are as long as the shortest edge.
std::vector<WeightedEdge> with_leaves(std::span<const WeightedEdge> forest,
                                      std::span<const Index> weights) {
  std::vector<WeightedEdge> edges;
  auto leaf = static_cast<Vertex>(weights.size());
  const double length = forest.empty() ? 0 : forest.front().length;
  for (Vertex landmark = 0; landmark < weights.size(); ++landmark) {
    for (Index i = 1; i < weights[landmark]; ++i) edges.push_back({landmark, leaf++, length});
  }
  edges.insert(edges.end(), forest.begin(), forest.end());
  return edges;
}

/// The components of some edges, and the rows that each holds.
struct Groups {
  std::vector<Index> root;
  std::vector<Index> rows;  ///< By root.

  Groups(std::span<const WeightedEdge> edges, std::span<const Index> weights)
      : root(weights.size()), rows(weights.size()) {
    UnionFind sets(std::ssize(weights));
    for (const WeightedEdge& edge : edges) sets.join(edge.u, edge.v);
    for (Vertex v = 0; v < weights.size(); ++v) {
      root[v] = sets.find(v);
      rows[root[v]] += weights[v];
    }
  }
};

/// The lengths of each group's edges, by root.
std::vector<std::vector<double>> lengths_by_group(std::span<const WeightedEdge> edges,
                                                  const Groups& groups) {
  std::vector<std::vector<double>> lengths(groups.root.size());
  for (const WeightedEdge& edge : edges) lengths[groups.root[edge.u]].push_back(edge.length);
  return lengths;
}

/// The longest edge that chance would leave among `rows` rows spaced like these. It extends the
/// step from the median to the 90th percentile as an exponential tail, which is that of the gaps
/// along a curve; in more dimensions the tail is lighter.
double chance_length(const std::vector<double>& lengths, Index rows) {
  const double high = quantile(lengths, 0.9);
  const double decay = (high - quantile(lengths, 0.5)) / std::log(5.0);
  return high + decay * std::log(0.1 * static_cast<double>(rows) / kChanceOfFalseGap);
}

std::vector<WeightedEdge> without_gaps(std::span<const WeightedEdge> forest,
                                       const std::vector<bool>& is_gap) {
  std::vector<WeightedEdge> inner;
  for (Index i = 0; i < std::ssize(forest); ++i) {
    if (!is_gap[i]) inner.push_back(forest[i]);
  }
  return inner;
}

/// The significant gaps that are longer than `explained`, and than chance makes an edge both in the
/// whole forest and on either side.
std::vector<bool> find_gaps(std::span<const WeightedEdge> forest, std::span<const Index> weights,
                            Index rows, double explained) {
  std::vector<bool> is_gap = significant_gaps(rows, with_leaves(forest, weights));
  is_gap.erase(is_gap.begin(), is_gap.end() - std::ssize(forest));
  std::vector<double> lengths;
  for (const WeightedEdge& edge : without_gaps(forest, is_gap)) lengths.push_back(edge.length);
  explained = std::max(explained, chance_length(lengths, rows));
  for (Index i = 0; i < std::ssize(forest); ++i) {
    is_gap[i] = is_gap[i] && forest[i].length > explained;
  }

  const std::vector<WeightedEdge> inner = without_gaps(forest, is_gap);
  const Groups sides(inner, weights);
  const auto side_lengths = lengths_by_group(inner, sides);
  for (Index i = 0; i < std::ssize(forest); ++i) {
    for (const Vertex end : {forest[i].u, forest[i].v}) {
      is_gap[i] =
          is_gap[i] && forest[i].length > chance_length(side_lengths[sides.root[end]], rows);
    }
  }
  return is_gap;
}

/// The groups that remain once each piece loses the edges that are very long for it.
Groups without_long_edges(std::vector<WeightedEdge> edges, const Groups& pieces,
                          std::span<const Index> weights, double step) {
  std::vector<double> longest(weights.size());
  std::ranges::transform(lengths_by_group(edges, pieces), longest.begin(),
                         [&](const std::vector<double>& lengths) {
                           return kStrayFactor * std::max(quantile(lengths, 0.9), step);
                         });
  std::erase_if(
      edges, [&](const WeightedEdge& edge) { return edge.length > longest[pieces.root[edge.u]]; });
  return {edges, weights};
}

}  // namespace

Split split_sample(const MetricSpace& sampled, const Sample& sample, double rounding_step,
                   Monitor& monitor) {
  const Index size = std::ssize(sample.rows);
  const Index rows = std::ssize(sample.nearest);
  std::vector<Index> weights(size);
  for (const Index position : sample.nearest) ++weights[position];

  // Cosine and correlation distances grow as the square of a true length.
  const auto* cloud = std::get_if<PointCloud>(&sampled);
  const bool is_squared = cloud != nullptr && measures_angles(cloud->metric());
  const auto linear = [&](double length) { return is_squared ? std::sqrt(length) : length; };
  const std::vector<WeightedEdge> measured = spanning_forest(sampled, monitor);
  std::vector<WeightedEdge> forest = measured;
  for (WeightedEdge& edge : forest) edge.length = linear(edge.length);

  // Distances that are themselves rounded, such as hop counts, show it in their smallest value.
  const auto shortest = std::ranges::upper_bound(forest, 0.0, {}, &WeightedEdge::length);
  const double step = std::max(rounding_step, shortest == forest.end() ? 0 : shortest->length);
  const std::vector<bool> is_gap = find_gaps(
      forest, weights, rows, std::max(kStepsInGap * step, kRadiiInGap * linear(sample.radius)));
  Split split;
  for (Index i = 0; i < std::ssize(forest); ++i) {
    if (is_gap[i]) split.gaps.push_back(measured[i].length);
  }

  const std::vector<WeightedEdge> inner = without_gaps(forest, is_gap);
  const Groups pieces(inner, weights);
  const Groups cores = without_long_edges(inner, pieces, weights, step);
  const Index min_size = std::min(smallest_piece(rows), std::ranges::max(pieces.rows));
  const auto is_apart = [&](Index v) { return cores.rows[cores.root[v]] < min_size; };
  std::vector<Index> apart(size);
  for (Index v = 0; v < size; ++v) apart[pieces.root[v]] += is_apart(v) ? weights[v] : 0;

  split.labels.resize(size);
  for (Index v = 0; v < size; ++v) {
    const Index piece = pieces.root[v];
    const bool has_few_strays =
        static_cast<double>(apart[piece]) <= kMostStrays * static_cast<double>(pieces.rows[piece]);
    const bool is_stray = pieces.rows[piece] < min_size || (is_apart(v) && has_few_strays);
    split.labels[v] = is_stray ? -1 : piece;
    split.count += pieces.rows[v] >= min_size ? 1 : 0;
  }
  return split;
}

Pieces label_rows(const Split& split, const Cover& cover) {
  Pieces pieces;
  pieces.min_size = smallest_piece(std::ssize(cover.nearest));
  if (!split.gaps.empty()) pieces.gap = split.gaps.front();
  std::vector<Index> sizes(split.labels.size());
  for (const Index position : cover.nearest) {
    pieces.labels.push_back(position < 0 ? -1 : split.labels[position]);
    if (pieces.labels.back() >= 0) ++sizes[pieces.labels.back()];
  }

  std::vector<Index> by_size(sizes.size());
  std::iota(by_size.begin(), by_size.end(), Index{0});
  std::ranges::sort(by_size, {}, [&](Index label) { return std::pair(-sizes[label], label); });
  std::vector<Index> number(sizes.size());
  for (Index rank = 0; rank < split.count; ++rank) {
    number[by_size[rank]] = rank;
    pieces.sizes.push_back(sizes[by_size[rank]]);
  }
  for (Index& label : pieces.labels) label = label < 0 ? -1 : number[label];
  return pieces;
}

std::vector<Index> bars_of_pieces(const Split& split, std::span<const Bar> bars) {
  // Each gap ends one piece's bar. The other pieces have infinite bars, which come first.
  std::vector<Index> positions(split.count - split.gaps.size());
  std::iota(positions.begin(), positions.end(), Index{0});
  auto gap = split.gaps.rbegin();
  for (Index i = 0; i < std::ssize(bars) && gap != split.gaps.rend(); ++i) {
    if (bars[i].death > *gap) continue;
    positions.push_back(i);
    ++gap;
  }
  return positions;
}

}  // namespace cofacet::detail
