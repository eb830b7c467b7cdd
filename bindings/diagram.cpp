#include "modules.hpp"

namespace cofacet::bindings {

void bind_diagram(nanobind::module_& /*module*/) {}

}  // namespace cofacet::bindings
