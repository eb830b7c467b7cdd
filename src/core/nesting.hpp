#pragma once

namespace cofacet::detail {

/// The threads that a loop started here would get: 1 inside a task of a parallel loop, and
/// otherwise `get_threads()`. For work whose setup grows with the number of its workers.
[[nodiscard]] int threads_on_hand();

}  // namespace cofacet::detail
