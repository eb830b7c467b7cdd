#pragma once

#include <optional>

#include "linalg/cholesky/graph.hpp"

namespace cofacet::detail {

/// Orders the first `order.size()` nodes by approximate degrees (Amestoy, Davis and Duff
/// 1996). The other nodes count towards degrees but stay (Pellegrini, Roman and Amestoy 2000), and
/// only their edges to the first ones matter. Gives up, returning false, past `max_flops`.
bool minimum_degree(Pattern graph, std::span<SparseIndex> order, double max_flops,
                    Monitor& monitor);

/// The nodes in an order of elimination with little fill, or nothing if it is plain that the
/// factorisation would take over `max_flops`.
[[nodiscard]] std::optional<Buffer<SparseIndex>> fill_reducing_order(Pattern graph,
                                                                     double max_flops,
                                                                     Monitor& monitor);

}  // namespace cofacet::detail
