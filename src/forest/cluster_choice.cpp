#include <algorithm>
#include <array>
#include <cmath>

#include <cofacet/core/errors.hpp>
#include <cofacet/forest/clustering.hpp>

namespace cofacet {
namespace {

/// A linkage matrix as a binary tree: the vertices, and then the merges, lowest first.
class Dendrogram {
 public:
  Dendrogram(const MergeForest& forest, Monitor& monitor)
      : vertices_(forest.vertex_count()), rows_(linkage(forest, monitor)) {}

  [[nodiscard]] Index vertices() const { return vertices_; }
  [[nodiscard]] Index root() const { return 2 * vertices_ - 2; }
  [[nodiscard]] bool is_merge(Index node) const { return node >= vertices_; }
  [[nodiscard]] std::array<Index, 2> children(Index merge) const {
    return {static_cast<Index>(field(merge, 0)), static_cast<Index>(field(merge, 1))};
  }
  [[nodiscard]] double height(Index merge) const { return field(merge, 2); }
  [[nodiscard]] Index size(Index node) const {
    return is_merge(node) ? static_cast<Index>(field(node, 3)) : 1;
  }

 private:
  [[nodiscard]] double field(Index merge, Index k) const {
    return rows_[4 * (merge - vertices_) + k];
  }

  Index vertices_;
  std::vector<double> rows_;
};

/// Groups that split from one another, parents first. Group 0 is everything.
struct Groups {
  std::vector<Index> parent = {-1};
  std::vector<Index> of_node;  ///< The last group that each node of the dendrogram belongs to.

