#pragma once

#include <span>
#include <vector>

#include <cofacet/analysis/analyze.hpp>

#include "sample.hpp"

namespace cofacet::detail {

/// The pieces of a sample.
struct Split {
  std::vector<Index> labels;  ///< For each of its rows a number below their count, or -1: a stray.
  std::vector<double> gaps;   ///< The lengths of the edges between pieces, rising.
  Index count = 0;
  std::vector<WeightedEdge> tree;  ///< The spanning forest that was cut.
};

/// Cuts the spanning forest of `sampled`, the space of the sample's rows, at its significant gaps,
/// except those that chance, the `rounding_step` or the spacing of landmarks explains.
[[nodiscard]] Split split_sample(const MetricSpace& sampled, const Sample& sample,
                                 double rounding_step, Monitor& monitor);

/// Gives each row the piece of its nearest row of the sample, and numbers them by falling size.
[[nodiscard]] Pieces label_rows(const Split& split, const Cover& cover);

/// The piece that holds all of the `rows` that are in any; -1 if there is no such piece.
[[nodiscard]] Index piece_of(const Pieces& pieces, std::span<const Index> rows);

/// The positions of the sample's bars of degree 0 that belong to its pieces.
[[nodiscard]] std::vector<Index> bars_of_pieces(const Split& split, std::span<const Bar> bars);

}  // namespace cofacet::detail
