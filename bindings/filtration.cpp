#include "modules.hpp"

namespace cofacet::bindings {

void bind_filtration(nanobind::module_& /*module*/) {}

}  // namespace cofacet::bindings
