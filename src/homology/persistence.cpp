#include <cofacet/homology/persistence.hpp>

#include <stdexcept>

#include <cofacet/core/errors.hpp>

namespace cofacet {

const Diagram& Persistence::diagram(int degree) const {
  if (degree < 0 || degree > max_dim()) {
    throw std::out_of_range(concat("degree must be from 0 to ", max_dim(), ", got ", degree,
                                   ". Raise max_dim to compute higher degrees."));
  }
  return diagrams[degree];
}

Chain Persistence::cycle(int degree, Index bar, const ProgressCallback& progress) const {
  Monitor monitor(progress);
  return representatives->cycle(degree, bar, monitor);
}

Chain Persistence::cocycle(int degree, Index bar, const ProgressCallback& progress) const {
  Monitor monitor(progress);
  return representatives->cocycle(degree, bar, monitor);
}

}  // namespace cofacet
