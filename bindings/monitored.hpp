#pragma once

#include "convert.hpp"

namespace cofacet::bindings {

/// Returns `work(monitor)`, run without the GIL.
template <class Work>
auto run_monitored(nb::handle progress, const Work& work) {
  return run_released(progress, [&](const ProgressCallback& callback) {
    Monitor monitor(callback);
    return work(monitor);
  });
}

}  // namespace cofacet::bindings
