#pragma once

#include <cofacet/kernels/kernels.hpp>

// Searches among weighted bars, seen as points (birth, death). Plain data only, as in kernels.hpp.
namespace cofacet::kernels {

/// The cost of matching two bars: their distance in a ground norm, to some power.
struct BarCost {
  enum class Form : std::uint8_t {
    maximum,
    maximum_squared,
    sum,
    sum_squared,
    euclidean,
    euclidean_squared,
    general  ///< (distance / unit)^order. The other forms ignore the fields below.
  };
  Form form = Form::maximum;
  double ground = 0;
  double order = 0;
  double unit = 1;
};

/// A tree of two levels: kPanel bars make a leaf, and kPanel leaves a group. Every array is padded
/// to whole panels, with weight -inf.
struct BarField {
  const double* points;      ///< For each leaf a panel of births, then one of deaths.
  const double* leaf_boxes;  ///< Panels of least births, greatest births, and the same of deaths.
  const double* group_boxes;
  Index groups;
  double* weights;
  double* leaf_weights;  ///< At least the greatest weight in each leaf.
  double* group_weights;
};

/// The tentative distances of a shortest-path search. A leaf gets a slot when it is first reached.
struct Frontier {
  double* labels;       ///< A panel for each slot; NaN once settled.
  Index* sources;       ///< What gave each label.
  double* least;        ///< Each slot's least label; +inf in unused slots, which fill whole panels.
  Index* slot_of_leaf;  ///< Or -1.
  Index* leaf_of_slot;
  Index slots;
  const std::uint32_t* open;  ///< For each leaf, a bit for each bar at which a path may end.
  double horizon;             ///< Labels from this value on may be missing.
  double shortest;            ///< The length of the best path so far,
  Index end;                  ///< and the open bar at which it ends.
};

struct Labelled {
  Index bar;  ///< Or -1 if there is none.
  double label;
};

struct BarSearchTable {
  /// The bar of least cost - weight, if that is below `bound`. The leaf of bar `hint` goes first.
  Labelled (*cheapest)(const BarField& field, const BarCost& cost, double birth, double death,
                       double bound, Index hint);

  /// Lowers the labels to offset + cost - weight, and shortens the best path if it can.
  void (*relax)(const BarField& field, const BarCost& cost, Frontier& frontier, double birth,
                double death, double offset, Index source);

  /// Settles the bar of least label if that is below `bound`, and otherwise only gives the label.
  Labelled (*settle)(Frontier& frontier, double bound);

  /// Lists up to `most` bars within `radius` in the maximum norm that weigh at least `weight`, and
  /// sets their weights to -inf. Returns how many.
  Index (*take)(const BarField& field, double birth, double death, double radius, double weight,
                Index most, Index* out);

  /// Sets the weights of some leaves and their groups to the greatest that they hold.
  void (*reweigh)(const BarField& field, const Index* leaves, Index count);
};

}  // namespace cofacet::kernels
