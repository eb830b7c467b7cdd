#include "modules.hpp"

namespace cofacet::bindings {

void bind_hodge(nanobind::module_& /*module*/) {}

}  // namespace cofacet::bindings
