// SPDX-License-Identifier: Apache-2.0
// Pages from the umsh_pages kernel module.
#pragma once

#include <string>

#include "descriptor.h"
#include "memory/pages.h"

namespace umsh {

// Why the module cannot be used now, with the remedy. Empty if it can.
std::string module_pages_refusal();

// As from allocate_pages(), of any CPU cache type. That type has been read back from the page tables.
class ModulePages final : public MappedPages {
public:
    // If `exported`, they have a dma_buf too, which stays theirs.
    explicit ModulePages(const PageRequest &request, bool exported = false);

private:
    Descriptor exported_;
};

} // namespace umsh
