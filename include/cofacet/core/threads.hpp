#pragma once

#include <algorithm>
#include <functional>

#include <cofacet/core/index.hpp>
#include <cofacet/core/progress.hpp>

namespace cofacet {

/// The most threads a call uses: the value of `set_threads`, else `OMP_NUM_THREADS`, else every
/// core this process may run on.
[[nodiscard]] int get_threads();

/// Limits later calls to `count` threads; 0 restores the default. Results do not depend on it.
/// @throws std::invalid_argument unless 0 <= count <= 1024.
void set_threads(Index count);

/// Calls `body(task, worker)` for each task in [0, tasks), handing them out in rising order.
/// `worker` is below `workers` and no two running calls share it, so it can index scratch space.
/// Polls `monitor` between tasks, and rethrows the first exception once all have stopped. While the
/// pool is busy, as in a nested loop, the tasks run on the calling thread.
void parallel_for(Index tasks, int workers, Monitor& monitor,
                  const std::function<void(Index, int)>& body);

/// Calls `body(begin, end)` on consecutive ranges of `grain` items that cover [0, count).
/// The ranges do not depend on the number of threads.
template <class Body>
void parallel_ranges(Index count, Index grain, Monitor& monitor, const Body& body) {
  parallel_for(ceil_div(count, grain), get_threads(), monitor, [&](Index task, int /*worker*/) {
    body(task * grain, std::min(count, (task + 1) * grain));
  });
}

}  // namespace cofacet
