#pragma once

#include "simd.hpp"

namespace cofacet::kernels::COFACET_ISA {

/// One of the vectors that hold the numbers from 0 to 15.
inline Keys lane_numbers(int part) {
  static constexpr Key kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load<Keys>(kNumbers + part * kKeyLanes);
}

}  // namespace cofacet::kernels::COFACET_ISA
