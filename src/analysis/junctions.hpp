#pragma once

#include <span>
#include <vector>

#include <cofacet/analysis/analyze.hpp>
#include <cofacet/core/random.hpp>

namespace cofacet::detail {

/// What the local test shows of some rows.
struct Branching {
  std::vector<Index> rows;  ///< Those that it saw, rising. `strata.labels` has one for each.
  Strata strata;
  double reach = 0;  ///< How near one of them another row must lie to share its stratum.

  [[nodiscard]] bool found() const { return !strata.junctions.empty(); }
};

/// Stratifies a sample of bounded size, and keeps the strata only if they are clear and meet.
[[nodiscard]] Branching find_branching(const MetricSpace& space, Random random, Monitor& monitor);

/// Carries the strata over to all rows of `space`, in which `branching.rows` are numbered.
[[nodiscard]] Strata label_rows(Branching branching, const MetricSpace& space, Random random,
                                Monitor& monitor);

}  // namespace cofacet::detail
