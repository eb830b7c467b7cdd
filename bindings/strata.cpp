#include "modules.hpp"

namespace cofacet::bindings {

void bind_strata(nanobind::module_& /*module*/) {}

}  // namespace cofacet::bindings
