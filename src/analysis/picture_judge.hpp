#pragma once

#include <span>
#include <vector>

#include <cofacet/analysis/analyze.hpp>
#include <cofacet/core/random.hpp>
#include <cofacet/embed/fidelity.hpp>

namespace cofacet::detail {

/// Tells what pictures keep of the findings themselves, so that its words never contradict them.
class PictureJudge {
 public:
  /// `space` is that of `rows`, which are shown, rise, and include every loop that was `found`.
  PictureJudge(const MetricSpace& space, std::span<const Index> rows, const Analysis& found,
               Random random, Monitor& monitor);

  /// `picture` has a line for each of those rows.
  [[nodiscard]] Faithfulness judge(const Matrix& picture, Monitor& monitor) const;

 private:
  void judge_loops(const PointCloud& image, Faithfulness& result, Monitor& monitor) const;
  void judge_pieces(const PointCloud& image, Faithfulness& result, Monitor& monitor) const;
  void judge_clusters(const Clusters& clusters, const PointCloud& image, Faithfulness& result,
                      Monitor& monitor) const;

  MetricSpace space_;
  std::span<const Index> rows_;
  const Analysis& found_;
  Random random_;
  FidelityJudge distances_;
};

}  // namespace cofacet::detail
