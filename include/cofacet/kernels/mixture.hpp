#pragma once

#include <cofacet/kernels/kernels.hpp>

// The steps of EM on a block of rows. Plain data only, as in kernels.hpp.
namespace cofacet::kernels {

/// The rows in a block, and the distance between two components' values for one row.
inline constexpr Index kMixtureBlock = 256;
/// Strides are multiples of this.
inline constexpr Index kMixturePad = 8;

/// Row-major. Each row has `cols` numbers, then a 1, then zeros up to `stride`.
struct PaddedRows {
  double* values;
  Index cols;
  Index stride;
};

/// `count` panels, each of `stride` columns of kPanel rows, of which `cols` matter.
struct RowPanels {
  double* values;
  Index count;
  Index cols;
  Index stride;
};

/// Some rows of a block, each with a weight.
struct WeightedRows {
  std::int32_t* places;
  double* weights;
  Index count;
};

/// For k-means: `count` panels of `cols` columns, and some row-major centres.
struct CentrePanels {
  const float* values;
  Index count;
  Index cols;
  const float* centres;
  Index centre_count;
};

/// Up to kMixturePad components side by side: each entry of the arrays has that many numbers.
struct ComponentLanes {
  const double* means;       ///< `cols` entries.
  const double* precisions;  ///< A square matrix of entries.
  Index cols;
  Index count;
};

/// The columns that a row lacks, rising, and room for a square matrix of entries of that size.
struct GapPattern {
  const std::int32_t* columns;
  Index count;
  double* factor;
};

struct MixtureTable {
  /// Copy the listed rows of a matrix of `out.cols` columns, and return whether all are finite.
  bool (*load_floats)(const float* matrix, const Index* rows, Index count, PaddedRows out);
  bool (*load_doubles)(const double* matrix, const Index* rows, Index count, PaddedRows out);

  /// Turns the listed rows into panels. The last row repeats to fill its panel.
  void (*transpose)(PaddedRows rows, const std::int32_t* places, Index count, double* panels);

  /// out = peak - |whitener (x - mean)|^2 / 2, for a lower triangular, square whitener.
  /// `scratch` has the size of a panel.
  void (*full_density)(RowPanels x, const double* mean, const double* whitener, double peak,
                       double* scratch, double* out);

  /// Replaces x by whitener (x - mean).
  void (*whiten)(RowPanels x, const double* mean, const double* whitener, double* scratch);

  /// out = peak - factor |scales (x - mean)|^2 / 2, entry by entry. Null scales are all 1.
  void (*diagonal_density)(RowPanels x, const double* mean, const double* scales, double factor,
                           double peak, double* out);

  /// For each row, the largest of its values and the first component that has it.
  void (*find_winners)(const double* values, Index components, Index panels, double* top,
                       Index* winners);

  /// Turns logarithms into responsibilities, and `top` into the logarithm of their sum.
  /// `rest` gets the share of all but the winner.
  void (*normalize)(double* values, Index components, Index panels, const Index* winners,
                    double* top, double* rest);

  /// Lists the rows with |share| > cutoff and weight > 0, weighted by the product of the two.
  /// Returns how many.
  Index (*select_rows)(const double* shares, const double* weights, Index panels, double cutoff,
                       WeightedRows out);

  /// Adds w z z' to `sums`, where z is a padded row minus the padded centre. `sums` is a lower
  /// triangle whose row i is rounded up to kMixturePad * (i / kMixturePad + 1) numbers; it has
  /// `stride` rows. `scratch` holds 2 kPanel rows.
  void (*add_products)(PaddedRows rows, WeightedRows chosen, const double* centre, double* scratch,
                       double* sums);

  /// Adds w z to the first `stride` sums, and w z^2 to the next.
  void (*add_squares)(PaddedRows rows, WeightedRows chosen, const double* centre, double* sums);

  /// One step of the elimination that turns a lower triangle A, in place, into the inverse of its
  /// Cholesky factor. Returns false if the pivot is not positive. `scratch` holds one row.
  bool (*eliminate)(PaddedRows matrix, Index pivot, double* scratch);

  /// Factors the gaps' block of the precisions as L D L', with L below the diagonal and 1 / D on
  /// it. `half_logs` gets minus half the logarithm of its determinant.
  void (*factor_gaps)(ComponentLanes group, GapPattern gaps, double* half_logs);

  /// After that: the gaps' means, given the rest of the row. `scratch` has `cols` entries.
  void (*fill_gaps)(ComponentLanes group, GapPattern gaps, const double* row, double* scratch,
                    double* out);

  /// After that too: their covariance, which is the inverse of the block.
  void (*spread_gaps)(ComponentLanes group, GapPattern gaps, double* out);

  /// Each row's nearest centre, the first of equals.
  void (*nearest_centres)(CentrePanels x, std::int32_t* labels);

  /// out[j * stride + row] is the lesser of the row's cost and its weight times its squared
  /// distance to centre j. totals[j] is their sum.
  void (*lower_costs)(CentrePanels x, const float* weights, const float* costs, float* out,
                      Index stride, double* totals);
};

}  // namespace cofacet::kernels
