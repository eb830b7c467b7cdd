#pragma once

#include <cofacet/metric/metric_space.hpp>

namespace cofacet::bindings {

/// Python's `_core.Space`. A bare variant would be converted rather than held.
struct Space {
  MetricSpace space;
};

}  // namespace cofacet::bindings
