#include "modules.hpp"

namespace cofacet::bindings {

void bind_alpha(nanobind::module_& /*module*/) {}

}  // namespace cofacet::bindings
