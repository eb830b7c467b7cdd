#pragma once

#include <cofacet/core/progress.hpp>

namespace cofacet::detail {

/// For a step that takes a callback: it stops when `monitor` does.
[[nodiscard]] inline ProgressCallback polling(Monitor& monitor) {
  return [&monitor](const Progress& /*now*/) {
    monitor.poll();
    return true;
  };
}

}  // namespace cofacet::detail
