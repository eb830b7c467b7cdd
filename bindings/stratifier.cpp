#include "modules.hpp"

namespace cofacet::bindings {

void bind_stratifier(nanobind::module_& /*module*/) {}

}  // namespace cofacet::bindings
