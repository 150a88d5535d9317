/* SPDX-License-Identifier: Apache-2.0 */
/*
 * zlib.c and zlib itself, compiled to WebAssembly and back to C. As with RLBox, the input is copied
 * into the module's memory and the output out of it. The build is in tests/bench/wasm_zlib.py.
 */
#include "decode.h"

#include <string.h>

#if __has_include("module.h")
#include "module.h"

/* wabt changed its names between Debian 12 and 13. */
#ifdef OLD_NAMES
#define EXPORTED(name) Z_moduleZ_##name
static Z_module_instance_t module;
#else
#define EXPORTED(name) w2c_module_##name
static w2c_module module;
#endif

size_t decode(const uint8_t *input, size_t size, uint8_t *output)
{
    static uint32_t from, to;

    if (!from) {
        wasm_rt_init();
#ifdef OLD_NAMES
        Z_module_init_module();
        Z_module_instantiate(&module);
#else
        wasm2c_module_instantiate(&module);
#endif
        from = EXPORTED(malloc)(&module, ROOM);
        to = EXPORTED(malloc)(&module, ROOM);
    }
    memcpy(EXPORTED(memory)(&module)->data + from, input, size);
    size = EXPORTED(decode)(&module, from, (uint32_t)size, to);
    if (size > ROOM)
        return 0;
    memcpy(output, EXPORTED(memory)(&module)->data + to, size);
    return size;
}
#endif
