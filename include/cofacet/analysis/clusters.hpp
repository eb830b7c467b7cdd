#pragma once

#include <span>
#include <vector>

#include <cofacet/mixture/clusters.hpp>

namespace cofacet {

/// One Gaussian of the mixture that clusters are made of.
struct ClusterComponent {
  Index cluster = -1;  ///< The one that holds most of its rows.
  Index size = 0;
};

/// The groups of rows between which the density dips. Each lies within one piece.
struct Clusters {
  std::vector<Index> labels;  ///< For each row its cluster; -1 for noise.
  std::vector<Index> sizes;   ///< Falling. A single one means that no clusters stand out.
  /// For each cluster, up to 5 columns that set it apart.
  std::vector<std::vector<ColumnContrast>> contrasts;
  std::vector<ClusterComponent> components;
  std::vector<Index> component_labels;  ///< For each row its likeliest component, or -1.
  std::vector<double> doubts;           ///< For each row, the probability of another cluster.
  std::vector<double> noise_scores;     ///< Minus each row's log density, less the median of that.
  std::vector<Index> doubtful_rows;     ///< Up to 10 with a doubt over 0.1, by falling doubt.
  std::vector<Index> outlying_rows;     ///< Up to 10, by falling noise score.
  Index joined = 0;  ///< The dips that were passed over: along a loop, a void or a junction's arms.
  bool standardized = false;
  Index principal_components = 0;  ///< How many the mixture was fitted on; 0 if on the columns.
  Index fitted_rows = 0;
};

/// How well another grouping of the rows goes with their clusters.
struct Agreement {
  double index = 0;            ///< The adjusted Rand index (Hubert and Arabie 1985).
  std::vector<Index> values;   ///< The commonest in each cluster; -1 if its rows have none.
  std::vector<double> shares;  ///< Of each cluster's rows, those with that value.
};

/// Rows with a negative label or value are left out. O(n log n) time.
/// @throws std::invalid_argument unless each row has a value, and a label below `clusters`.
[[nodiscard]] Agreement agreement(std::span<const Index> labels, Index clusters,
                                  std::span<const Index> values);

}  // namespace cofacet
