#pragma once

#include <cofacet/core/matrix_view.hpp>
#include <cofacet/core/memory.hpp>

namespace cofacet {

struct DelayOptions {
  Index dimension = 3;  ///< The number of time steps in a point.
  Index delay = 1;      ///< How far apart they are.
  Index stride = 1;     ///< How far apart consecutive points start.
};

/// @throws std::invalid_argument unless each option is at least 1.
void check_delay_options(const DelayOptions& options);

/// Turns a series of shape (steps, channels) into points of `dimension * channels` coordinates,
/// row after row (Takens 1981). Point i is the steps i * stride + j * delay, for j from 0.
/// @throws std::invalid_argument on a bad option, on NaN or infinity, and on a series that is too
/// short for one point; OutOfMemory.
[[nodiscard]] Buffer<double> delay_embedding(MatrixView series, const DelayOptions& options = {});

}  // namespace cofacet
