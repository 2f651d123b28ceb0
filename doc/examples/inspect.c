/* SPDX-License-Identifier: Apache-2.0 */
/* Binds memory on the best device and prints what it really is.
 *
 *     cc inspect.c $(pkg-config --cflags --libs umsh)
 */
#include "check.h"

int main(void) {
    umsh_context *context;
    check(umsh_open(NULL, &context));

    umsh_device_report device = {.struct_size = sizeof device};
    check(umsh_context_info(context, &device));
    printf("%s: %s, %s\n", device.id, device.name, device.unified ? "unified memory" : "not unified");

    /* Say what the memory is for, and the library picks how to map it. */
    const umsh_bind_options options = {.struct_size = sizeof options, .purpose = {.direction = UMSH_TO_GPU}};
    umsh_memory *memory;
    check(umsh_bind(context, 8 << 20, &options, &memory));

    umsh_binding_report binding = {.struct_size = sizeof binding};
    check(umsh_binding_info(memory, &binding));
    printf("%zu bytes at %p\n", binding.size, umsh_host_pointer(memory));
    printf("route:        %s\n", umsh_route_name(binding.route));
    printf("pages:        %s\n", umsh_page_size_name(binding.effective.page_size));
    printf("CPU cache:    %s\n", umsh_cpu_cache_name(binding.effective.cpu_cache));
    printf("scope:        %s (%s)\n", umsh_scope_name(binding.scope), umsh_evidence_name(binding.evidence));
    printf("same backing: %s (%s)\n", umsh_backing_name(binding.same_backing), binding.backing_method);

    umsh_unbind(memory);
    umsh_close(context);
    return EXIT_SUCCESS;
}
