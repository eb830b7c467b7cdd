#include "modules.hpp"

namespace cofacet::bindings {

void bind_flows(nanobind::module_& /*module*/) {}

}  // namespace cofacet::bindings
