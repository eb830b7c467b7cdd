#include "metric/distance_check.hpp"

#include <cofacet/core/errors.hpp>

namespace cofacet::detail {

void DistanceCheck::reject_entry(double value, Index i, Index j) {
  if (std::isnan(value)) {
    reject("distances: entry (", i, ", ", j,
           ") is NaN. Use infinity for a pair that should never be joined.");
  }
  // scikit-learn's checks of estimators look for the words "Negative values in data".
  reject("distances: entry (", i, ", ", j, ") is negative (", value,
         "). Negative values in data suggest similarities: convert those to distances first.");
}

void DistanceCheck::reject_pair(double a, double b, Index i, Index j) {
  reject("distances must be symmetric, but the pair (", i, ", ", j, ") is given as both ", a,
         " and ", b, ". Make them agree, for example by taking their mean or maximum.");
}

void DistanceCheck::reject_diagonal(double value, Index i) {
  if (value < 0) reject_entry(value, i, i);
  reject("distances must have a zero diagonal, but entry (", i, ", ", i, ") is ",
         std::isnan(value) ? "NaN" : concat(value),
         ". If these are similarities, convert them to distances first.");
}

}  // namespace cofacet::detail