  Index add(Index above) {
    parent.push_back(above);
    return std::ssize(parent) - 1;
  }
};

/// The largest size of which there are `count` disjoint groups.
Index size_for_count(const Dendrogram& tree, Index count) {
  std::vector<Index> lesser_sides = {tree.vertices()};
  for (Index merge = tree.vertices(); merge <= tree.root(); ++merge) {
    const auto [a, b] = tree.children(merge);
    lesser_sides.push_back(std::min(tree.size(a), tree.size(b)));
  }
  std::ranges::nth_element(lesser_sides, lesser_sides.begin() + count - 1, std::greater());
  return lesser_sides[count - 1];
}

std::vector<Index> by_count(const Dendrogram& tree, Index count, Index smallest) {
  Groups groups{.of_node = std::vector<Index>(tree.root() + 1)};
  Index found = 1;
  Index unjoined = 1;
  for (Index merge = tree.root(); tree.is_merge(merge); --merge) {
    const auto [a, b] = tree.children(merge);
    const bool both_large = std::min(tree.size(a), tree.size(b)) >= smallest;
    const bool apart = std::isinf(tree.height(merge));
    const bool splits = both_large && found < count;
    found += splits;
    unjoined += both_large && apart;
    const Index own = groups.of_node[merge];
    for (const Index child : {a, b}) {
      const bool stray = own < 0 || (apart && tree.size(child) < smallest);
      groups.of_node[child] = stray ? -1 : splits ? groups.add(own) : own;
    }
  }
  if (found < count) {
    reject("n_clusters is ", count, ", but there are only ", found,
           " groups of min_cluster_size = ", smallest, " rows. Lower one of the two.");
  }
  if (unjoined > count) {
    reject("n_clusters is ", count, ", but the distances leave ", unjoined,
           " groups that never join. Ask for that many or more.");
  }
  std::vector<bool> was_split(groups.parent.size());
  for (const Index above : std::span(groups.parent).subspan(1)) was_split[above] = true;
  std::vector<Index> labels = std::move(groups.of_node);
  labels.resize(tree.vertices());
  for (Index& label : labels) label = label < 0 || was_split[label] ? -1 : label;
  return labels;
}

/// Densities are 1 / height. Copies of a row count as no denser than the closest distinct rows,
/// or every group with some would be infinitely stable.
double lowest_positive_height(const Dendrogram& tree) {
  Index merge = tree.vertices();
  while (merge <= tree.root() && tree.height(merge) == 0) ++merge;
  return merge > tree.root() || std::isinf(tree.height(merge)) ? 1 : tree.height(merge);
}

std::vector<Index> by_stability(const Dendrogram& tree, Index smallest) {
  const auto is_tied = [&](Index merge, Index child) {
    return tree.is_merge(child) && tree.height(child) == tree.height(merge);
  };
  // For the top merge of each run of tied ones, how many large groups the whole run joins.
  std::vector<Index> large(tree.root() + 1);
  for (Index merge = tree.vertices(); merge <= tree.root(); ++merge) {
    for (const Index child : tree.children(merge)) {
      large[merge] += is_tied(merge, child) ? large[child] : Index{tree.size(child) >= smallest};
    }
  }

  Groups groups{.of_node = std::vector<Index>(tree.root() + 1)};
  std::vector<double> birth = {0};
  std::vector<double> stability = {0};
  std::vector<bool> has_left(tree.root() + 1);
  const double unit = lowest_positive_height(tree);
  for (Index merge = tree.root(); tree.is_merge(merge); --merge) {
    const Index own = groups.of_node[merge];
    const double density = unit / std::max(tree.height(merge), unit);
    for (const Index child : tree.children(merge)) {
      groups.of_node[child] = own;
      has_left[child] = has_left[merge];
      if (has_left[merge]) continue;
      if (is_tied(merge, child)) {
        large[child] = large[merge];
        continue;
      }
      const bool is_large = tree.size(child) >= smallest;
      if (is_large && large[merge] == 1) continue;
      stability[own] += static_cast<double>(tree.size(child)) * (density - birth[own]);
      has_left[child] = !is_large;
      if (!is_large && density == 0) groups.of_node[child] = -1;  // It never joins.
      if (!is_large) continue;
      groups.of_node[child] = groups.add(own);
      birth.push_back(density);
      stability.push_back(0);
    }
  }

  const Index count = std::ssize(groups.parent);
  std::vector<double> below(count);
  for (Index group = count - 1; group > 0; --group) {
    below[groups.parent[group]] += std::max(stability[group], below[group]);
  }
  std::vector<Index> cluster(count, count == 1 ? 0 : -1);
  for (Index group = 1; group < count; ++group) {
    const Index above = cluster[groups.parent[group]];
    cluster[group] = above >= 0 ? above : stability[group] >= below[group] ? group : -1;
  }
  std::vector<Index> labels = std::move(groups.of_node);
  labels.resize(tree.vertices());
  for (Index& label : labels) label = label < 0 ? -1 : cluster[label];
  return labels;
}

/// Numbers the clusters by least vertex, and makes noise of the small ones.
std::vector<Index> numbered(std::vector<Index> labels, Index smallest) {
  std::vector<Index> sizes(std::ranges::max(labels) + 1);
  for (const Index label : labels) {
    if (label >= 0) ++sizes[label];
  }
  std::vector<Index> numbers(sizes.size(), -1);
  Index next = 0;
  for (Index& label : labels) {
    if (label < 0) continue;
    if (numbers[label] < 0 && sizes[label] >= smallest) numbers[label] = next++;
    label = numbers[label];
  }
  return labels;
}

}  // namespace

std::vector<Index> choose_clusters(const MergeForest& forest, const ClusterChoice& choice,
                                   Monitor& monitor) {
  const auto& [count, height, persistence, smallest, flexible] = choice;
  const int given = int{count.has_value()} + int{height.has_value()} + int{persistence.has_value()};
  if (given > 1)
    reject("n_clusters, height and persistence each make a cut. Pass only one of them.");
  if (smallest < 2 - given) {
    reject("min_cluster_size must be at least ", 2 - given, ", got ", smallest, ".");
  }
  if (forest.vertex_count() == 0) return {};
  if (height) return numbered(cut_at_height(forest, *height).labels, smallest);
  if (persistence) return numbered(cut_by_persistence(forest, *persistence).labels, smallest);
  const Dendrogram tree(forest, monitor);
  if (!count) return numbered(by_stability(tree, smallest), smallest);
  if (*count < 1 || *count > tree.vertices()) {
    reject("n_clusters must be from 1 to the number of rows (n_samples = ", tree.vertices(),
           "), got ", *count, ".");
  }
  const Index size = flexible ? std::min(smallest, size_for_count(tree, *count)) : smallest;
  return numbered(by_count(tree, *count, size), size);
}

}  // namespace cofacet
