#pragma once

#include <optional>

#include <cofacet/core/random.hpp>
#include <cofacet/mixture/clusters.hpp>

namespace cofacet::detail {

struct GroupFit {
  MixtureClusters mixture;  ///< With a label for every row.
  /// The pairs of its groups that are too interwoven to be two clusters.
  std::vector<std::pair<Index, Index>> interwoven;
};

/// Fits a mixture to a sample that is free of rounding, repeated rows and outliers, each of which
/// would make or hide clusters.
[[nodiscard]] GroupFit fit_groups(MatrixView points, std::optional<bool> standardize, Random random,
                                  Monitor& monitor);

}  // namespace cofacet::detail
